"""Why a bot faulted, or why it is benched, as data."""

import builtins
from typing import Final, Literal

from msgspec import Struct

from arena.text import clipped

DETAIL_LIMIT: Final = 4000
"""Characters of a cause's explanation that are kept."""

CauseKind = Literal[
    # While it plays
    "exception",
    "died",
    "gave_up",
    "move_time",
    "game_time",
    "memory",
    "not_a_move",
    "illegal_move",
    "protocol",
    # Before it plays, or for good
    "unreadable",
    "manifest",
    "runtime",
    "build",
    "no_play",
    "load_failed",
    "start_time",
    "kept_failing",
]
"""Results store these words, so none is ever renamed."""

_TITLES: Final[dict[CauseKind, str]] = {
    "exception": "Crashed",
    "died": "Its process ended",
    "gave_up": "Gave up the game",
    "move_time": "Ran out of time",
    "game_time": "Used up its time bank",
    "memory": "Ran out of memory",
    "not_a_move": "Returned something that is no move",
    "illegal_move": "Made an illegal move",
    "protocol": "Broke the protocol",
    "unreadable": "Its files could not be read as a bot",
    "manifest": "Its bot.toml is wrong",
    "runtime": "The program that its bot.toml names cannot be run",
    "build": "Its build failed",
    "no_play": "It defines no play(view) that can be called",
    "load_failed": "It failed to start",
    "start_time": "It was not ready within the start time",
    "kept_failing": "It kept hanging or dying",
}
_PYTHONS_OWN: Final = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
)


class Cause(Struct, frozen=True):
    """`title` is public. `detail` and `origin` may quote the bot, so they are its author's."""

    kind: CauseKind
    detail: str
    exception: str = ""  # the name of one of Python's own exceptions
    origin: str = ""  # the line that failed, as in bot.py:12

    @classmethod
    def of(cls, kind: CauseKind, detail: str, exception: str = "", origin: str = "") -> "Cause":
        """From what a bot said. The name of any other exception is its text, and is dropped."""
        known = exception if exception in _PYTHONS_OWN else ""
        return cls(kind, clipped(detail, DETAIL_LIMIT), known, clipped(origin, 200))

    @property
    def title(self) -> str:
        return _TITLES[self.kind] + (f" with {self.exception}" if self.exception else "")

    def __str__(self) -> str:
        return self.detail
