"""Maps a bot's parameters to the unit cube that the optimiser searches."""

import math
from collections.abc import Iterable, Sequence

from arena.records.params import Param, Value, Values


class Space:
    """Converts between parameter values and the optimiser's points, whose coordinates are 0 to 1.

    Each parameter has one coordinate. The exception is a choice among three or more words, which
    has one coordinate per word, because words have no order.
    """

    def __init__(self, params: Iterable[Param]) -> None:
        self.params = list(params)

    @property
    def start(self) -> list[float]:
        return [place for param in self.params for place in _places_of_default(param)]

    def values_at(self, point: Sequence[float]) -> Values:
        """Return the bot's parameter values for `point`, the optimiser's coordinates from 0 to 1.

        A coordinate below 0 or above 1 gives the value at that end of the parameter's range.
        """
        values, places = Values(), iter(point)
        for param in self.params:
            if words := _words(param):
                values[param.name] = max(words, key=lambda _: next(places))
            else:
                values[param.name] = _value_at(param, min(max(next(places), 0.0), 1.0))
        return values


def _words(param: Param) -> tuple[Value, ...]:
    choices = param.choices or ()
    return choices if len(choices) > 2 and any(isinstance(c, str) for c in choices) else ()


def _steps(param: Param) -> Sequence[Value]:
    """Return the allowed values of a bot's parameter in order, or () for a continuous range."""
    if param.choices is not None:
        return sorted(param.choices, key=lambda c: (isinstance(c, str), c))
    low, high = _ends(param)
    return range(int(low), int(high) + 1) if param.whole else ()


def _ends(param: Param) -> tuple[float, float]:
    assert param.low is not None and param.high is not None
    return param.low, param.high


def _places_of_default(param: Param) -> list[float]:
    if words := _words(param):
        return [0.55 if word == param.default else 0.45 for word in words]
    if steps := _steps(param):
        return [(steps.index(param.default) + 0.5) / len(steps)]
    low, high = _ends(param)
    return [(float(param.default) - low) / (high - low)]


def _value_at(param: Param, place: float) -> Value:
    if steps := _steps(param):
        return steps[min(int(place * len(steps)), len(steps) - 1)]
    low, high = _ends(param)
    digits = 2 - math.floor(math.log10(high - low))  # no run could tell finer steps apart
    return float(min(max(round(low + place * (high - low), digits), low), high)) + 0.0
