"""The conditions of play that every kind of run has, and their limits."""

from pathlib import Path
from typing import Final, get_args

from msgspec import Struct

from arena.errors import ArenaError
from arena.game.rules import CLASSIC, Rules
from arena.records.limits import Limits
from arena.records.options import check_options
from arena.sandbox.layers import Mode

DEFAULT_BOTS: Final = Path("bots")
DEFAULT_DB: Final = Path("results/arena.db")

MAX_DEALS: Final = 100_000_000
MAX_GAMES: Final = 1_000_000_000
MAX_BOTS: Final = 1000
MAX_WORKERS: Final = 256
TIME_RANGE: Final = (0.01, 3600.0)  # seconds
MEMORY_RANGE: Final = (64, 1 << 20)  # megabytes

BROKEN_SHARE: Final = 0.5
"""`compare` and `grade` call a bot broken if it faults in this share of its games.

Of two bots that always fault, each does so in half: the other's fault ends the game first.
"""
FEWEST_TO_CALL_BROKEN: Final = 10  # faults, where that ends the command


class Conditions(Struct, frozen=True, kw_only=True):
    bots: Path = DEFAULT_BOTS
    db: Path = DEFAULT_DB
    rules: Rules = CLASSIC
    players: int = 2
    limits: Limits = Limits()
    sandbox: Mode = "auto"
    workers: int | None = None  # None: one for each usable core
    cluster: str | None = None
    max_time: float | None = None  # seconds

    def check(self) -> None:
        self.rules.check_table(self.players)
        check_options(self.limits)
        if self.workers is not None:
            within("--workers", self.workers, 1, MAX_WORKERS)
        if self.max_time is not None and not self.max_time > 0:
            raise ArenaError(f"--max-time must be more than 0, not {self.max_time}.")
        if self.sandbox not in get_args(Mode):
            raise ArenaError(f"--sandbox must be auto, strict or off, not {self.sandbox!r}.")


def within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ArenaError(f"{option} must be from {least:,} to {most:,}, not {value:,}.")


def check_text(option: str, text: str | None) -> None:
    if text is None:
        return
    unseen = [f" Retype it without U+{ord(c):04X}." for c in text[:200] if not c.isprintable()]
    if unseen or not 0 < len(text) <= 200:
        raise ArenaError(f"{option} must be 1 to 200 printable characters.{''.join(unseen[:1])}")


def check_label(label: str | None) -> None:
    check_text("--label", label)
    if label is not None and label.isdigit():
        raise ArenaError(f"The label {label} would read as a run's id. Add a letter: week{label}.")
