"""What a bot may use, and what it has used."""

from typing import Final

from msgspec import Struct

OUTPUT_PER_GAME: Final = 8192
"""Characters of a bot's printed output that are kept with one game."""


class Limits(Struct, frozen=True):
    """What one bot may use, in seconds and megabytes."""

    move_time: float = 1.0
    start_time: float = 20.0
    memory: int = 1024
    game_time: float | None = None  # the time bank: a seat's thinking time for a whole game
    build_time: float = 120.0


class TimeUsed(Struct):
    """One bot's thinking time, in seconds."""

    decisions: int = 0
    seconds: float = 0.0
    slowest: float = 0.0

    def add(self, other: "TimeUsed") -> None:
        self.decisions += other.decisions
        self.seconds += other.seconds
        self.slowest = max(self.slowest, other.slowest)

    @property
    def mean(self) -> float:
        return self.seconds / self.decisions if self.decisions else 0.0
