"""Entrants' names. Each is shown to everyone, and names a bot's file."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from arena.contest.refusals import Refused

LONGEST: Final = 40
_PUNCTUATION: Final = " -_.,'\N{RIGHT SINGLE QUOTATION MARK}"
# Letters and marks that take no room on a page.
_INVISIBLE: Final = re.compile("FILLER|VARIATION SELECTOR|GRAPHEME JOINER|VOWEL INHERENT")


def checked(typed: str) -> str:
    name = _tidied(typed[: 10 * LONGEST])
    if not (0 < len(name) <= LONGEST and name[0].isalnum() and all(map(_is_allowed, name))):
        raise Refused(
            f"A name has 1 to {LONGEST} letters, digits, spaces and - _ . , ' and starts with a "
            "letter or a digit."
        )
    return name


def fitted(listed: str, taken: Iterable[str]) -> str:
    """A name for someone on a class list, who is not there to choose another."""
    allowed = _tidied("".join(c if _is_allowed(c) else " " for c in _tidied(listed)))
    name = base = re.sub(r"^[\W_]+", "", allowed)[: LONGEST - 4].strip() or "entrant"
    taken, number = list(taken), 1
    while lookalike(name, taken):
        number += 1
        name = f"{base} {number}"
    return name


def lookalike(name: str, taken: Iterable[str]) -> str | None:
    """One that differs only in case, in punctuation, or in letters of the same shape."""
    shapes = _shapes(name)
    return next((other for other in taken if any(map(str.__eq__, shapes, _shapes(other)))), None)


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _is_allowed(character: str) -> bool:
    visible = not _INVISIBLE.search(unicodedata.name(character, ""))
    return character in _PUNCTUATION or (unicodedata.category(character)[0] in "LMN" and visible)


@lru_cache(4096)
def _shapes(name: str) -> tuple[str, str]:
    """As typed and in lower case, since I looks like l and i does not."""

    def shape(text: str) -> str:
        letters = (c for c in unicodedata.normalize("NFD", text) if c not in _PUNCTUATION)
        return "".join(map(_prototype, letters)).casefold()

    return shape(name), shape(name.casefold())


def _prototype(character: str) -> str:
    """Unicode gives each set of confusable characters one that all the others are listed with."""
    from confusable_homoglyphs.confusables import confusables_data

    def twins(text: str) -> list[str]:
        return [twin["c"] for twin in confusables_data.get(text, ())]

    return max([character, *twins(character)], key=lambda text: (len(twins(text)), text))
