"""Describes why a bot's process cannot go on."""

import os
import re
import signal
from typing import Final

from msgspec import structs

from arena import system
from arena.game.events import FaultKind
from arena.records.causes import Cause

_STACK_LINE: Final = re.compile(r'  File "(?P<path>.*)", line (?P<line>\d+) in (?P<function>.*)')
_STACK_HEADING: Final = re.compile(
    r"^(Fatal Python error: .*\n\n)?Stack \(most recent call first\):\n", re.MULTILINE
)
_WINDOWS_CRASHES: Final = 0xC0000000
_OUT_OF_MEMORY: Final = re.compile(
    r"out of memory|OutOfMemory|MemoryError|bad_alloc|cannot allocate memory|allocation.* failed",
    re.IGNORECASE,
)


class BotFailure(Exception):
    """A failure that ends a bot's process.

    The bot is to blame, unless `maybe_ours` says that the computer may have caused the failure.
    """

    def __init__(
        self,
        kind: FaultKind,
        cause: Cause,
        *,
        maybe_ours: bool = False,
        at_next_answer: bool = False,
        seconds: float = 0.0,
    ) -> None:
        super().__init__(cause.detail)
        self.kind = kind
        self.cause = cause
        self.maybe_ours = maybe_ours  # the host may have killed it, or paused it
        self.at_next_answer = at_next_answer  # the bot itself said which decision it failed at
        self.seconds = seconds  # the thinking time that led to no answer
        self.printed = ""

    def explain(self, more: str, origin: str = "") -> None:
        """Add the text `more` to the failure's explanation, on a new line.

        If `origin` is given, it is recorded as the line that failed, as in "bot.py:12".
        """
        cause = self.cause
        detail = f"{cause.detail}\n{more}".rstrip()
        self.cause = Cause.of(cause.kind, detail, cause.exception, origin or cause.origin)

    def add_last_words(self, output: str, folder: str, *, ready: bool) -> None:
        """Add the last `output` of the bot's process to the failure's explanation.

        A Python bot's stack dump is shown as a traceback, with paths relative to the bot's
        `folder`. `ready` says that the bot had finished loading. Ordinary output is then left out
        of a timeout's explanation.
        """
        heading = _STACK_HEADING.search(output)
        self.printed = output[: heading.start()] if heading else output
        frames = list(_STACK_LINE.finditer(output, heading.end())) if heading else []
        while frames and not frames[-1]["path"].startswith(folder):
            frames.pop()
        inside = folder + os.sep
        places = [(f["path"].removeprefix(inside), f["line"], f["function"]) for f in frames[:10]]
        if places:
            lines = [f'  File "{path}", line {line}, in {name}' for path, line, name in places]
            stack = "\n".join(["It was here (most recent call last):", *reversed(lines)])
            self.explain(stack, ":".join(places[0][:2]))
        elif self.printed and (self.kind != "timeout" or not ready):
            self.explain(f"Its last output:\n{self.printed[-1000:].rstrip()}".replace(inside, ""))

    def at_start(self) -> Cause:
        """Return the cause to record if the bot failed before it was ready to play."""
        died = self.cause.kind == "died"
        return structs.replace(self.cause, kind="load_failed") if died else self.cause


class GamesMixedUp(Exception):
    """A bot changed data that its games share, while its process had several games in play.

    The bot is not penalised, but those games have to be played again, one at a time.
    """


def broke_protocol(how: object) -> BotFailure:
    return BotFailure("protocol", Cause.of("protocol", f"The bot broke the protocol: {how}."))


def death(exit_code: int, last_words: str) -> BotFailure:
    """Return the failure for a process that ended by itself with this exit code.

    `last_words` is the end of its output, which shows whether it ran out of memory.
    """
    if exit_code >= _WINDOWS_CRASHES:
        detail = f"The bot's process crashed with status 0x{exit_code:X}."
    elif exit_code >= 0:
        detail = f"The bot's process ended with exit status {exit_code} before it had answered."
    else:
        name = signal.strsignal(-exit_code) or "unknown"
        detail = f"The bot's process was ended by signal {-exit_code} ({name})."
    if _OUT_OF_MEMORY.search(last_words):
        detail += " The bot ran out of memory. Make it store less data."
        return BotFailure("memory", Cause("memory", detail))
    return BotFailure("crash", Cause("died", detail), maybe_ours=exit_code in system.HOSTS_EXITS)
