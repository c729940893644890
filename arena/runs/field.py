"""The frozen bots of one run, gathered by the names that a user gives."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.results.store.versions import load_bundle, save_version
from arena.roster.bundle import Bundle, UnusableBot
from arena.runs.conditions import MAX_BOTS
from arena.runs.finder import BotFinder


class Field(BotFinder):
    def __init__(self, folder: Path, db: Database | None) -> None:
        super().__init__(folder, db)
        self.bundles: dict[Entrant, Bundle] = {}
        self.unreadable: dict[str, Cause] = {}  # by name, why its files cannot be a bot
        self._present: set[Entrant] = set()
        self._sources: set[Path] = {folder}

    @property
    def private_paths(self) -> set[Path]:
        """Where these bots and their neighbours lie: no bot may read there."""
        return self._sources | set(self.found.values() if self.folder.is_dir() else ())

    def add_all(self, names: Sequence[str]) -> None:
        """Add the named bots, or with no names the whole folder. Broken ones are noted."""
        names = names or list(self.found)
        if len(names) > MAX_BOTS:
            raise ArenaError(f"A run takes at most {MAX_BOTS:,} bots, not {len(names):,}.")
        for name in names:
            try:
                self._add(name)
            except UnusableBot as error:
                self.unreadable[name] = error.cause

    def add(self, name: str) -> Entrant:
        """Add NAME, NAME@VERSION or a path, each with any :VALUES. It has to be usable."""
        try:
            return self._add(name)
        except UnusableBot as error:
            raise ArenaError(f"{name}: {error}") from None

    def add_stored(self, bots: Iterable[Entrant]) -> None:
        assert self._db is not None
        self.bundles.update({bot: load_bundle(self._db, bot) for bot in bots})

    def save(self) -> None:
        """Store every version, so that it stays playable."""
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
