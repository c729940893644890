"""Keeps users' text harmless, and says small things the same way everywhere."""

import difflib
import re
from collections.abc import Iterable

SUIT_SYMBOLS = dict(zip("CDHS", "♣♦♥♠", strict=True))

# Control characters, the marks that reorder a line, and the halves of broken surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep: str = "") -> str:
    """Spell out every character that a terminal would obey, except those in `keep`."""
    return _UNSAFE.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def clipped(text: str, limit: int) -> str:
    """At most `limit` characters, keeping both ends: a traceback's cause is its last line."""
    if len(text) <= limit:
        return text
    half = (limit - 5) // 2
    return f"{text[:half]} ... {text[-half:]}"


def counted(count: int, noun: str) -> str:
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
    """A sentence that offers the nearest known word, or nothing."""
    near = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean {near[0]}?" if near else ""


def gist(detail: str, limit: int = 200) -> str:
    """A fault's cause on one line: of a traceback, the exception that ends it."""
    before, found, frames = detail.rpartition('  File "')
    lines = frames.splitlines()[1:] if found else []
    cause = next((line for line in lines if line[:1].strip()), None)
    return clipped(" ".join((cause or before + found + frames).split()), limit)
