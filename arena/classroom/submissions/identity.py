"""Finds each sender in the class register, or gives them a new bot name."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import count, pairwise

from arena.classroom.submissions.layouts import Sender
from arena.classroom.submissions.names import bot_name
from arena.roster.bundle import Bundle
from arena.roster.discover import sample_paths
from arena.roster.register import Register, Student


def name_bots(
    handed_in: Mapping[Sender, Bundle | None],
    register: Register,
    last_week: Callable[[str], Bundle | None],
) -> tuple[dict[Sender, str], set[Sender]]:
    """Each sender's bot, and the senders who could be told from a namesake only by their code."""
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

    claim(lambda a, b: (a.site, a.name, a.id) == (b.site, b.name, b.id))
    claim(lambda a, b: a.site == b.site == "canvas" and a.id == b.id)  # the name has changed

    # Other numbers do not last, so the rest go by name: namesakes by the likeness of their code.
    pairs = [
        (sender, bot)
        for sender in handed_in
        if sender not in names
        for bot, known in free.items()
        if slug[sender.name] == slug[known.name] and not sender.site == known.site == "canvas"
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

    taken = {*register, *sample_paths()}
    for sender in sorted(handed_in, key=lambda sender: (len(sender.id), sender.id, sender)):
        if sender not in names:
            names[sender] = next(name for name in _names_for(sender) if name not in taken)
            taken.add(names[sender])
    return names, set(new_words)


def _names_for(sender: Sender) -> Iterator[str]:
    name = bot_name(sender.name)
    yield name
    if sender.site == "canvas":
        yield f"{name}-{sender.id}"
    yield from (f"{name}-{number}" for number in count(2))


def _words(bundle: Bundle | None) -> set[tuple[bytes, bytes]]:
    """Each word of the code with the next."""
    text = b" ".join(content[:100_000] for content in bundle.files.values()) if bundle else b""
    words = re.findall(rb"[\w\x80-\xff]+", text[:500_000])
    return set(pairwise(words))


def _likeness(one: set[tuple[bytes, bytes]], other: set[tuple[bytes, bytes]]) -> float:
    return len(one & other) / max(len(one | other), 1)
