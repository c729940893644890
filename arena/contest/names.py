"""Entrants' names. A name is shown to everyone, and is also the name of the entrant's bot."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Final

from arena.contest.refusals import Refused

LONGEST: Final = 40
_PUNCTUATION: Final = " -_.,'\N{RIGHT SINGLE QUOTATION MARK}"
_DIRECTION_MARK: Final = "\N{LEFT-TO-RIGHT MARK}"
# Letters and marks that take no room on a page.
_INVISIBLE: Final = re.compile("FILLER|VARIATION SELECTOR|GRAPHEME JOINER|VOWEL INHERENT")


def checked(typed: str) -> str:
    """Return the entrant's name `typed` with its spaces tidied. Raise `Refused` if not allowed."""
    name = _tidied(typed[: 10 * LONGEST])
    if not (0 < len(name) <= LONGEST and name[0].isalnum() and all(map(_is_allowed, name))):
        raise Refused(
            f"A name must have 1 to {LONGEST} characters, and start with a letter or a digit. It "
            "may contain letters, digits, spaces and these signs: - _ . , '"
        )
    return name


def fitted(listed: str, taken: Iterable[str]) -> str:
    """Return an allowed entrant's name that is as close as possible to `listed`, and not `taken`.

    `listed` is a person's name as a class list gives it.
    """
    allowed = _tidied("".join(c if _is_allowed(c) else " " for c in _tidied(listed)))
    name = base = re.sub(r"^[\W_]+", "", allowed)[:LONGEST].strip() or "entrant"
    taken, number = list(taken), 1
    while lookalike(name, taken):
        number += 1
        name = f"{base[: LONGEST - len(str(number)) - 1].strip()} {number}"
    return name


def lookalike(name: str, taken: Iterable[str]) -> str | None:
    """Return a name in `taken` that could be mistaken for `name`, or None.

    Such a name differs only in case, in punctuation, or in letters that look the same.
    """
    shapes = _shapes(name)
    return next((other for other in taken if any(map(str.__eq__, shapes, _shapes(other)))), None)


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _is_allowed(character: str) -> bool:
    visible = not _INVISIBLE.search(unicodedata.name(character, ""))
    return character in _PUNCTUATION or (unicodedata.category(character)[0] in "LMN" and visible)


@lru_cache(4096)
def _shapes(name: str) -> tuple[str, str]:
    """Return two forms of `name` in which characters that look alike are made equal.

    One is made from the name as typed, and one from its lower case, since "I" looks like "l" but
    "i" does not.
    """

    def shape(text: str) -> str:
        letters = (c for c in unicodedata.normalize("NFD", text) if c not in _PUNCTUATION)
        return "".join(map(_prototype, letters)).casefold()

    return shape(name), shape(name.casefold())


def _prototype(character: str) -> str:
    """Return the one character that stands for all characters that look like `character`."""
    twins = _confusables()
    return max([character, *twins.get(character, ())], key=lambda c: (len(twins.get(c, ())), c))


@cache
def _confusables() -> dict[str, list[str]]:
    """Return, for each character, the characters that Unicode lists as confusable with it."""
    from confusable_homoglyphs.confusables import confusables_data

    # The package puts direction marks around every right-to-left character.
    return {
        key.strip(_DIRECTION_MARK): [twin["c"].strip(_DIRECTION_MARK) for twin in twins]
        for key, twins in confusables_data.items()
    }
