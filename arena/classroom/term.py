"""All assignments of a class, and the rules that tie them to the bots folder.

Each assignment's submissions are stored versions. The bots folder is only a working copy: it holds
each student's newest bot, and an edit there belongs to the newest assignment.
"""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import msgspec
from sqlite_utils import Database

from arena.classroom import store
from arena.classroom.assignment import Assignment
from arena.classroom.history import last_runs
from arena.classroom.register import read_register
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.results.store import runs
from arena.results.store.database import NoResults, writing
from arena.results.store.runs import Run
from arena.results.store.versions import load_bundle, save_version, version_ids
from arena.roster.bundle import Bundle
from arena.runs.finder import BotFinder
from arena.text import suggestion


class Term:
    """All assignments of one class, as stored in one database.

    Changes stay in memory until `save` is called. Get a `Term` from `upgrade.open_term`. `db` is
    None where nothing has been stored yet.
    """

    def __init__(self, db: Database | None, db_path: Path, folder: Path) -> None:
        self.db, self.db_path, self.folder = db, db_path, folder
        self.register = read_register(folder)
        self.assignments = store.load_assignments(db) if db else []
        self.runs = runs.list_runs(db) if db else []
        self._last_runs = last_runs(self.runs)
        self._stored_versions = set(version_ids(db)) if db else set()
        self._saved = {one.id: msgspec.json.encode(one) for one in self.assignments}
        self._unsaved: dict[Entrant, Bundle] = {}
        self.folder_key = self.path_key(folder)

    def path_key(self, path: Path) -> str:
        """Return `path` as text, relative to the database's folder.

        The text stays valid if the database and the file are moved together.
        """
        home = self.db_path.parent
        same_drive = home.absolute().drive == path.absolute().drive
        return Path(os.path.relpath(path, home) if same_drive else path.absolute()).as_posix()

    def path_of(self, key: str) -> Path:
        """Return the path that `key`, a path relative to the database's folder, stands for."""
        return Path(os.path.normpath(self.db_path.parent / key))

    @property
    def started(self) -> list[Assignment]:
        """The assignments for which bots have been imported or graded, the oldest first."""
        return sorted((one for one in self.assignments if one.order), key=lambda one: one.order)

    @property
    def newest(self) -> Assignment | None:
        """The newest assignment for which bots have been imported or graded, or None.

        If any assignments used the current bots folder, only those are considered.
        """
        here = [one for one in self.started if one.folder == self.folder_key] or self.started
        return here[-1] if here else None

    def find(self, name: str) -> Assignment | None:
        return next((one for one in self.assignments if one.name == name), None)

    def choose(self, name: str | None) -> Assignment:
        """Return the assignment called `name`, or the newest if `name` is None.

        Raise an error if there is no such assignment.
        """
        names = [one.name for one in self.assignments]
        if name is None and (found := self.newest or next(reversed(self.assignments), None)):
            return found
        if name is not None and (found := self.find(name)):
            return found
        if not names:
            raise NoResults("There is no assignment yet. Run `arena import ZIP`, or check --db.")
        raise ArenaError(
            f"There is no assignment called {name!r}.{suggestion(name or '', names)} "
            f"The assignments are {', '.join(names)}."
        )

    def last_run(self, assignment: Assignment) -> Run | None:
        """Return the run that last updated the assignment's gradebook, if it has been graded."""
        return self._last_runs.get(assignment.id)

    def add(self, name: str | None) -> Assignment:
        """Add and return an assignment that has no bots yet. If `name` is None, one is made up."""
        number = max((one.id for one in self.assignments), default=0) + 1
        made_up = (f"assignment{n}" for n in count(number))
        own = name or next(one for one in made_up if not self.find(one))
        self.assignments.append(Assignment(id=number, name=own, is_named=name is not None))
        return self.assignments[-1]

    def start(self, assignment: Assignment) -> None:
        """Mark `assignment` as started, which makes it the newest. Do nothing if it has started."""
        if assignment.order:
            return
        if before := self.newest:
            seen = before.seen_in_folder.items()
            assignment.seen_in_folder = {bot: v for bot, v in seen if bot in self.register}
        assignment.order = max(one.order for one in self.assignments) + 1
        assignment.folder = self.folder_key

    def in_folder(self) -> dict[str, Bundle | None]:
        """Return the bots that are in the bots folder now, by name. An unreadable bot is None."""
        finder = BotFinder(self.folder, None)
        exists = self.folder.exists() or (self.newest is not None and not self.newest.is_imported)
        return {name: finder.present(name) for name in finder.found} if exists else {}

    def owns_folder(self, assignment: Assignment) -> bool:
        """Return whether the teacher's edits in the bots folder count for `assignment`.

        They count only for the newest assignment that was started in that folder.
        """
        if assignment is not self.newest:
            return False
        was_renamed = self.folder.is_dir() and not self.path_of(assignment.folder or "").is_dir()
        return assignment.folder == self.folder_key or was_renamed

    def take_edits(self, assignment: Assignment) -> list[str]:
        """Record in `assignment` the bots that the teacher has edited or added in the bots folder.

        Nothing is recorded if the folder holds another assignment's bots. Return the names of the
        teacher's own bots there that cannot be read.
        """
        if not self.owns_folder(assignment):
            return []
        assignment.folder = self.folder_key
        present = self.in_folder()
        for bot in assignment.edits.keys() & assignment.seen_in_folder.keys() - present.keys():
            if bot not in assignment.students:
                del assignment.edits[bot], assignment.seen_in_folder[bot]
        for bot, bundle in present.items():
            if bundle is None or assignment.seen_in_folder.get(bot) == bundle.entrant.version:
                continue
            version = assignment.seen_in_folder[bot] = bundle.entrant.version
            student = assignment.students.get(bot)
            if student and student.handed_in and not student.problem and student.version == version:
                assignment.edits.pop(bot, None)
            # Another assignment's work is no edit: the teacher may have restored it to look at it.
            elif not self._is_other_work(assignment, bot, version):
                assignment.edits[bot] = version
                self.keep([bundle])
        return [bot for bot, bundle in present.items() if not (bundle or bot in self.register)]

    def keep(self, bundles: Iterable[Bundle]) -> None:
        """Remember these bot versions, so that the next call of `save` stores them."""
        self._unsaved |= {b.entrant: b for b in bundles if b.entrant not in self._stored_versions}

    def bundle(self, bot: Entrant) -> Bundle | None:
        """Return the files of the bot version `bot`, or None if they were never stored."""
        if self.db and bot in self._stored_versions:
            return load_bundle(self.db, bot)
        return self._unsaved.get(bot)

    def save(self, db: Database) -> None:
        """Store the assignments that have changed, with the bot versions that they refer to."""
        with writing(db):
            for bundle in self._unsaved.values():
                save_version(db, bundle, present=False)
            for assignment in self.assignments:
                if (record := msgspec.json.encode(assignment)) != self._saved.get(assignment.id):
                    store.save_assignment(db, assignment)
                    self._saved[assignment.id] = record
        self.db = db
        self._stored_versions.update(self._unsaved)
        self._unsaved.clear()

    def _is_other_work(self, assignment: Assignment, bot: str, version: str) -> bool:
        if bot not in self.register:
            return False
        others = (one for one in self.assignments if one is not assignment and bot in one.students)
        return any(version in (one.students[bot].version, one.edits.get(bot)) for one in others)
