"""Advice about a bot's errors, for a reader who has a browser and perhaps nothing else."""

from typing import Final

from arena.records.causes import Cause, CauseKind

_SEE_THE_ERROR: Final = "The error message, which the bot's author can see, says what to fix."
# The usual advice for these causes names a terminal command, or a file of the manual.
_FOR_A_BROWSER: Final[dict[CauseKind, str]] = {
    "protocol": "A bot must send exactly one reply to each request, and nothing else.",
    "unreadable": "A bot is one Python file, or a folder with `bot.py` or `bot.toml` in it.",
    "manifest": _SEE_THE_ERROR,
    "runtime": _SEE_THE_ERROR,
    "build": _SEE_THE_ERROR,
    "load_failed": "Code outside functions runs when the bot starts, so look for the error there.",
}
_REPLACEMENTS: Final = {Cause(kind, "").fix: text for kind, text in _FOR_A_BROWSER.items()}


def for_browser(fix: str) -> str:
    """Return the advice for a web page, in place of `fix`, which is written for a terminal."""
    return _REPLACEMENTS.get(fix, fix)
