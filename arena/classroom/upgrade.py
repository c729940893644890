"""Opens a term, and takes in what only the bots folder knows.

That is the case after an upgrade from a release without assignments, and when a class folder is
used with a new database.
"""

from pathlib import Path

from msgspec import structs
from sqlite_utils import Database

from arena.classroom.assignment import Assignment, Setup
from arena.classroom.gradebook import gradebook_of
from arena.classroom.people import is_group_of
from arena.classroom.points import mark_of
from arena.classroom.register import Register, Student, recall_class_list
from arena.classroom.rubric import points_text
from arena.classroom.submissions.placement import continues
from arena.classroom.term import Term
from arena.results.kinds import GradeKind


def open_term(db: Database | None, db_path: Path, folder: Path) -> Term:
    """Return the class's assignments in `db`, which is the open database at `db_path`, or None.

    Assignments from earlier releases are completed from their runs and from the bots `folder`."""
    term = Term(db, db_path, folder)
    migrated = [one for one in term.started if one.folder is None]
    for assignment in migrated:
        _complete(term, assignment)
    if migrated or not term.started:
        _take_register(term, migrated)
    return term


def _complete(term: Term, assignment: Assignment) -> None:
    """Fill in the fields that `assignment` lacks because an older arena release stored it.

    The values come from its last grading run, so it gives the same marks as before the upgrade.
    """
    assignment.folder = term.folder_key
    run = term.last_run(assignment)
    if run is None or term.db is None:
        return
    assignment.setup = Setup(
        baselines=tuple(map(str, run.kind_as(GradeKind).baselines)),
        deals=run.deals,
        rules_key=run.rules.key,
        players=run.players,
        limits=run.limits,
    )
    assignment.students = assignment.students or {
        bot: structs.replace(student) for bot, student in term.register.items()
    }
    for own in assignment.students.values():
        own.group |= any(is_group_of(own.name, person) for person in own.members)
    listed = (p for student in assignment.students.values() for p in student.members)
    assignment.class_lists = [people] if (people := list(dict.fromkeys(listed))) else []
    book = gradebook_of(term.db, run, assignment)
    for grade in book.grades:
        bot, student = grade.entry.name, grade.student
        if grade.version and student and not (student.version or student.problem):
            student.version = grade.version
        if grade.version and student and student.problem and student.earlier is None:
            student.earlier = grade.version
        if grade.version:
            assignment.seen_in_folder[bot] = grade.version
        if grade.version and not (student and grade.version in (student.version, student.earlier)):
            assignment.edits[bot] = grade.version
    if assignment.rubric.total:
        book = gradebook_of(term.db, run, assignment)
        assignment.marked_before = {str(g.entry.entrant) for g in book.grades if g.entry.entrant}
        for grade in book.grades:
            if (points := mark_of(book, grade).points) is not None:
                assignment.cells[grade.entry.name] = ["", points_text(points)]


def _take_register(term: Term, migrated: list[Assignment]) -> None:
    """Attach the submissions that an older arena release last imported to an assignment.

    That is one of the `migrated` assignments, or a new one. Older releases kept imported
    submissions only in the register of students and in the bots folder.
    """
    work: Register = {
        bot: structs.replace(student) for bot, student in term.register.items() if student.handed_in
    }
    if not work:
        return
    present = {bot: bundle for bot, bundle in term.in_folder().items() if bundle}
    term.keep(present.values())
    for bot, student in work.items():
        if bot in present and not (student.version or student.problem):
            student.version = present[bot].entrant.version
    home = next((one for one in reversed(migrated) if continues(one, work.values())), None)
    assignment = home or term.add(None)
    term.start(assignment)
    for bot, student in work.items():
        old = assignment.students.get(bot)
        if old is None or _submission(old) != _submission(student):
            assignment.students[bot] = student
            assignment.edits.pop(bot, None)
    if people := recall_class_list(term.folder):
        assignment.class_lists = assignment.class_lists or [people]
    for bot, student in term.register.items():
        if home is None and bot not in work:
            assignment.students[bot] = structs.replace(student)
    # A bot that stayed in the folder from an earlier download is not the teacher's edit.
    for bot, bundle in present.items():
        known = term.register.get(bot)
        if (
            known
            and (known.missed or known.problem)
            and known.earlier in (None, bundle.entrant.version)
        ):
            assignment.seen_in_folder[bot] = bundle.entrant.version


def _submission(student: Student) -> object:
    return student.handed_in, student.version, student.problem, student.attachment
