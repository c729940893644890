"""Decides which assignment a download belongs to, and asks the teacher when it cannot be sure."""

from collections.abc import Collection, Iterable

from arena.classroom.assignment import Assignment
from arena.classroom.names import bot_name
from arena.classroom.register import Person, Student
from arena.classroom.sites import renumbers
from arena.classroom.term import Term
from arena.errors import ArenaError


def assignment_for(
    term: Term, work: Collection[Student], name: str | None, *, adds: bool, is_one_bot: bool
) -> Assignment:
    """Return the assignment, which may be new, that the imported submissions `work` belong to.

    `name` and `adds` are the values of --assignment and --add. `is_one_bot` says that the download
    is a single bot. Raise `ArenaError` if a wrong guess could change marks that have been given.
    """
    if name is not None:
        return term.find(name) or _named(term, work, name)
    if found := next((one for one in reversed(term.started) if continues(one, work)), None):
        return found
    waiting = [one for one in term.assignments if not one.order]
    newest = term.newest
    if newest is None and len(waiting) < 2:
        return waiting[0] if waiting else term.add(None)
    if newest is None or (waiting and not adds):
        raise _question(term)
    is_only = len(term.started) == 1
    if numbers_fit(newest, _participants(work)) is False:
        return term.add(None)  # Moodle gives everyone a new number for each assignment
    known = {_identity(student) for student in newest.students.values() if student.handed_in}
    sent = set(map(_identity, work))
    if is_only and (adds or (is_one_bot and known.isdisjoint(sent))):
        return newest
    if (not is_only and adds) or term.last_run(newest) or newest.is_named:
        raise _question(term)
    # Nothing has been graded. A download that leaves some of the class out is not a fresh copy.
    is_fresh_copy_or_section = is_one_bot or known <= sent or known.isdisjoint(sent)
    return newest if is_fresh_copy_or_section else term.add(None)


def continues(assignment: Assignment, work: Collection[Student]) -> bool:
    """Return whether the imported submissions `work` are for `assignment`, and not for a new one.

    The evidence is Moodle's participant numbers, Canvas's upload numbers, or unchanged bots.
    """
    if numbers_fit(assignment, _participants(work)):
        return True
    known = [student for student in assignment.students.values() if student.handed_in]
    if uploads := {student.attachment for student in known} - {""}:
        # Canvas numbers each upload. A student can hand an old upload in again, so one is not
        # proof.
        senders = set(map(_identity, known))
        again = sum(student.attachment in uploads for student in work)
        return again > 0 and 2 * again >= sum(_identity(student) in senders for student in work)
    if numbers_fit(assignment, _participants(work)) is False:
        return False
    earlier = {(_identity(s), s.version or s.problem) for s in known}
    unchanged = sum((_identity(s), s.version or s.problem) in earlier for s in work)
    return 2 * unchanged > len(known) > 0


def numbers_fit(assignment: Assignment, people: Iterable[Person]) -> bool | None:
    """Return whether `people` have the Moodle participant numbers that `assignment` recorded.

    Moodle gives new numbers for each assignment. Return None if there is no way to tell.
    """
    own = [*_participants(assignment.students.values()), *assignment.class_list]
    return same_numbers(own, people)


def same_numbers(one: Iterable[Person], other: Iterable[Person]) -> bool | None:
    """Return whether two lists give the same people the same Moodle numbers, or None if unknown."""
    left, right = (
        {(p.id, p.name and bot_name(p.name)) for p in people if renumbers(p.site) and p.id}
        for people in (one, other)
    )
    fewer = min(len(left), len(right))
    # A namesake in another section, or a number that returns by chance, must not decide it.
    if fewer and 2 * len(left & right) >= fewer:
        return True
    names = ({name for _, name in left} & {name for _, name in right}) - {""}
    return False if names and 2 * len(names) >= fewer else None


def _participants(students: Iterable[Student]) -> list[Person]:
    return [
        Person("" if student.anonymous else student.name, student.site, student.id)
        for student in students
        if student.handed_in and not student.group
    ]


def _identity(student: Student) -> tuple[str, str]:
    return student.site, bot_name(student.name)


def _named(term: Term, work: Collection[Student], name: str) -> Assignment:
    """Return a new assignment called `name`, for the imported submissions `work`.

    If the submissions are for the newest assignment, and that has neither a name nor grades yet,
    that assignment is given the name and returned instead.
    """
    newest = term.newest
    if newest and not newest.is_named and not term.last_run(newest) and continues(newest, work):
        newest.name, newest.is_named = name, True
        return newest
    return term.add(name)


def _question(term: Term) -> ArenaError:
    names = ", ".join(one.name for one in term.assignments)
    example = (term.newest or term.assignments[-1]).name
    return ArenaError(
        "Nothing was imported. This download could be late work or a new assignment, and a wrong "
        f"guess would change marks. For late work or another section, add --assignment {example}. "
        f"For a new assignment, add --assignment with a new name. The assignments so far: {names}."
    )
