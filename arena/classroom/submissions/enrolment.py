"""Joins the register to the class list, so that everyone on it has a row in the gradebook."""

from itertools import count

from msgspec import structs

from arena.classroom.names import bot_name, reserved_names
from arena.classroom.people import people_behind
from arena.classroom.sites import renumbers
from arena.roster.register import Person, Register, Student


def enrol(register: Register, people: list[Person]) -> tuple[list[str], list[str]]:
    """Gives the people who have no bot, and the bots that have nobody on the list."""
    if not people:
        return [], []
    if _is_of_another_assignment(register, people):
        people = [structs.replace(person, id="") for person in people if person.name]
    for bot, student in register.items():
        register[bot] = structs.replace(student, members=())
    found = people_behind(register, people)
    for bot, places in found.items():
        register[bot].members = tuple(people[place] for place in places)
    unlisted = [bot for bot, places in found.items() if not (places or register[bot].missed)]
    placed = {place for places in found.values() for place in places}
    missing = [person for place, person in enumerate(people) if place not in placed]
    taken = reserved_names()
    for person in missing:
        base = bot_name(person.title)
        names = (f"{base}-{number}" if number > 1 else base for number in count(1))
        register[next(name for name in names if name not in register and name not in taken)] = (
            Student(
                name=person.title,
                site=person.site,
                id=person.id,
                anonymous=not person.name,
                provisional=True,
                members=(person,),
            )
        )
    return [person.title for person in missing], sorted(unlisted)


def _is_of_another_assignment(register: Register, people: list[Person]) -> bool:
    """Then the numbers in it would send feedback to nobody, or to a classmate."""
    handed_in = {
        (student.id, bot_name(student.name))
        for student in register.values()
        if renumbers(student.site) and not (student.missed or student.group or student.anonymous)
    }
    listed = {(p.id, bot_name(p.name)) for p in people if renumbers(p.site) and p.name}
    same_names = {name for _, name in handed_in} & {name for _, name in listed}
    return bool(same_names) and handed_in.isdisjoint(listed)
