"""Finds each sender in the class register, or gives them a new bot name."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count, pairwise

from msgspec import structs

from arena.classroom.names import bot_name, reserved_names
from arena.classroom.people import GROUP_WORD, is_group_of, is_participant_word
from arena.classroom.register import Person, Register, Student
from arena.classroom.sites import SITES, numbers_last, renumbers
from arena.classroom.submissions.layouts import Sender
from arena.roster.bundle import Bundle


def with_groups(
    senders: Collection[Sender], register: Register, people: list[Person], all_groups: bool
) -> dict[Sender, Sender]:
    """Map each sender to a copy whose `group` field says whether the sender is a group.

    Canvas and Moodle downloads do not say so, and a group's number could be mistaken for a
    person's. So it is inferred from the names, the `register` and the class list `people`. With
    `all_groups`, every named sender is a group."""
    known = [
        s for s in register.values() if SITES[s.site].names_one_member and s.source and not s.group
    ]
    name_of, names = {s.id: s.name for s in known}, {s.name for s in known}
    named = [sender for sender in senders if not sender.anonymous]
    all_groups = (
        all_groups
        or any(s.site == "moodle" and not s.id for s in named)
        # Older Moodles have a folder for each member, called GROUP-MEMBER.
        or all(re.search(GROUP_WORD, s.name) and "-" not in s.name for s in named)
        # Somebody now hands in under a name that was another's: they have changed groups.
        or any(s.name in names and name_of.get(s.id, s.name) != s.name for s in named if s.id)
    )
    groups = {student.name for student in register.values() if student.group}

    def is_group(sender: Sender) -> bool:
        return sender in named and (
            all_groups
            or sender.name in groups
            or bool(re.fullmatch(f"{GROUP_WORD}[ _]?[0-9]+", sender.name))
            or any(is_group_of(sender.name, person) for person in people)
        )

    return {sender: structs.replace(sender, group=is_group(sender)) for sender in senders}


def name_bots(
    handed_in: Mapping[Sender, Bundle | None],
    register: Register,
    last_week: Callable[[str], Bundle | None],
    attachments: Mapping[Sender, str],
    people: list[Person],
) -> tuple[dict[Sender, str], set[Sender]]:
    """Return each sender's bot name, and the senders who could be identified only by their code.

    A student who is in `register` keeps their bot name. `attachments` has Canvas's number for each
    sender's file, which identifies anonymous senders. Students of the same name are told apart by
    the email addresses in the class list `people`, or else by comparing the code in `handed_in`
    with the earlier bot that `last_week` returns for a bot name."""
    names: dict[Sender, str] = {}
    free = dict(register)
    everyone = [sender.name for sender in handed_in] + [known.name for known in free.values()]
    slug = {name: bot_name(name) for name in everyone}

    def claim(fits: Callable[[Sender, Student], bool]) -> None:
        for sender in handed_in:
            if sender not in names:
                bot = next((bot for bot, known in free.items() if fits(sender, known)), None)
                if bot is not None:
                    names[sender] = bot
                    del free[bot]

    aliases = {(p.site, p.id): _aliases([p]) for p in people if p.id and renumbers(p.site)}

    def aliases_of(sender: Sender) -> set[str]:
        return set() if sender.group else aliases.get((sender.site, sender.id), set())

    known_aliases = {bot: _aliases(known.members) for bot, known in free.items() if not known.group}
    bot_with = _bots_by_alias(register)
    for sender in handed_in:
        for bot in sorted({bot_with.get(alias, "") for alias in aliases_of(sender)} & free.keys())[
            :1
        ]:
            names[sender] = bot
            del free[bot]
    claim(lambda a, b: a.id == b.id and (a.site, a.name) == (b.site, b.name))
    claim(lambda a, b: a.group and (a.site, a.name) == (b.site, b.name))
    claim(
        lambda a, b: (
            bool(b.attachment)
            and (a.anonymous or b.anonymous)
            and attachments.get(a) == b.attachment
        )
    )
    claim(_same_number)

    # Other numbers do not last, so the rest go by name: namesakes by the likeness of their code.
    pairs = [
        (sender, bot)
        for sender in handed_in
        if sender not in names
        for bot, known in free.items()
        if slug[sender.name] == slug[known.name]
        and not ((sender.site == known.site and numbers_last(sender.site)) or sender.anonymous)
    ]
    # A namesake with another email address is somebody else, if that address is still in the class.
    listed = {alias for own in aliases.values() for alias in own}
    pairs = [
        (s, bot)
        for s, bot in pairs
        if not (aliases_of(s) and known_aliases.get(bot, set()) & listed)
    ]
    choices = Counter(side for pair in pairs for side in pair)
    unsure = [(sender, bot) for sender, bot in pairs if choices[sender] + choices[bot] > 2]
    new_words = {sender: _words(handed_in[sender]) for sender in {sender for sender, _ in unsure}}
    old_words = {bot: _words(last_week(bot)) for bot in {bot for _, bot in unsure}}
    likeness = {(s, bot): _likeness(new_words[s], old_words[bot]) for s, bot in unsure}
    for sender, bot in sorted(pairs, key=lambda pair: -likeness.get(pair, 0)):
        if sender not in names and bot in free:
            names[sender] = bot
            del free[bot]

    taken = {*register, *reserved_names()}
    for sender in sorted(handed_in, key=lambda sender: (len(sender.id), sender.id, sender)):
        if sender not in names:
            names[sender] = next(name for name in _names_for(sender) if name not in taken)
            taken.add(names[sender])
    return names, set(new_words)


def mistaken_namesakes(students: Register, register: Register) -> list[str]:
    """Return the bots in `students` that were given to the wrong one of two same-named people.

    The mix-up shows when `register` has the student's email address or login under another bot."""
    bot_with = _bots_by_alias(register)
    return [
        bot
        for bot, student in students.items()
        if student.handed_in and not (student.group or student.owner)
        for other in {bot_with.get(alias, bot) for alias in _aliases(student.members)} - {bot}
        if bot_name(register[other].name) == bot_name(student.name)
    ]


