"""A bot process that cannot go on, and the words for why."""

import os
import re
import signal
from typing import Final

from arena.game.events import FaultKind

_STACK_LINE: Final = re.compile(r'  File "(?P<path>.*)", line (?P<line>\d+) in (?P<function>.*)')
_STACK_HEADING: Final = re.compile(
    r"^(Fatal Python error: .*\n\n)?Stack \(most recent call first\):\n", re.MULTILINE
)
_OUT_OF_MEMORY: Final = re.compile(
    r"out of memory|OutOfMemory|MemoryError|bad_alloc|cannot allocate memory|allocation.* failed",
    re.IGNORECASE,
)


class BotFailure(Exception):
    """The bot's own failure, which ends its process."""

    def __init__(
        self,
        kind: FaultKind,
        detail: str,
        *,
        maybe_ours: bool = False,
        at_next_answer: bool = False,
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.maybe_ours = maybe_ours  # the host may have killed it for memory, or paused it
        self.at_next_answer = at_next_answer  # the bot itself said which decision it failed at


def death(exit_code: int, last_words: str) -> BotFailure:
    if exit_code >= 0:
        detail = f"Its process ended with exit status {exit_code} before it had answered."
    else:
        cause = signal.strsignal(-exit_code) or "unknown"
        detail = f"Its process was ended by signal {-exit_code} ({cause})."
    if _OUT_OF_MEMORY.search(last_words):
        return BotFailure("memory", f"{detail} It ran out of memory: keep less, or raise --memory.")
    return BotFailure("crash", detail, maybe_ours=exit_code == -signal.SIGKILL)


def split_stack(printed: str, folder: str) -> tuple[str, str]:
    """Part what a Python bot printed from the stack dump at its end, and tidy the dump."""
    heading = _STACK_HEADING.search(printed)
    if heading is None:
        return printed, ""
    frames = list(_STACK_LINE.finditer(printed, heading.end()))
    while frames and not frames[-1]["path"].startswith(folder):
        frames.pop()
    lines = [
        f'  File "{frame["path"].removeprefix(folder + os.sep)}", '
        f"line {frame['line']}, in {frame['function']}"
        for frame in reversed(frames[:10])
    ]
    stack = "\n".join(["It was here (most recent call last):", *lines]) if lines else ""
    return printed[: heading.start()], stack
