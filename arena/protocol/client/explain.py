"""Puts a bot's mistakes into words that a beginner can act on."""

import os
import reprlib
import traceback

from arena.records.causes import DETAIL_LIMIT
from arena.text import clipped

_HINTS: dict[type[BaseException], str] = {
    SystemExit: "The bot called exit(). Return a card instead.",
    EOFError: "A bot has no keyboard: input() cannot be answered. All it knows is in `view`.",
    RecursionError: "A function keeps calling itself. Check that it has a case that stops.",
    MemoryError: "The bot ran out of memory. Keep less, or raise --memory.",
    PermissionError: (
        "The sandbox denied this. A bot reads only its own folder and installed packages, "
        "writes only to TMPDIR, and has no network and no other processes."
    ),
    ModuleNotFoundError: (
        "Install that package beside the arena. A module of your own must lie next to bot.py "
        "in the bot's own folder."
    ),
}


def exception(error: BaseException, folder: str) -> str:
    """The traceback from the bot's own file on, with paths relative to the bot's folder."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    hint = next((hint for kind, hint in _HINTS.items() if isinstance(error, kind)), "")
    return encodable(f"{text.replace(folder + os.sep, '')}{hint}".rstrip())


def not_a_move(returned: object) -> str:
    text = f"play returned {reprlib.repr(returned)}, which is not a move."
    if returned is None:
        text += " Does every path through it end in `return`?"
    return encodable(f"{text} Return one card of view.legal, a Move or DRAW.")


def encodable(text: str) -> str:
    return clipped(text, DETAIL_LIMIT).encode(errors="backslashreplace").decode()
