"""The arithmetic behind range bars and the heat map."""

import math
from bisect import bisect
from collections.abc import Iterable
from typing import Final

from arena.results.ratings import Matchup

_STEPS: Final = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25)
_MOST_STEPS: Final = 6
_SHADES: Final = (0.02, 0.06, 0.12, 0.2)  # distances from an even split at which the shade deepens


class Axis:
    """A scale of scores with round ticks. It holds every value, and the fair share."""

    def __init__(self, values: Iterable[float], fair: float) -> None:
        self.fair = fair
        held = [fair, *values]
        padding = max((max(held) - min(held)) / 20, _STEPS[0])
        self._low, self._high = max(min(held) - padding, 0), min(max(held) + padding, 1)
        step = next(step for step in _STEPS if self._high - self._low <= _MOST_STEPS * step)
        first, last = math.ceil(self._low / step), math.floor(self._high / step)
        self.ticks = [round(number * step, 3) for number in range(first, last + 1)]

    def at(self, score: float) -> str:
        return f"{(score - self._low) / (self._high - self._low):.2%}"


def sign(matchup: Matchup, *, alone: bool = False) -> str:
    """What the shade says, for those who cannot see it. `alone`: with no figure beside it."""
    undecided = {"up1": "+", "down1": "\N{MINUS SIGN}"}.get(shade(matchup), "·") if alone else "≈"
    return {"ahead": "▲", "behind": "▼"}.get(matchup.verdict, undecided)


def shade(matchup: Matchup) -> str:
    """A CSS class. A gap that luck could explain stays pale, however wide it is."""
    depth = bisect(_SHADES, abs(matchup.score - 0.5))
    if matchup.verdict == "open":
        depth = min(depth, 1)
    return f"{'up' if matchup.score > 0.5 else 'down'}{depth}" if depth else "even"


def percent(share: float) -> str:
    return f"{share:.1%}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return (
                f"{seconds / size:,.0f} {unit}"
                if seconds >= 100
                else f"{seconds / size:.3g} {unit}"
            )
    return f"{seconds * 1e6:.0f} µs"
