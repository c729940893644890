"""The time and memory limits for a bot, and the record of the time that it used."""

from typing import Annotated, Final

from msgspec import Struct, structs

from arena.records.options import Option, declared_options, flag_of

OUTPUT_PER_GAME: Final = 8192
"""Characters of a bot's printed output that are kept with one game."""
OUTPUT_BYTES: Final = 4 * (OUTPUT_PER_GAME + 1)
"""The number of bytes of UTF-8 output to read to tell whether a bot printed too much."""

_SECONDS: Final = (0.01, 3600.0)


class Limits(Struct, frozen=True, kw_only=True):
    """The time and memory limits for one bot, in seconds and megabytes.

    A field that is added here becomes an option of every command, API function and contest that
    plays games. It is also stored with each run and listed on the site.
    """

    move_time: Annotated[
        float, Option("Seconds that a bot may think about one move.", "S", _SECONDS, title="A move")
    ] = 1.0
    game_time: Annotated[
        float | None,
        Option(
            "A time bank: seconds that a bot may think in one whole game.",
            "S",
            _SECONDS,
            default_text="none",
            title="Time bank for a game",
        ),
    ] = None
    increment: Annotated[
        float,
        Option(
            "Seconds added to the time bank for each move, as on a chess clock.",
            "S",
            (0, 3600.0),
            title="Added to the bank for each move",
        ),
    ] = 0.0
    start_time: Annotated[
        float, Option("Seconds that a bot may take to load.", "S", _SECONDS, title="Loading")
    ] = 20.0
    build_time: Annotated[
        float, Option("CPU seconds that a bot may take to build.", "S", _SECONDS, title="Building")
    ] = 120.0
    memory: Annotated[
        int, Option("Megabytes of memory for one bot process.", "MB", (64, 1 << 20), title="Memory")
    ] = 1024

    def same_games(self, other: "Limits") -> bool:
        """Return whether games played under these limits and under `other` are comparable.

        That is so if all limits are equal, apart from the time allowed for building a bot.
        """
        return structs.replace(self, build_time=other.build_time) == other

    def as_flags(self) -> list[str]:
        """Return the command-line options that set these limits."""
        limits = structs.asdict(self).items()
        return [f"{flag_of(name)} {value:.10g}" for name, value in limits if value]

    def listed(self) -> list[tuple[str, str]]:
        """Return a title and a value for each limit that is set, such as ("Memory", "1,024 MB")."""
        lines = []
        for name, declared in declared_options(Limits).items():
            if value := getattr(self, name):
                option = declared.option
                unit = {"S": " s", "MB": " MB"}.get(option.metavar or "", "")
                lines.append((option.title or declared.flag, f"{value:,.10g}{unit}"))
        return lines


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