def _bots_by_alias(register: Register) -> dict[str, str]:
    """Return the name of the bot that belongs to each login and email address in `register`.

    If two bots have the same address, a bot with a submitted file wins over an entry without
    one."""
    people = sorted(register.items(), key=lambda pair: bool(pair[1].source))
    return {alias: bot for bot, s in people if not s.group for alias in _aliases(s.members)}


def _aliases(people: Iterable[Person]) -> set[str]:
    return {alias.casefold() for person in people for alias in person.aliases}


def _same_number(sender: Sender, known: Student) -> bool:
    """Return whether the course site's number shows that `sender` is the student `known`.

    This recognises a student whose name has changed, or was hidden for anonymous grading."""
    if sender.group or known.group or not sender.id:
        return False
    hidden = sender.anonymous or known.anonymous or is_participant_word(known.name)
    return (sender.site, sender.id) == (known.site, known.id) and (
        hidden or not renumbers(sender.site)
    )


def _names_for(sender: Sender) -> Iterator[str]:
    name = bot_name(sender.name)
    yield name
    if numbers_last(sender.site) and sender.id:
        yield f"{name}-{sender.id}"
    yield from (f"{name}-{number}" for number in count(2))


def _words(bundle: Bundle | None) -> set[tuple[bytes, bytes]]:
    """Return the pairs of neighbouring words in a bot's code, for comparing it with other bots."""
    text = b" ".join(content[:100_000] for content in bundle.files.values()) if bundle else b""
    words = re.findall(rb"[\w\x80-\xff]+", text[:500_000])
    return set(pairwise(words))


def _likeness(one: set[tuple[bytes, bytes]], other: set[tuple[bytes, bytes]]) -> float:
    return len(one & other) / max(len(one | other), 1)
