"""CMA-ES, set up for scores that are mostly noise. It plays no games."""

import math
import warnings
from collections.abc import Sequence
from typing import Final

import numpy as np

from arena.records import seeds

with warnings.catch_warnings(action="ignore"):  # about SciPy, which CMA itself does not need
    from cmaes import CMA

Point = list[float]

_FIRST_SPREAD: Final = 0.3  # of each range
_OVERHANG: Final = 0.1  # past the ends of a range, so that the ends themselves get tried
_AVERAGED: Final = 0.25  # the share of the rounds that `best` rests on


class Optimiser:
    """Proposes sets of values for a bot's parameters, and learns from the scores that they get.

    Its proposals depend only on the seed and on the scores so far, so a search can be resumed.
    """

    def __init__(self, start: Point, seed: str) -> None:
        self._seed = seed
        self._means = [np.array(start)]
        self._cma = CMA(
            np.array(start),
            _FIRST_SPREAD,
            bounds=np.array([[-_OVERHANG, 1 + _OVERHANG]] * len(start)),
            # Half as many again as usual: a round's average then cancels more luck.
            population_size=6 + int(4.5 * math.log(len(start) + 1)),
        )

    @property
    def rounds(self) -> int:
        return len(self._means) - 1

    @property
    def population(self) -> int:
        """How many sets of parameter values are tried in each round of the search."""
        return int(self._cma.population_size)

    def ask(self) -> list[Point]:
        digest = seeds.stream(self._seed, "tune", [f"candidates {self.rounds}"])
        self._cma.reseed_rng(int.from_bytes(digest[:4]))
        # Rounded, so that the last bits of a host's linear algebra change nothing.
        return [self._cma.ask().round(6).tolist() for _ in range(self.population)]

    def tell(self, points: Sequence[Point], scores: Sequence[float]) -> None:
        self._cma.tell([(np.array(p), -score) for p, score in zip(points, scores, strict=True)])
        self._means.append(self._cma.mean.copy())

    @property
    def best(self) -> Point:
        """The best parameter values so far, as a point: the search's mean over its last rounds.

        The candidate with the top score is not used, because its lead is mostly luck.
        """
        latest = self._means[-max(1, math.ceil(self.rounds * _AVERAGED)) :]
        return list(np.mean(latest, axis=0).round(6).tolist())
