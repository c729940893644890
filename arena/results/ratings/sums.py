"""Tallies as arrays, in an order that does not depend on the order of the evidence."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.records.bots import Entrant, Lineup
from arena.records.tally import POINT, Tally

Tallies = Mapping[Lineup, Tally]
"""Every table's tally, all of one rule set and table size."""

Floats = NDArray[np.float64]


class Sums:
    """Arrays run over tables, then places in the lineup. Bots are numbered as in `entrants`."""

    def __init__(self, evidence: Tallies) -> None:
        """Every tally holds at least one deal, and there is at least one tally."""
        self.entrants = sorted({entrant for lineup in evidence for entrant in lineup})
        number = {entrant: i for i, entrant in enumerate(self.entrants)}
        tables = sorted(
            (
                ([number[entrant] for entrant in lineup], tally)
                for lineup, tally in evidence.items()
            ),
            key=lambda table: table[0],
        )
        self._tallies = [tally for _, tally in tables]
        self.seated = np.array([bots for bots, _ in tables])
        self.bots, self.players = len(self.entrants), len(tables[0][0])
        self.deals = self.column("deals")
        self.scores = self.column("points") / (self.deals[:, None] * POINT * self.players)

    def column(self, field: str) -> Floats:
        return np.array([getattr(tally, field) for tally in self._tallies], dtype=np.float64)

    @cached_property
    def covariances(self) -> Floats:
        """Of each table's `scores`, from the scatter of its deals."""
        deals = self.deals[:, None, None]
        squares = self.column("products") / (deals * (POINT * self.players) ** 2)
        # A single deal has no scatter. Its distance from an even split errs on the safe side.
        lone = self.scores - 1 / self.players
        scatter = squares - self.scores[:, :, None] * self.scores[:, None, :]
        return np.where(
            deals > 1, scatter / np.maximum(deals - 1, 1), lone[:, :, None] * lone[:, None, :]
        )

    def by_bot(self, values: Any) -> Floats:
        """Add up what broadcasts to [table][place]."""
        weights = np.broadcast_to(values, self.seated.shape).ravel()
        return np.bincount(self.seated.ravel(), weights, self.bots).astype(np.float64)

    def by_pair(self, values: Any) -> Floats:
        """Add up what broadcasts to [table][place][place]."""
        cells = self.seated[:, :, None] * self.bots + self.seated[:, None, :]
        weights = np.broadcast_to(values, cells.shape).ravel()
        totals = np.bincount(cells.ravel(), weights, self.bots**2).astype(np.float64)
        return totals.reshape(self.bots, self.bots)

    def at_tables(self, pairs: Floats) -> Floats:
        """Pick [table][place][place] out of [bot][bot]."""
        picked: Floats = pairs[self.seated[:, :, None], self.seated[:, None, :]]
        return picked


def played(evidence: Tallies) -> Tallies:
    return {lineup: tally for lineup, tally in evidence.items() if tally.deals}


def groups(evidence: Tallies) -> list[Sums]:
    """The bots that have met, directly or through others, group by group, largest first."""
    evidence = played(evidence)
    group_of: dict[Entrant, list[Entrant]] = {}
    for lineup in evidence:
        ours = group_of.setdefault(lineup[0], [lineup[0]])
        for entrant in lineup[1:]:
            theirs = group_of.setdefault(entrant, [entrant])
            if theirs is not ours:
                theirs, ours = sorted((theirs, ours), key=len)
                ours += theirs
                group_of.update(dict.fromkeys(theirs, ours))
    parts: dict[Entrant, dict[Lineup, Tally]] = {}
    for lineup, tally in evidence.items():
        parts.setdefault(group_of[lineup[0]][0], {})[lineup] = tally
    return sorted(map(Sums, parts.values()), key=lambda sums: (-sums.bots, sums.entrants))
