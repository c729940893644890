"""Finds the bot that a name refers to: files in the bots folder, a sample, or a stored version."""

import os
from functools import cached_property
from pathlib import Path

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.params import split_name
from arena.results.store.versions import list_versions, load_bundle
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.discover import DEFAULT_SAMPLES, find_bots, sample_paths
from arena.roster.params import checked_values, with_values
from arena.runs.conditions import DEFAULT_BOTS
from arena.text import suggestion

PREVIOUS = "prev"
SELF = "self"
"""As an opponent in `arena tune` and `arena train`, this name means the bot itself."""


class BotFinder:
    """Looks up bots by name in a folder and a database.

    `db` is None if there is no database yet.
    """

    def __init__(self, folder: Path, db: Database | None) -> None:
        self.folder = folder
        self._db = db

    @property
    def uses_samples(self) -> bool:
        return self.folder == DEFAULT_BOTS and not self.folder.exists()

    @cached_property
    def found(self) -> dict[str, Path]:
        """The path of each bot's file or folder in the bots folder, by the bot's name."""
        if self.uses_samples:
            return {name: sample_paths()[name] for name in DEFAULT_SAMPLES}
        return find_bots(self.folder)

    def path_of(self, name: str) -> Path | None:
        return self.found.get(name) or sample_paths().get(name)

    def present(self, name: str) -> Bundle | None:
        """Return a snapshot of the named bot's current files, or None if they cannot be read."""
        path = self.path_of(name)
        try:
            return freeze(name, path) if path else None
        except UnusableBot:
            return None

    def find(self, name: str) -> tuple[Bundle, Path | None]:
        """Return the files of the bot that the user calls `name`, such as mybot or mybot@prev.

        Also return the bot's path, or None if that version exists only in the database.
        """
        path = self.path_of(name)
        if (
            path is None
            and (os.sep in name or "/" in name or name.endswith(".py"))
            and os.path.exists(name)
        ):
            path = Path(os.path.abspath(name))
            name = path.name if path.is_dir() else path.stem
        if path is not None:
            return freeze(name, path), path
        bare, given = split_name(name)
        if given:
            bundle, path = self.find(bare)
            return with_values(bundle, checked_values(bundle, given)), path
        bare, at, wanted = name.rpartition("@")
        if not (at and bare):
            raise self._unknown(name)
        present = self.present(bare)
        if present and present.entrant.version == wanted:
            return self.find(bare)
        bot = self.stored_version(bare, wanted)
        assert self._db is not None
        return load_bundle(self._db, bot), None

    def stored_version(self, name: str, wanted: str) -> Entrant:
        """Return a stored version of bot `name`.

        `wanted` is a hash or its start, a tag, or "prev".
        """
        versions = list_versions(self._db, name) if self._db else []
        if not versions:
            raise ArenaError(
                f"No version of {name} is stored yet. A version is stored when it plays, or when "
                f"you run `arena tag {name} LABEL`."
            )
        if wanted == PREVIOUS:
            present = self.present(name)
            earlier = (v for v in versions if not present or v.digest != present.digest)
            matches = [v for v in earlier if v.digest and not v.values][:1]
        else:
            matches = [v for v in versions if wanted in v.tags] or [
                v
                for v in versions
                if len(wanted) >= 4 and (v.digest or v.entrant.version).startswith(wanted.lower())
            ]
        if len(matches) == 1:
            return matches[0].entrant
        if wanted == PREVIOUS:
            raise ArenaError(
                f"{name} has no previous version, because its files have not changed since they "
                "were first stored. Edit the bot first."
            )
        known = ", ".join(" = ".join((v.entrant.version, *v.tags)) for v in versions[:10])
        problem = "several versions that start with" if matches else "no version or label"
        raise ArenaError(
            f"{name} has {problem} {wanted!r}. Its versions are {known}. Run `arena bots` for "
            "details."
        )

    def stored_versions(self, name: str) -> list[Entrant]:
        """Return all stored versions of the bot NAME, or only one version for NAME@VERSION."""
        stored = [version.entrant for version in list_versions(self._db)] if self._db else []
        if versions := [bot for bot in stored if bot.name == name]:
            return versions
        if split_name(name)[1]:
            if (bot := self.find(name)[0].entrant) not in stored:
                raise ArenaError(
                    f"{name} has no stored games with its current files and these values. Run "
                    "`arena bots` to list the stored versions."
                )
            return [bot]
        bare, at, wanted = name.rpartition("@")
        if at and bare:
            return [self.stored_version(bare, wanted)]
        hint = suggestion(name, {bot.name for bot in stored})
        raise ArenaError(f"No bot called {name!r} is in the results.{hint} See `arena bots`.")

    def _unknown(self, name: str) -> ArenaError:
        known = sorted({*self.found, *sample_paths()})
        listed = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
        return ArenaError(
            f"There is no bot called {name!r} in {self.folder}.{suggestion(name, known)} "
            f"The bots: {listed}."
        )
