"""`arena adjust`: the teacher's lasting exceptions for one student or group."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from arena.classroom.assignment import ASSIGNMENT, Assignment
from arena.classroom.hand_back import require_grades
from arena.classroom.people import people_called, same_person
from arena.classroom.register import Person, write_register
from arena.classroom.rubric import MAX_POINTS
from arena.classroom.submissions.enrolment import enrol, update_register
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError, OptionError
from arena.records.options import Option, check_options, check_text
from arena.results.store.database import open_database
from arena.text import suggestion


class AdjustOptions(Struct, frozen=True, kw_only=True):
    mark: Annotated[float | None, Option("Set the mark by hand.", "N", (0, MAX_POINTS))] = None
    excuse: Annotated[bool, Option("Excuse the student, who then gets no mark.")] = False
    on_time: Annotated[bool, Option("Waive the late penalty.")] = False
    accept: Annotated[bool, Option("Mark work that is held as a near copy or a draft.")] = False
    owner: Annotated[
        str | None,
        Option(
            "Say whose this submission is: a name, number or email from the class list.",
            "PERSON",
            flag="--belongs-to",
        ),
    ] = None
    reason: Annotated[
        str | None, Option("A sentence for the student's feedback.", "TEXT", check=check_text)
    ] = None
    clear: Annotated[bool, Option("Remove the student's exceptions.")] = False
    assignment: Annotated[str | None, ASSIGNMENT] = None


class Adjusted(Struct, kw_only=True):
    """A teacher's adjustment to a mark. The fields are the JSON and CSV keys of `arena adjust`."""

    student: str | None
    bot: str | None
    mark: float | None = None
    excused: bool = False
    on_time: bool = False
    accepted: bool = False
    belongs_to: str | None = None
    reason: str | None = None


def adjust(
    who: str | None, folder: Path, db: Path, options: AdjustOptions
) -> tuple[str, list[Adjusted]]:
    """Adjust the mark of the student `who` as `options` say, or change nothing if `who` is None.

    Return the assignment's name, and all of its adjustments. `folder` is the bots folder."""
    check_options(options)
    changes = options != AdjustOptions(assignment=options.assignment)
    if options.mark is not None and options.excuse:
        raise OptionError("Give --mark or --excuse, not both.")
    if changes and who is None:
        raise OptionError("Name the student or the bot, as in: arena adjust ann-example --mark 85")
    require_grades(db)
    with open_database(db, "edit") as results:
        term = open_term(results, db, folder)
        assignment = term.choose(options.assignment)
        if who is not None:
            bot, person = _find(assignment, who)
            _change(term, assignment, bot, person, options)
            term.save(results)
    return assignment.name, _listed(assignment)


def _find(assignment: Assignment, who: str) -> tuple[str, Person | None]:
    """Return the bot's name and the student that `who`, a text typed by the teacher, refers to.

    The student is None if `who` names a group's bot, or a bot that the teacher added.
    """
    students = assignment.students
    if who in students:
        return who, None if students[who].group else students[who].people[0]
    if who in assignment.edits:
        return who, None
    behind = [
        (b, p) for b, s in students.items() for p in (*s.members, *[*s.people] * (not s.members))
    ]
    fitting = people_called(who, (person for _, person in behind))
    found = [(bot, person) for bot, person in behind if person in fitting]
    if len(found) == 1:
        return found[0]
    if found:
        several = "; ".join(f"{person.title} {person.id} (the bot {bot})" for bot, person in found)
        raise ArenaError(f"{who} fits several students. Give a number or a bot's name: {several}.")
    hint = suggestion(who, [*students, *assignment.edits])
    word = who.casefold()
    if near := [(b, p) for b, p in behind if word in re.split(r"[\s,]+", p.name.casefold())]:
        hint = f" Did you mean {' or '.join(f'{p.title} (the bot {b})' for b, p in near)}?"
    raise ArenaError(
        f"{assignment.name} has no student or bot called {who!r}.{hint} Give a bot's name, or a "
        "student's full name, number or email. For a student who handed in nothing, "
        "import with --roster first, or type the mark into the course site."
    )


def _change(
    term: Term, assignment: Assignment, bot: str, person: Person | None, options: AdjustOptions
) -> None:
    student = assignment.students.get(bot)
    is_member = bool(student and student.group and person)
    key = None if is_member else bot
    if options.clear:
        assignment.adjustments = [a for a in assignment.adjustments if not a.is_for(key, person)]
        assignment.accepted = {v for v in assignment.accepted if v.rpartition("@")[0] != key}
        if student and student.owner:
            _set_owner(term, assignment, bot, None)
    if options.owner is not None:
        person = _person_on_list(assignment, options.owner)
        _set_owner(term, assignment, bot, person)
    if options.accept:
        if (version := assignment.version_of(bot)) is None:
            raise ArenaError(
                f"{bot} handed in no bot that runs for {assignment.name}, so --accept has nothing "
                "to mark. To set a mark yourself, use --mark."
            )
        assignment.accepted.add(f"{bot}@{version}")
    if options.mark is not None or options.excuse or options.on_time or options.reason:
        own = assignment.own_adjustment(key, person)
        if options.mark is not None or options.excuse:
            own.mark, own.excused, own.from_sheet = options.mark, options.excuse, False
        own.on_time |= options.on_time
        own.reason = options.reason or own.reason


def _person_on_list(assignment: Assignment, text: str) -> Person:
    found = people_called(text, assignment.class_list)
    if len(found) == 1:
        return found[0]
    if found:
        raise ArenaError(
            f"{text} fits several people on the class list. Give a number or an email."
        )
    raise ArenaError(
        f"Nobody on the class list of {assignment.name} is called {text!r}. To give it a class "
        "list, import the download again with --roster."
    )


def _set_owner(term: Term, assignment: Assignment, bot: str, person: Person | None) -> None:
    student = assignment.students.get(bot)
    if student is None or not student.handed_in or student.group:
        raise ArenaError(
            f"--belongs-to needs the name of a bot that one student handed in, not {bot}."
        )
    for other in assignment.students.values():
        if person and other.owner and same_person(other.owner, person):
            other.owner = None
    student.owner = person
    for exception in assignment.adjustments:
        if exception.person and exception.bot == bot:
            exception.bot = None  # an exception stays with its person
    enrol(term, assignment)
    update_register(term, assignment)
    if term.folder.is_dir():
        write_register(term.folder, term.register)


def _listed(assignment: Assignment) -> list[Adjusted]:
    rows = [
        Adjusted(
            student=one.person.title if one.person else None,
            bot=one.bot,
            mark=one.mark,
            excused=one.excused,
            on_time=one.on_time,
            reason=one.reason or None,
        )
        for one in assignment.adjustments
        if one.mark is not None or one.excused or one.on_time or one.reason
    ]
    for bot in sorted({*assignment.students, *assignment.edits}):
        student = assignment.students.get(bot)
        accepted = f"{bot}@{assignment.version_of(bot)}" in assignment.accepted
        owner = student.owner.title if student and student.owner else None
        if accepted or owner:
            name = student.title if student else None
            rows.append(Adjusted(student=name, bot=bot, accepted=accepted, belongs_to=owner))
    return rows
