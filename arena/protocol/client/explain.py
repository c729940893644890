"""Puts a bot's mistakes into words that a beginner can act on."""

import difflib
import os
import re
import reprlib
import traceback
from typing import NamedTuple

from arena.records.causes import DETAIL_LIMIT
from arena.text import clipped

_HINTS: dict[type[BaseException], str] = {
    SystemExit: "The bot called exit(). Return a card instead.",
    EOFError: "A bot has no keyboard: input() cannot be answered. All it knows is in `view`.",
    RecursionError: "A function keeps calling itself. Check that it has a case that stops.",
    MemoryError: "The bot ran out of memory. Make it store less data.",
    PermissionError: (
        "The sandbox denied this. A bot reads only its own folder and installed packages, "
        "writes only to TMPDIR, and has no network and no other processes."
    ),
    ModuleNotFoundError: (
        "This module is not installed on the computer that runs the bot. Remove the import, or ask "
        "the person who runs the arena to install it. A module that you wrote must be next to "
        "bot.py in the bot's own folder."
    ),
}
_SELF = "In a class, every method takes self first: def play(self, view)."
_BY_WORDS = {
    r"\.\w+\(\) takes \d positional arguments? but|name 'self' is not": _SELF,
    r"\bplay\(\) (missing|takes)": "play gets one argument, the view: def play(view).",
    r"'View' object (is not|has no attribute '(sort|pop|index|count)')|of type 'View'": (
        "play gets a view, not a list of cards. The hand is view.hand, and the cards that may be "
        "played are view.legal."
    ),
}


class Explanation(NamedTuple):
    detail: str
    exception: str
    origin: str


def exception(error: BaseException, folder: str) -> Explanation:
    """Describe a bot's exception with a hint and a traceback that starts in the bot's own code.

    `folder` holds the bot's files, whose paths are shown relative to it.
    """
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    inside = folder + os.sep
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(frames)]
    own = [
        f"{path.removeprefix(inside)}:{line}" for path, line in places if path.startswith(inside)
    ]
    detail = f"{text.replace(inside, '')}{_hint(error, folder)}".rstrip()
    name = type(error).__name__
    return Explanation(encodable(detail), encodable(name), encodable(own[-1] if own else ""))


def _hint(error: BaseException, folder: str) -> str:
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str):
        return _about_missing_file(error.filename, folder)
    if isinstance(error, TypeError | AttributeError | NameError):
        words = "".join(traceback.format_exception_only(error))
        return next((hint for sign, hint in _BY_WORDS.items() if re.search(sign, words)), "")
    return next((hint for kind, hint in _HINTS.items() if isinstance(error, kind)), "")


def _about_missing_file(wanted: str, folder: str) -> str:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    files = {path.lower(): path for path in (os.path.relpath(path, folder) for path in paths)}
    relative = wanted.removeprefix(folder + os.sep)
    if near := difflib.get_close_matches(relative.lower(), files, n=1, cutoff=0.7):
        return (
            f"The bot's folder has {files[near[0]]!r}. Use exactly that name, in the same "
            "letter case."
        )
    return "A bot can read only the files in its own folder. Put the file next to bot.py."


def not_a_move(returned: object) -> str:
    """Return the error message for a bot whose `play` gave `returned`, which is not a move."""
    text = f"play returned {reprlib.repr(returned)}, which is not a move."
    if returned is None:
        text += " Check that every branch of play ends in `return`."
    return encodable(f"{text} It must return one of the cards in view.legal, a Move or DRAW.")


def encodable(text: str) -> str:
    """Shorten a bot's error text to `DETAIL_LIMIT`, and escape what UTF-8 cannot encode."""
    return clipped(text, DETAIL_LIMIT).encode(errors="backslashreplace").decode()
