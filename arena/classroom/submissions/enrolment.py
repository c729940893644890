"""Joins an assignment's submissions to its class list, so that everyone has a gradebook row."""

from itertools import count

from msgspec import Struct, structs

from arena.classroom.assignment import Assignment
from arena.classroom.names import bot_name, reserved_names
from arena.classroom.people import is_group_of, people_behind
from arena.classroom.register import Person, Register, Student
from arena.classroom.sites import numbers_last, renumbers
from arena.classroom.term import Term


class Enrolment(Struct, frozen=True):
    missing: list[str]  # the people on the class list who have no bot
    unlisted: list[str]  # the bots that belong to nobody on the class list


def add_class_list(assignment: Assignment, people: list[Person]) -> None:
    """Add `people` to the assignment's class list.

    They replace the people who were listed before for the same course section.
    """
    keys = set(map(_key, people))

    def is_replaced(section: list[Person]) -> bool:
        return 2 * sum(_key(person) in keys for person in section) >= min(len(section), len(keys))

    numbers = {(person.site, person.id) for person in people if person.id}
    others = [section for section in assignment.class_lists if not is_replaced(section)]
    kept = [[p for p in section if (p.site, p.id) not in numbers] for section in others]
    assignment.class_lists = [*filter(None, kept), people]


def for_another_assignment(people: list[Person]) -> list[Person]:
    """Return `people` without their groups, statuses and Moodle numbers.

    These details vary by assignment. People whose names Moodle has hidden are left out.
    """
    return [
        structs.replace(person, id="" if renumbers(person.site) else person.id, group="", status="")
        for person in people
        if person.name or not renumbers(person.site)
    ]


def enrol(term: Term, assignment: Assignment) -> Enrolment:
    """Match the assignment's submissions to the people on its class list.

    The people on the list who match no submission are added to the assignment as absent, unless a
    submission could still be their work.
    """
    students, people = assignment.students, assignment.class_list
    if not people:
        _add_earlier_students(term, assignment)
        return Enrolment([], [])
    absent = {bot: students.pop(bot) for bot in list(students) if not students[bot].handed_in}
    for student in students.values():
        student.members = ()
    found = people_behind(students, people)
    for bot, places in found.items():
        student = students[bot]
        student.members = tuple(people[place] for place in places)
        student.group |= any(is_group_of(student.name, person) for person in student.members)
    placed = {place for places in found.values() for place in places}
    missing = [person for place, person in enumerate(people) if place not in placed]
    unlisted = sorted(bot for bot, places in found.items() if not places)
    # Nobody is called absent who may be in one of the groups, or may be an unmatched namesake.
    in_doubt = {bot_name(students[bot].name) for bot in unlisted}
    missing = [person for person in missing if bot_name(person.title) not in in_doubt]
    if any(student.has_unknown_members for student in students.values()):
        missing = []
    # Somebody who hands in nothing keeps the bot name, and so the pseudonym, that they had.
    known = {b: s for b, s in (term.register | absent).items() if b not in students and not s.group}
    names = {at: bot for bot, places in people_behind(known, missing).items() for at in places[:1]}
    taken = {*reserved_names(), *term.register, *students, *absent}
    for place, person in enumerate(missing):
        bot = names.get(place) or _free_name(person, taken)
        taken.add(bot)
        students[bot] = _absent(assignment, bot, person, absent.get(bot))
        students[bot].members = (person,)
    students |= {b: s for b, s in absent.items() if b in assignment.edits and b not in students}
    return Enrolment([person.title for person in missing], unlisted)


def update_register(term: Term, assignment: Assignment) -> None:
    """Update the term's register of students from the assignment's submissions.

    Unknown students are added, unless their name could not be read. A known student's submission is
    replaced only if `assignment` is the newest assignment.
    """
    register: Register = term.register
    is_newest = assignment is term.newest
    for bot, student in assignment.students.items():
        known = register.get(bot)
        if student.provisional and student.source:
            continue  # the name could not be read, and must not stay with the student
        if known is None or (is_newest and student.handed_in):
            missed = () if is_newest else (assignment.name,)
            register[bot] = structs.replace(student, missed=missed, owner=None)
        members = student.members or (known.members if known else ())
        register[bot].members = tuple(for_another_assignment(list(members)))
    for bot, known in register.items() if is_newest else ():
        if known.handed_in and not (bot in assignment.students and assignment.students[bot].source):
            known.missed, known.earlier = (assignment.name,), assignment.seen_in_folder.get(bot, "")


def _add_earlier_students(term: Term, assignment: Assignment) -> None:
    """Add the students known from earlier assignments who handed in nothing for `assignment`.

    This stands in for a missing class list, and adds students only to the newest assignment. Groups
    and anonymous students are not added. If `assignment` has group submissions, absent students are
    removed instead, since they may be in a group.
    """
    students = assignment.students
    if any(student.group for student in students.values()):
        for bot in [bot for bot, student in students.items() if not student.source]:
            del students[bot]  # they may be in one of the groups
    elif assignment is term.newest:
        for bot, known in term.register.items():
            if bot not in students and not (known.group or known.anonymous):
                person = Person(known.name, known.site, known.id * numbers_last(known.site))
                students[bot] = _absent(assignment, bot, person, None)


def _absent(assignment: Assignment, bot: str, person: Person, before: Student | None) -> Student:
    return Student(
        name=person.title,
        site=person.site,
        id=person.id,
        anonymous=not person.name,
        provisional=True,
        earlier=before.earlier if before else assignment.seen_in_folder.get(bot, ""),
    )


def _free_name(person: Person, taken: set[str]) -> str:
    """Return a bot name that is not in `taken`, for a student who has handed in nothing yet.

    The name is spelt as it would be if `person` did hand in a bot.
    """
    base = bot_name(person.title)
    if person.site == "canvas":  # its downloads put the family name first
        *given, family = person.title.split() or [""]
        name = person.title if "," in person.title else " ".join([family, *given])
        base = bot_name(name).replace("-", "")
    names = (f"{base}-{number}" if number > 1 else base for number in count(1))
    return next(name for name in names if name not in taken)


def _key(person: Person) -> str:
    return "".join(sorted(bot_name(person.title).split("-")))
