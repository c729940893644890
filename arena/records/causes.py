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

_CHECK: Final = "The error's details say what to change."
# The title, and what to do about it.
_WORDS: Final[dict[CauseKind, tuple[str, str]]] = {
    "exception": ("Crashed", "Fix the line that the error names. Each crash loses a game."),
    "died": (
        "Its process ended",
        "The bot exited or was killed during a game. Return a card, and never call exit().",
    ),
    "move_time": (
        "Ran out of time",
        "Make each move faster. Look for a loop that never ends, and limit any search.",
    ),
    "game_time": ("Used up its time bank", "Think for less time when view.time_left is low."),
    "memory": ("Ran out of memory", "Store less data, and delete the data of finished games."),
    "not_a_move": (
        "Returned something that is not a move",
        "play() must return one of the cards in view.legal. If it ends without `return`, it "
        "returns None.",
    ),
    "illegal_move": (
        "Made an illegal move",
        "Return one of the cards in view.legal. Draw only when view.can_draw is true.",
    ),
    "protocol": (
        "Broke the protocol",
        "Send exactly one reply to each request, as protocol/README.md describes.",
    ),
    "unreadable": (
        "Its files could not be read as a bot",
        "A bot is one Python file, or a folder that holds bot.py or bot.toml.",
    ),
    "manifest": ("Its bot.toml is wrong", _CHECK),
    "runtime": ("The program that its bot.toml names cannot be run", _CHECK),
    "build": ("Its build failed", _CHECK),
    "no_play": (
        "Has no function play(view)",
        "Define a function play(view), or a class Bot with play(self, view).",
    ),
    "load_failed": (
        "Failed to start",
        "Fix the error in the details. Code outside functions runs when the bot is loaded.",
    ),
    "start_time": (
        "Took too long to load",
        "Make the bot load faster: do less work outside its functions.",
    ),
    "kept_failing": (
        "Kept hanging or crashing",
        "The bot ran out of time or memory, or exited, so often that it was stopped. Fix its most "
        "common fault.",
    ),
}
_PYTHONS_OWN: Final = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
)


class Cause(Struct, frozen=True):
    """Why a bot lost a game through an error, or was removed from a run.

    `title` and `fix` can be shown to anyone. `detail` and `origin` may quote the bot's code, so
    they are only for its author.
    """

    kind: CauseKind
    detail: str
    exception: str = ""  # the name of one of Python's own exceptions
    origin: str = ""  # the line that failed, as in bot.py:12

    @classmethod
    def of(cls, kind: CauseKind, detail: str, exception: str = "", origin: str = "") -> "Cause":
        """Make a `Cause` from text that a bot produced, cut to a safe length.

        `detail` is the error's text, and `origin` is the line that failed, as in "bot.py:12". The
        name in `exception` is kept only if it is built into Python, since a bot can choose any
        other name.
        """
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
    """Return the advice for a bot whose games share data, such as a global variable.

    `place` names that data. The text has no subject, so put the bot's name before it.
    """
    return (
        f"changes {place} while it plays, and all of its games share that. So it plays one game "
        "at a time, which gives the same results but is slower. To be quicker, keep that data on "
        "`self` in a class Bot."
    )
