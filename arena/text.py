"""Helpers that format text for messages, and make users' text safe to print."""

import difflib
import re
from collections.abc import Iterable

SUIT_SYMBOLS = dict(zip("CDHS", "♣♦♥♠", strict=True))

# Control characters, the marks that reorder a line, and the halves of broken surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep: str = "") -> str:
    """Replace control characters with visible escape codes, so that the text is safe to print.

    The characters in `keep` are left unchanged.
    """
    return _UNSAFE.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def clipped(text: str, limit: int) -> str:
    """Shorten the text to at most `limit` characters by cutting out its middle.

    Both ends are kept, because the last line of a traceback names the error.
    """
    if len(text) <= limit:
        return text
    half = (limit - 5) // 2
    return f"{text[:half]} ... {text[-half:]}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun in the singular or plural, such as "1 game" or "1,200 games"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def duration_text(seconds: float) -> str:
    """Return a rough length of time, such as "40 seconds", "12 minutes" or "2.5 hours"."""
    if seconds < 100:
        return counted(max(1, round(seconds)), "second")
    if seconds < 100 * 60:
        return counted(round(seconds / 60), "minute")
    if seconds < 48 * 3600:
        return f"{round(seconds / 3600, 1):g} hours"
    return counted(round(seconds / 86400), "day")


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean X?" for the known word closest to `word`, or "" if none is close."""
    near = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean {near[0]}?" if near else ""


def gist(detail: str, limit: int = 200) -> str:
    """Summarise an error text on one line. For a traceback, return its final exception."""
    before, found, frames = detail.rpartition('  File "')
    lines = frames.splitlines()[1:] if found else []
    cause = next((line for line in lines if line[:1].strip()), None)
    return clipped(" ".join((cause or before + found + frames).split()), limit)
