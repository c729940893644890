"""Imports a download into an assignment. All of it is read before anything is written."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated, Final, Literal

from msgspec import Struct, structs

from arena.classroom.assignment import ASSIGNMENT, Assignment
from arena.classroom.register import Student, keep_class_list, recall_class_list, write_register
from arena.classroom.sheets import ENCODING, read_class_list
from arena.classroom.submissions.enrolment import (
    add_class_list,
    enrol,
    for_another_assignment,
    update_register,
)
from arena.classroom.submissions.identity import name_bots, with_groups
from arena.classroom.submissions.layouts import Sender
from arena.classroom.submissions.placement import assignment_for, numbers_fit
from arena.classroom.submissions.reading import Work, read_download
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError
from arena.records.options import Option, check_options
from arena.results.store.database import open_database, open_if_any, writing
from arena.results.store.versions import keep_occupants
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.install import install, occupants
from arena.uploads.archive import Unused

ImportStatus = Literal["new", "updated", "unchanged", "unusable"]

_SET_ASIDE: Final = "_unloadable"


class ImportOptions(Struct, frozen=True, kw_only=True):
    assignment: Annotated[
        str | None, structs.replace(ASSIGNMENT, default_text="the one that the download continues")
    ] = None
    roster: Annotated[
        Path | None,
        Option(
            "The class list: Canvas's gradebook, Moodle's grading worksheet or your own CSV file.",
            "FILE",
        ),
    ] = None
    pattern: Annotated[
        str | None,
        Option(
            "For other course sites: a regular expression for file paths, in which "
            "(?P<student>...) matches the student's name.",
            "REGEX",
        ),
    ] = None
    groups: Annotated[bool, Option("Each submission is the work of a group.")] = False
    add: Annotated[
        bool, Option("Add these submissions to the existing assignment, if there is only one.")
    ] = False
    encoding: Annotated[str | None, ENCODING] = None
    dry_run: Annotated[bool, Option("Say what would happen, and change nothing.")] = False


class Imported(Struct, kw_only=True):
    """The result of importing one student's submission.

    The fields are the JSON keys and CSV columns of `arena import`.
    """

    bot: str
    student: str
    student_id: str
    late: bool
    status: ImportStatus
    version: str | None = None
    replaced: str | None = None  # the version that was there, which is now stored
    note: str | None = None

    def warn(self, note: str) -> None:
        self.note = f"{self.note or ''} {note}".strip() or None


class ImportOutcome(Struct, frozen=True, kw_only=True):
    """The result of importing a class's submissions. The fields are `arena import`'s JSON keys."""

    assignment: str
    students: list[Imported]
    unused: list[Unused]
    absent: list[str]  # bots of earlier assignments whose students have no work in this one
    missing: list[str]  # people on the class list who have no bot
    unlisted: list[str]  # bots that belong to nobody on the class list
    added: bool  # the assignment had work already


def import_submissions(
    source: Path, folder: Path, db: Path, options: ImportOptions
) -> ImportOutcome:
    """Import the students' submissions in the zip or folder `source` into the database `db`.

    The bots are stored with their assignment. If that assignment is the newest, they are also
    written into the bots `folder`.
    """
    _check_paths(source, folder)
    check_options(options)
    people = read_class_list(options.roster, options.encoding) if options.roster else []
    download = read_download(source, options.pattern, options.encoding)
    with open_if_any(db) as results:
        term = open_term(results, db, folder)
    if term.newest and term.newest.is_imported:
        term.take_edits(term.newest)  # before the import replaces them
    inherited = for_another_assignment(recall_class_list(folder))
    listed = people or (
        term.choose(options.assignment).class_list if _is_known(term, options) else []
    )
    grouped = with_groups(download.works, term.register, listed, options.groups)
    works = {grouped[sender]: work for sender, work in download.works.items()}
    for sender, work in works.items():
        work.student.group = sender.group
    sent = [work.student for work in works.values()]
    assignment = assignment_for(
        term, sent, options.assignment, adds=options.add, is_one_bot=download.is_one_bot
    )
    added = assignment.is_imported
    term.start(assignment)
    if not added:
        assignment.inherited_list = inherited
    if people:
        with_work = structs.replace(
            assignment, students=dict(zip(map(str, works), sent, strict=True)), class_lists=[]
        )
        is_old_worksheet = numbers_fit(with_work, people) is False
        add_class_list(assignment, for_another_assignment(people) if is_old_worksheet else people)
    rows, changed = _add_work(term, assignment, works)
    enrolment = enrol(term, assignment)
    for row in rows:
        row.student = assignment.students[row.bot].title  # the class list has the real name
        row.late = assignment.students[row.bot].is_late
        if assignment.students[row.bot].is_draft:
            row.warn("Moodle says that this is only a draft, so its mark will wait for you.")
    update_register(term, assignment)
    if not options.dry_run:
        _write(term, assignment, changed)
        if people and assignment is term.newest:
            keep_class_list(folder, assignment.class_list)
    absent = [bot for bot, student in assignment.students.items() if not student.handed_in]
    return ImportOutcome(
        assignment=assignment.name,
        students=rows,
        unused=download.unused,
        absent=sorted(bot for bot in absent if term.register[bot].source),
        missing=enrolment.missing,
        unlisted=enrolment.unlisted,
        added=added,
    )


def _is_known(term: Term, options: ImportOptions) -> bool:
    return bool(term.find(options.assignment) if options.assignment else term.newest)


def _check_paths(source: Path, folder: Path) -> None:
    if not (source.is_dir() or source.is_file()):
        raise ArenaError(f"There is no zip or folder at {source}. Check the path.")
    if folder.exists() and not folder.is_dir():
        raise ArenaError(f"{folder} is not a folder. Check --bots.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise ArenaError(
            f"The bots folder {folder} is inside {source}. Put the submissions into a folder of "
            "their own, and import that."
        )


def _add_work(
    term: Term, assignment: Assignment, works: dict[Sender, Work]
) -> tuple[list[Imported], list[Bundle]]:
    """Add each student's submission in `works` to `assignment`.

    Return the rows that `arena import` prints, and the bots to write into the bots folder.
    """
    students = assignment.students
    known = dict(term.register)
    for bot, student in students.items():
        if student.handed_in and not student.provisional:
            members = known[bot].members if bot in known else student.members
            known[bot] = structs.replace(student, members=members)
    names, guessed = name_bots(
        {sender: work.bundle for sender, work in works.items()},
        known,
        lambda bot: _present(term.folder, bot),
        {sender: work.student.attachment for sender, work in works.items()},
        assignment.class_list,
    )
    # A class list can show that an earlier import gave a submission to the wrong namesake.
    renamed = {(sender.site, sender.name, sender.id): bot for sender, bot in names.items()}
    for bot, old in list(students.items()):
        if old.source and (
            old.provisional or renamed.get((old.site, old.name, old.id), bot) != bot
        ):
            del students[bot]
    rows, changed = [], []
    for sender in sorted(works, key=names.__getitem__):
        name, work = names[sender], works[sender]
        bundle = work.bundle and structs.replace(work.bundle, name=name)
        row = _add_submission(term, assignment, name, work.student, bundle)
        if sender in guessed:
            row.warn(
                "Another student has the same name, and only their code told them apart. "
                "Import with --roster WORKSHEET to use their email addresses."
            )
        rows.append(row)
        if bundle and row.status in ("new", "updated") and assignment is term.newest:
            changed.append(bundle)
    return rows, changed


def _add_submission(
    term: Term, assignment: Assignment, name: str, student: Student, bundle: Bundle | None
) -> Imported:
    row = Imported(
        bot=name,
        student=student.name,
        student_id=student.own_id,
        late=student.late,
        status="unusable",
    )
    before, known = assignment.students.get(name), term.register.get(name)
    if (
        known
        and known.source
        and known.name != student.name
        and not (known.anonymous or student.anonymous)
    ):
        row.warn(f"Last time this student was called {known.name}.")
    is_same = bool(before and before.handed_in and _same_files(before, student))
    playing = assignment.version_of(name)
    try:
        if bundle and assignment is term.newest:
            _compare_with_folder(row, term, bundle, keeps_edit=is_same and name in assignment.edits)
        elif bundle:
            row.version = playing if is_same else student.version
            row.status = "unchanged" if is_same else "updated" if playing else "new"
            row.replaced = None if is_same else playing
    except ArenaError as error:
        student.problem, student.version = str(error), ""
    if student.problem:
        row.warn(student.problem)
        older = before.earlier if before and (is_same or not playing) else playing
        student.earlier = older or assignment.seen_in_folder.get(name, "")
        if student.earlier and name not in assignment.edits:
            row.warn("The earlier bot stays in the folder, but it earns no mark.")
    elif bundle:
        row.warn(student.note)
        term.keep([bundle])
    if not is_same:
        assignment.edits.pop(name, None)
    student.owner = before.owner if before else None
    assignment.students[name] = student
    return row


def _same_files(before: Student, now: Student) -> bool:
    if now.problem:
        return (before.problem, before.attachment) == (now.problem, now.attachment)
    return not before.problem and before.version == now.version


def _compare_with_folder(row: Imported, term: Term, bundle: Bundle, *, keeps_edit: bool) -> None:
    """Set the status of `row` by comparing the submitted `bundle` with the bots folder.

    With `keeps_edit`, the teacher's edit in the folder is kept instead of being replaced. Raise
    `ArenaError` if the bot cannot be put into the folder."""
    folder, version, known = term.folder, bundle.entrant.version, term.register.get(row.bot)
    if known and not known.problem and _unloadable(folder, row.bot):
        row.status, row.version = "updated", version
        row.warn(f"The last upload could not be loaded, and is moved to {folder / _SET_ASIDE}.")
        return
    present = [old.entrant.version for old in occupants(folder, bundle)]
    other = next((old for old in present if old != version), None)
    if other and keeps_edit:
        row.status, row.version = "unchanged", other
        row.warn("The submission has not changed, so your edit of it stays.")
        return
    row.version, row.replaced = version, other
    row.status = "updated" if other else "unchanged" if present else "new"
    if other and not (known and known.source):
        row.warn(
            f"This submission replaces a bot that you put into the bots folder. Your bot is "
            f"stored as {row.bot}@{other}."
        )
    elif other and known and other not in (known.version, known.earlier):
        row.warn(f"This submission replaces your edit, which is stored as {row.bot}@{other}.")


def _write(term: Term, assignment: Assignment, changed: list[Bundle]) -> None:
    """Save the import to the database, and then put the `changed` bots into the bots folder.

    In this order, an interruption leaves only the folder out of date."""
    folder = term.folder
    for bundle in changed:
        if path := _unloadable(folder, bundle.name):
            places = (folder / _SET_ASIDE / str(number) / path.name for number in count(1))
            os.renames(path, next(place for place in places if not place.exists()))
    with open_database(term.db_path, "edit") as db:
        with writing(db):
            for bundle in changed:
                keep_occupants(db, folder, bundle)
            term.save(db)
        write_register(folder, term.register)
        for bundle in changed:
            install(folder, bundle)
            assignment.seen_in_folder[bundle.name] = bundle.entrant.version
        term.save(db)


def _path_of(folder: Path, name: str) -> Path:
    file = folder / f"{name}.py"
    return file if file.exists() else folder / name


def _present(folder: Path, name: str) -> Bundle | None:
    try:
        return freeze(name, _path_of(folder, name))
    except UnusableBot:
        return None


def _unloadable(folder: Path, name: str) -> Path | None:
    """Return the path of the bot `name` in the bots `folder` if its files cannot be loaded.

    Otherwise return None. An earlier release of the arena may have imported such a bot.
    """
    path = _path_of(folder, name)
    is_bot = (path / "bot.py").is_file() or (path / "bot.toml").is_file()
    return path if is_bot and not path.is_symlink() and not _present(folder, name) else None
