"""Matches the people of a class list to the bots that they handed in. It never guesses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Final

from arena.classroom.register import Person, Register, Student
from arena.classroom.sites import SITES, numbers_last, renumbers

GROUP_WORD: Final = (
    "(?i:team|pair|group|groupe|grupo|gruppo|gruppe|groep|grupp|grupa|équipe|equipo|группа)"
)
_PARTICIPANT: Final = re.compile(
    r"(?i)participante?|partecipante|teilnehmer(?:[/:*_ ]?in)?|deelnemer|deltagare|deltager|"
    r"deltaker|osallistuja|uczestnik|účastník|участник|учасник|参加者|参与者|參與者|참여자"
)

_Seeker = tuple[str, int]
"""A bot's name, and the number of the member who is being looked for."""


def is_participant_word(name: str) -> bool:
    """Return whether `name` is Moodle's placeholder for a student whose real name is hidden."""
    return bool(_PARTICIPANT.fullmatch(name.strip()))


@lru_cache(4096)
def _name_forms(name: str) -> frozenset[str]:
    """Return normalised spellings of `name`, so that different ways of writing it overlap.

    For example, "Ann Example", "Example, Ann" and Canvas's "exampleann" share a spelling."""
    words = _words(name)
    return frozenset("".join(words[at:] + words[:at]) for at in range(len(words)))


def is_group_of(name: str, person: Person) -> bool:
    return bool(person.group and _letters(name)) and _letters(name) == _letters(person.group)


def same_person(one: Person, other: Person) -> bool:
    """Return whether two rows of one assignment's sheets or class lists are the same person."""
    if _numbered_alike(one, other):
        return one.id == other.id
    if _same_alias(one, other):
        return True
    told_apart = (one.id and other.id) or (one.aliases and other.aliases)
    return not told_apart and _same_name(one, other)


def people_called(text: str, people: Iterable[Person]) -> list[Person]:
    """Return the people whom a typed number, login, email address or name can mean."""
    people, key = list(people), text.strip().casefold()
    exact = [p for p in people if key in map(str.casefold, (p.id, p.title, *p.aliases)) and key]
    return exact or [p for p in people if _name_forms(text) & _name_forms(p.name)]


def people_behind(students: Register, people: Sequence[Person]) -> dict[str, list[int]]:
    """Return, for each bot in `students`, the indexes in `people` of its authors.

    Nobody is matched to two bots. Bots that were handed in for this assignment are matched before
    bots from earlier assignments."""
    found: dict[str, list[int]] = {bot: [] for bot in students}
    free = dict(enumerate(people))

    def give(bot: str, places: list[int]) -> None:
        found[bot] += places
        for place in places:
            del free[place]

    for bot, student in students.items():
        if owner := student.owner:
            places = [at for at, person in free.items() if same_person(owner, person)]
            give(bot, places if len(places) == 1 else [])
    grouped = {at: person for at, person in free.items() if person.group}
    for current in (True, False):
        tier = {b: s for b, s in students.items() if current == s.handed_in and not s.owner}
        for bot, student in tier.items():
            give(
                bot,
                [at for at, p in grouped.items() if at in free and is_group_of(student.name, p)],
            )
        seekers = {
            (bot, number): identities
            for bot, student in tier.items()
            if not found[bot]
            for number, identities in enumerate(_identities(student))
        }
        for same in (_same_number, _same_alias, _same_name):
            for (bot, _), place in _only_pairs(seekers, free, same):
                give(bot, [place])
        for bot, student in tier.items():
            # Canvas names one member, and a list of the groups gives the rest.
            if student.group and len(found[bot]) == 1 and (group := people[found[bot][0]].group):
                give(bot, [at for at, person in free.items() if person.group == group])
    return found


def _identities(student: Student) -> list[list[Person]]:
    """Return, for each author of the student's bot, every known record of that person."""
    own = Person("" if student.anonymous else student.name, student.site, student.id)
    if not student.group:
        return [[own, *student.members]]
    if SITES[student.site].names_one_member and not student.members:
        return [[Person("", student.site, student.id)]]
    return [[member] for member in student.members]


def _only_pairs(
    seekers: dict[_Seeker, list[Person]],
    free: dict[int, Person],
    same: Callable[[Person, Person], bool],
) -> list[tuple[_Seeker, int]]:
    """Match `seekers` to the people in `free`, and return the unambiguous pairs of their keys.

    `seekers` holds all known records of each person to look for, and `same` tests whether two
    records match. A seeker who matches anybody is removed from `seekers`, so that no weaker test is
    tried on them later."""
    pairs = [
        (seeker, place)
        for seeker, identities in seekers.items()
        for place, person in free.items()
        if any(same(known, person) for known in identities)
    ]
    fits = Counter(side for pair in pairs for side in pair)
    for seeker, _ in pairs:
        seekers.pop(seeker, None)
    return [(seeker, place) for seeker, place in pairs if fits[seeker] == fits[place] == 1]


def _same_number(one: Person, other: Person) -> bool:
    if not (_numbered_alike(one, other) and one.id == other.id):
        return False
    if SITES[one.site].numbers == "teachers":  # they count as aliases
        return False
    if numbers_last(one.site) or not one.name:
        return True
    # A Moodle group's number may equal a participant's. Older releases put the group's name first.
    if not other.name:
        return not other.group
    return _same_name(one, other) or _letters(one.name).endswith(_letters(other.name))


def _same_alias(one: Person, other: Person) -> bool:
    if _numbered_alike(one, other) and numbers_last(one.site):
        return False
    shared = _keys(one) & _keys(other)
    # Two series of small numbers may well meet, so a number needs the names not to differ.
    by_number = all(key.isdigit() for key in shared) and one.site != other.site
    named = all(person.name and not person.name.isdigit() for person in (one, other))
    return bool(shared) and not (by_number and named and not _one_name_in_other(one, other))


def _same_name(one: Person, other: Person) -> bool:
    told_apart = _numbered_alike(one, other) and not renumbers(one.site)
    return not told_apart and bool(_name_forms(one.name) & _name_forms(other.name))


def _numbered_alike(one: Person, other: Person) -> bool:
    return bool(one.id and other.id) and one.site == other.site


def _one_name_in_other(one: Person, other: Person) -> bool:
    """Return whether one person's name is part of the other's, as with a missing middle name."""
    return any(
        all(word in _letters(b.name) for word in _words(a.name))
        for a, b in ((one, other), (other, one))
    )


@lru_cache(4096)
def _keys(person: Person) -> frozenset[str]:
    keys = [*person.aliases, *[person.id] * (bool(person.id) and not renumbers(person.site))]
    if person.site == "plain" and not keys:
        keys.append(person.name)  # a file may be called by a login or a number
    keys += [key.partition("@")[0] for key in keys]
    return frozenset(key.casefold().lstrip("0") for key in keys) - {""}


def _letters(name: str) -> str:
    return "".join(_words(name))


@lru_cache(4096)
def _words(name: str) -> list[str]:
    text = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
