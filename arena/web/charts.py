"""The arithmetic behind range bars, line charts and the heat map."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Final, NamedTuple, Protocol

from msgspec import Struct

from arena.results.ratings import Matchup, Row

_STEPS: Final = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25)
_RANK_STEPS: Final = (1, 2, 5, 10, 20, 50, 100, 200)
_MOST_STEPS: Final = 6
_NEARLY_ALL: Final = 0.9  # a bot scores more than this only if its opponents make errors
_SHADES: Final = (0.02, 0.06, 0.12, 0.2)  # distances from an even split at which the shade deepens

Span = tuple[float, float]


class Ranged(Protocol):
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


class _Point(NamedTuple):
    value: float
    low: float
    high: float


class Axis:
    """A chart's axis, which maps values from `start` to `end` onto positions from 0 to 100.

    `ticks` has the label for each tick mark.
    """

    def __init__(self, start: float, end: float, ticks: dict[float, str]) -> None:
        self.start, self.end, self.ticks = start, end, ticks

    def at(self, value: float) -> float:
        """Return the position of `value` on the axis, clamped to the range from 0 to 100."""
        return round(100 * min(max((value - self.start) / (self.end - self.start), 0), 1), 2)


class ScoreAxis(Axis):
    """An axis that covers the given score ranges and `fair`, the score of an average bot.

    Far outliers are left off, such as the score of a bot that always crashes, because they would
    squeeze all other ranges together.
    """

    def __init__(self, ranged: Iterable[Ranged], fair: float) -> None:
        self.fair = fair
        ranges = [(one.low, one.high) for one in ranged]
        held = [fair, *(end for span in _without_outliers(ranges, fair) for end in span)]
        padding = max((max(held) - min(held)) / 20, _STEPS[0])
        low, high = max(min(held) - padding, 0), min(max(held) + padding, 1)
        step = next(step for step in _STEPS if high - low <= _MOST_STEPS * step)
        numbers = range(math.ceil(low / step), math.floor(high / step) + 1)
        super().__init__(low, high, {n * step: f"{round(n * step * 100, 1):g}%" for n in numbers})


def _without_outliers(ranges: list[Span], fair: float) -> list[Span]:
    usual = [(low, high) for low, high in ranges if high >= fair / 2 and low <= _NEARLY_ALL]
    if len(usual) < max(2, len(ranges) / 2):
        return ranges
    start, end = min(fair, *(low for low, _ in usual)), max(fair, *(high for _, high in usual))
    reach = (end - start) / 2
    return [(low, high) for low, high in ranges if high >= start - reach and low <= end + reach]


def _rank_axis(worst: int) -> Axis:
    step = next((step for step in _RANK_STEPS if worst <= _MOST_STEPS * step), worst)
    padding = max(worst / 25, 0.3)
    ranks = (1, *range(step, worst + 1, step))
    return Axis(worst + padding, 1 - padding, {rank: str(rank) for rank in ranks})


class Curve(Struct, frozen=True):
    """One bot's line in a chart, as SVG paths in a square of 100 by 100."""

    line: str
    dots: str
    ranges: str


class LineChart:
    """A chart of ranks or scores over time. Each of the `runs` gets a column of equal width."""

    def __init__(self, rows: Iterable[Row | None], runs: int, fair: float | None = None) -> None:
        """Set up a chart with `runs` columns, and an axis that fits the bots' ratings in `rows`.

        The chart shows scores if `fair`, the score of an average bot, is given. Otherwise it shows
        ranks.
        """
        self.fair, self._column = fair, 100 / runs
        points = [self._point(row) for row in rows if row]
        worst = max((int(point.high) for point in points), default=1)
        self.axis = _rank_axis(worst) if fair is None else ScoreAxis(points, fair)
        self.leaves_out = not all(map(self._fits, points))

    def down(self, value: float) -> float:
        """Return how far a value lies below the top of the chart, from 0 to 100."""
        return round(100 - self.axis.at(value), 1)

    def curve(self, rows: Sequence[Row | None], shift: float = 0) -> Curve:
        """Return one bot's line in the chart, from `rows`, its rating in each charted run.

        A missing rating or an outlier leaves a gap. `shift` moves the line sideways, so that the
        error bars of different bots do not overlap.
        """
        line = dots = ranges = ""
        points = [p if row and self._fits(p := self._point(row)) else None for row in rows]
        for number, point in enumerate(points):
            if point:
                x = round((number + 0.5) * self._column + shift * min(self._column / 10, 1.5), 1)
                y, low, high = map(self.down, point)
                line += f"{'L' if number and points[number - 1] else 'M'}{x} {y}"
                dots += f"M{x} {y}h0"
                ranges += f"M{x} {low}V{high}"
        return Curve(line, dots, ranges)

    def _fits(self, point: _Point) -> bool:
        return self.fair is None or self.axis.start <= point.value <= self.axis.end

    def _point(self, row: Row) -> _Point:
        if self.fair is None:
            return _Point(row.rank, row.rank_best, row.rank_worst)
        return _Point(row.score, row.score_low, row.score_high)


def sign(matchup: Matchup) -> str:
    """Return a symbol for whether a bot is ahead of its opponent, behind, or too close to call.

    The symbol is for readers who cannot see the colours of the head-to-head table.
    """
    return {"ahead": "▲", "behind": "▼", "open": "≈"}[matchup.verdict]


def shade(matchup: Matchup) -> str:
    """Return the CSS class that colours one bot's score against another in the head-to-head table.

    A difference that luck could explain gets a pale colour, however large it is.
    """
    depth = bisect(_SHADES, abs(matchup.score - 0.5))
    if matchup.verdict == "open":
        depth = min(depth, 1)
    return f"{'up' if matchup.score > 0.5 else 'down'}{depth}" if depth else "even"


def percent(share: float) -> str:
    """Format a score as a percentage, with the same three digits that the terminal prints.

    The score is rounded first, because multiplying first would round some halves the other way.
    """
    return f"{Decimal(f'{share:.3f}'):.1%}"


def duration(seconds: float) -> str:
    """Format a short time in seconds, milliseconds or microseconds."""
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return (
                f"{seconds / size:,.0f} {unit}"
                if seconds >= 100
                else f"{seconds / size:.3g} {unit}"
            )
    return f"{seconds * 1e6:.0f} µs"
