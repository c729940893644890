"""What a bot may use, and what it has used."""

from typing import Final

from msgspec import Struct, structs

OUTPUT_PER_GAME: Final = 8192
"""Characters of a bot's printed output that are kept with one game."""
OUTPUT_BYTES: Final = 4 * (OUTPUT_PER_GAME + 1)
"""In UTF-8, enough to show that there were more."""


class Limits(Struct, frozen=True, kw_only=True):
    """What one bot may use, in seconds and megabytes."""

    move_time: float = 1.0
    start_time: float = 20.0
    memory: int = 1024
    game_time: float | None = None  # the time bank: a seat's thinking time for a whole game
    build_time: float = 120.0

    def same_games(self, other: "Limits") -> bool:
        """Whether a deal may be played under either."""
        return structs.replace(self, build_time=other.build_time) == other

    def as_flags(self) -> list[str]:
        """The options that set them."""
        limits = structs.asdict(self).items()
        return [f"--{name.replace('_', '-')} {value:.10g}" for name, value in limits if value]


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
