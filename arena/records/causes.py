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

_CHECK: Final = "`arena check` shows the cause."
# The title, and what to do about it.
_WORDS: Final[dict[CauseKind, tuple[str, str]]] = {
    "exception": ("Crashed", "Mend the line that the traceback names: each crash loses a game."),
    "died": ("Its process ended", "It exited or was killed in mid-game. Return a card instead."),
    "move_time": (
        "Ran out of time",
        "Answer sooner. A search should stop after a fixed amount of work.",
    ),
    "game_time": ("Used up its time bank", "Think less when time_left is low."),
    "memory": ("Ran out of memory", "Keep less, and drop the notes of finished games."),
    "not_a_move": (
        "Returned something that is no move",
        "Return one card of view.legal. A path through play without `return` gives None.",
    ),
    "illegal_move": (
        "Made an illegal move",
        "Answer with one of the legal cards; draw only when can_draw is true.",
    ),
    "protocol": (
        "Broke the protocol",
        "Send exactly one reply to each request, as protocol/README.md describes.",
    ),
    "unreadable": (
        "Its files could not be read as a bot",
        "A bot is NAME.py, or a folder with bot.py or bot.toml. `arena new NAME` starts one.",
    ),
    "manifest": ("Its bot.toml is wrong", _CHECK),
    "runtime": ("The program that its bot.toml names cannot be run", _CHECK),
    "build": ("Its build failed", _CHECK),
    "no_play": (
        "It defines no play(view)",
        "Define a function play(view), or a class Bot with play(self, view).",
    ),
    "load_failed": (
        "It failed to start",
        "Mend the error that `arena check` shows. Code outside functions runs as the bot loads.",
    ),
    "start_time": ("It was not ready within the start time", "Do less while the bot loads."),
    "kept_failing": (
        "It kept hanging or dying",
        "Mend its commonest fault: it lost its process or its time too often to go on.",
    ),
}
_PYTHONS_OWN: Final = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
)


class Cause(Struct, frozen=True):
    """`title` and `fix` are public. `detail` and `origin` may quote the bot, so they are not."""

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
        return _WORDS[self.kind][0] + (f" with {self.exception}" if self.exception else "")

    @property
    def fix(self) -> str:
        return _WORDS[self.kind][1]

    def __str__(self) -> str:
        return self.detail


def shared_notes_advice(place: str) -> str:
    """Return the advice for a bot that keeps notes in `place`. Put the bot's name before it."""
    return (
        f"changes {place} while it plays, and all of its games share that. So it plays one game "
        "at a time, which gives the same results but is slower. To be quicker, keep the notes on "
        "`self` in a class Bot."
    )
