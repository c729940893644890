"""Collects the bots that take part in one run, from the names that the user gave."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.causes import Cause
from arena.results.store.runs import Entry
from arena.results.store.versions import load_bundle, save_version
from arena.roster.bundle import Bundle, UnusableBot
from arena.runs.conditions import MAX_BOTS
from arena.runs.finder import BotFinder


class Field(BotFinder):
    """The bots of one run, with a snapshot of their files and the reason why any cannot play."""

    def __init__(self, folder: Path, db: Database | None) -> None:
        super().__init__(folder, db)
        self.bundles: dict[Entrant, Bundle] = {}
        self.unreadable: dict[str, Cause] = {}  # by name, why a bot's files cannot be used
        self.benched: dict[Entrant, Cause] = {}
        self._present: set[Entrant] = set()
        self._sources: set[Path] = {folder}

    @property
    def playing(self) -> list[Entrant]:
        return sorted(bot for bot in self.bundles if bot not in self.benched)

    @property
    def causes(self) -> dict[str, Cause]:
        """Why each bot that is unreadable, or was removed for failing, cannot play, by bot name."""
        label = labels(self.bundles)
        return self.unreadable | {label[bot]: cause for bot, cause in self.benched.items()}

    @property
    def entries(self) -> list[Entry]:
        """A database record for each of the run's bots, including those that cannot play."""
        readable = [Entry(bot.name, bot, self.benched.get(bot)) for bot in self.bundles]
        return readable + [Entry(name, None, cause) for name, cause in self.unreadable.items()]

    @property
    def private_paths(self) -> set[Path]:
        """The folders and files that hold bots' source code, which the sandbox hides from bots."""
        return self._sources | set(self.found.values() if self.folder.is_dir() else ())

    def add_all(self, names: Sequence[str]) -> None:
        """Add the bots in `names` to the run, or all bots in the bots folder if `names` is empty.

        A bot whose files cannot be read is recorded in `unreadable`.
        """
        names = names or list(self.found)
        if len(names) > MAX_BOTS:
            raise ArenaError(f"A run takes at most {MAX_BOTS:,} bots, not {len(names):,}.")
        for name in names:
            try:
                self._add(name)
            except UnusableBot as error:
                self.unreadable[name] = error.cause

    def add(self, name: str) -> Entrant:
        """Add the bot `name` to the run's bots, and return its name and version.

        `name` is NAME, NAME@VERSION or a path, optionally followed by :PARAM=VALUE. Raise
        `ArenaError` if the bot's files cannot be read.
        """
        try:
            return self._add(name)
        except UnusableBot as error:
            raise ArenaError(f"{name}: {error}") from None

    def add_stored(self, bots: Iterable[Entrant]) -> None:
        assert self._db is not None
        self.bundles.update({bot: load_bundle(self._db, bot) for bot in bots})

    def include(self, other: "Field") -> None:
        """Add the bots in `other` to this run, and hide their source files from running bots."""
        self.bundles |= other.bundles
        self._sources |= other._sources

    def add_entries(self, entries: Iterable[Entry]) -> None:
        """Add the bots that `entries`, a stored run's records of its bots, refer to.

        A bot that was benched (removed for failing) stays benched.
        """
        for entry in entries:
            if entry.entrant and not entry.dismissed:
                self.add_stored([entry.entrant])
                if entry.benched:
                    self.benched[entry.entrant] = entry.benched
            elif entry.benched and not entry.entrant:
                self.unreadable[entry.name] = entry.benched

    def save(self) -> None:
        """Store every bot's files in the database, so that these versions can play again later."""
        assert self._db is not None
        for bot, bundle in self.bundles.items():
            save_version(self._db, bundle, present=bot in self._present)

    def _add(self, name: str) -> Entrant:
        bundle, path = self.find(name)
        self.bundles[bundle.entrant] = bundle
        if path is not None:
            self._sources.add(path)
            if not bundle.values:
                self._present.add(bundle.entrant)
        return bundle.entrant
