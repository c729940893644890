"""Converts the tallies of tables to NumPy arrays, sorted so that input order has no effect."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.records.bots import Entrant, Lineup
from arena.records.tally import POINT, Tally

Tallies = Mapping[Lineup, Tally]
"""The result totals of each table. All tables have the same rules and number of players."""

Floats = NDArray[np.float64]


class Sums:
    """The game results of several tables (combinations of bots), as NumPy arrays.

    The arrays are indexed by table, then by place in the lineup. A bot's number is its index in
    `entrants`.
    """

    def __init__(self, evidence: Tallies) -> None:
        """Build the arrays from `evidence`, the summed game results of each combination of bots.

        There must be at least one combination, and each must have played a deal.
        """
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
        """Return an array of the attribute `field` of each table's `Tally` (summed results)."""
        return np.array([getattr(tally, field) for tally in self._tallies], dtype=np.float64)

    @cached_property
    def covariances(self) -> Floats:
        """For each table, the covariance of its bots' mean scores, estimated from its deals."""
        deals = self.deals[:, None, None]
        squares = self.column("products") / (deals * (POINT * self.players) ** 2)
        # A single deal has no variance, so use its distance from an even split as a cautious guess.
        lone = self.scores - 1 / self.players
        scatter = squares - self.scores[:, :, None] * self.scores[:, None, :]
        return np.where(
            deals > 1, scatter / np.maximum(deals - 1, 1), lone[:, :, None] * lone[:, None, :]
        )

    def by_bot(self, values: Any) -> Floats:
        """Add up `values`, which has a number for each bot at each table, into a total per bot."""
        weights = np.broadcast_to(values, self.seated.shape).ravel()
        return np.bincount(self.seated.ravel(), weights, self.bots).astype(np.float64)

    def by_pair(self, values: Any) -> Floats:
        """Add up `values`, indexed [table][bot at table][bot at table], for each pair of bots."""
        cells = self.seated[:, :, None] * self.bots + self.seated[:, None, :]
        weights = np.broadcast_to(values, cells.shape).ravel()
        totals = np.bincount(cells.ravel(), weights, self.bots**2).astype(np.float64)
        return totals.reshape(self.bots, self.bots)

    def at_tables(self, pairs: Floats) -> Floats:
        """Return for each table the rows and columns of `pairs` that belong to that table's bots.

        `pairs` has a number for every two bots, and is indexed [bot][bot].
        """
        picked: Floats = pairs[self.seated[:, :, None], self.seated[:, None, :]]
        return picked


def played(evidence: Tallies) -> Tallies:
    """Return `evidence`, the results by combination of bots, without those that played no deal."""
    return {lineup: tally for lineup, tally in evidence.items() if tally.deals}


def groups(evidence: Tallies) -> list[Sums]:
    """Split the game results in `evidence` by groups of connected bots, the largest group first.

    Two bots are in the same group if they have met, directly or through other bots.
    """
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
