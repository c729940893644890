"""Prints notices, warnings and the progress bar to standard error."""

import sys
from typing import TYPE_CHECKING, Any

import click

from arena import system
from arena.runs.listener import Listener, Progress
from arena.text import printable

if TYPE_CHECKING:
    from tqdm import tqdm

_OWN_STREAMS = (sys.__stdin__, sys.__stderr__)


def say(text: str) -> None:
    """Print a message to standard error.

    Lines after the first are indented, so that text from a bot cannot look like a new message.
    """
    first, *rest = printable(text, keep="\n\t").split("\n")
    print(first, *(f"    {line}" if line else "" for line in rest), sep="\n", file=sys.stderr)


class Console(Listener):
    """Shows a run's messages and progress bar. Use it in a `with` block, which removes the bar."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def notice(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        say(text)

    def warning(self, text: str) -> None:
        self.notice(f"Warning: {text}")

    def confirm(self, question: str) -> bool | None:
        if not all(stream and system.is_terminal(stream.fileno()) for stream in _OWN_STREAMS):
            return None
        *before, last = printable(question, keep="\n").split("\n")
        for line in before:
            self.notice(line)
        return click.confirm(last, err=True)

    def progress(self, progress: Progress) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread of its own, since workers are forked
            self._bar = tqdm(
                unit=" games", unit_scale=True, leave=False, dynamic_ncols=True, smoothing=0
            )
        self._bar.total, self._bar.n = progress.total, progress.games
        self._bar.set_postfix_str(printable(progress.status))
