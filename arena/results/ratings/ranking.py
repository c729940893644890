"""Builds the rating table: ranks the bots by TrueSkill, and works out how certain each rank is."""

import math
from collections.abc import Iterator, Set
from itertools import compress, pairwise
from typing import Final

import numpy as np
from msgspec import Struct, structs

from arena.records.bots import Entrant
from arena.results.ratings import skill
from arena.results.ratings.notes import note_on_provisional, note_on_top, notes
from arena.results.ratings.ranges import (
    DEFAULT_MARGIN,
    z_all_pairs,
    z_fixed,
    z_sequential,
)
from arena.results.ratings.rows import CloseCall, OpenPair, Row, Standings
from arena.results.ratings.scores import Scores
from arena.results.ratings.sums import Sums, Tallies, groups

_DIGITS: Final = 6  # decimals of mu and sigma, so that bots with the same results tie exactly
_MOST_DEALS: Final = 1e9  # a larger estimate of the deals still needed is not shown


class RatingMethod(Struct, frozen=True):
    """The statistical settings for ranking bots, such as the score gap that counts as equal."""

    margin: float = DEFAULT_MARGIN  # scores this close count as equal
    top: int | None = None  # only this many first places have to be settled
    sequential: bool = False  # wider intervals, which stay valid however often they are checked
    steered: bool = False  # close tables got extra deals, which must not give them more weight


def standings(
    evidence: Tallies,
    method: RatingMethod = RatingMethod(),  # noqa: B008
    provisional: Set[Entrant] = frozenset(),
) -> Standings:
    """Rate and rank every bot that has played a deal in `evidence`, the results by table.

    The `provisional` bots, which have played too few deals, are listed last. The other bots are
    ranked without those bots' games.
    """
    everyone = _ranked(evidence, method)
    if not provisional:
        return everyone
    table = _ranked({k: v for k, v in evidence.items() if provisional.isdisjoint(k)}, method)
    ranked = {row.entrant for row in table.rows}
    unranked = [row for row in everyone.rows if row.entrant not in ranked]
    rows = [
        structs.replace(
            row, rank=rank, rank_best=1, rank_worst=len(everyone.rows), provisional=True
        )
        for rank, row in enumerate(unranked, len(ranked) + 1)
    ]
    return structs.replace(
        table,
        rows=table.rows + rows,
        notes=table.notes + [note_on_provisional(rows)] * bool(rows),
        complete=False,
    )


def _ranked(evidence: Tallies, method: RatingMethod) -> Standings:
    """Rank all bots in `evidence`, the game results by lineup, and return the rating table."""
    margin, top = method.margin, method.top
    parts = groups(evidence)
    field = sum(sums.bots for sums in parts)
    rows: list[Row] = []
    calls: list[CloseCall] = []
    open_pairs: list[OpenPair] = []
    beaten_by: dict[Entrant, frozenset[Entrant]] = {}
    for number, sums in enumerate(parts, 1):
        group = _Group(sums, field, method.sequential, method.steered)
        for index, (upper, lower) in enumerate(pairwise(group.order), len(rows)):
            if call := group.close_call(index, upper, lower, margin):
                calls.append(call)
        open_pairs += group.open_pairs(margin, top)
        rows += group.rows(number)
        for bot, column in zip(sums.entrants, group.ahead.T.tolist(), strict=True):
            beaten_by[bot] = frozenset(compress(sums.entrants, column))
    played = sum(len(sums.deals) for sums in parts)
    possible = sum(math.comb(sums.bots, sums.players) for sums in parts)
    said = notes(rows, [c for c in calls if not top or c.index < top], margin, played, possible)
    if top and len(rows) > top + 1:
        said.append(note_on_top(top, settled=not open_pairs))
    return Standings(rows, said, calls, open_pairs, beaten_by, sampled=played < possible)


class _Group:
    """Rates a group of bots that are connected by games, directly or through common opponents.

    `field` is the number of bots in all groups together.
    """

    def __init__(self, sums: Sums, field: int, sequential: bool, steered: bool) -> None:
        self.sums, self.field = sums, field
        self.scores = scores = Scores(sums)
        if sequential:
            # All bots share one z value, so take the largest that any bot's number of deals needs.
            depths = scores.deals_range if steered else [scores.deals_per_bot]
            self.z_score = max(map(z_sequential, depths))
            z_rank = max(z_sequential(deals, claims=math.comb(field, 2)) for deals in depths)
        else:
            self.z_score, z_rank = z_fixed(), z_all_pairs(field)
        self.doubts = scores.doubts(z_rank)
        self.leads = scores.expected[:, None] - scores.expected
        # [i][j]: i is clearly better than j.
        self.ahead = self.leads > np.sqrt(self.doubts.sum(axis=0))
        weight = scores.deals_per_table / sums.deals[:, None, None] if steered else 1
        mu, sigma = skill.fit(*(sums.by_pair(weight * sums.column(c)) for c in ("beat", "drew")))
        self.mu, self.sigma = mu.round(_DIGITS).tolist(), sigma.round(_DIGITS).tolist()
        self.order = sorted(range(sums.bots), key=self._rating, reverse=True)

    def open_pairs(self, margin: float, top: int | None) -> Iterator[OpenPair]:
        """Yield the pairs of bots whose order is still uncertain.

        Only neighbours in the ranking are checked. With `top`, each bot in the first `top` places
        is checked against every bot below it instead. A pair whose scores certainly differ by at
        most `margin` is equal, and is not yielded.
        """
        reach = np.abs(self.leads) + np.sqrt(self.doubts.sum(axis=0))
        is_open = ~(self.ahead | self.ahead.T) & (reach > margin)
        for place, upper in enumerate(self.order[:top], 1):
            for lower in self.order[place : None if top else place + 1]:
                if is_open[upper, lower]:
                    bots = self.sums.entrants[upper], self.sums.entrants[lower]
                    yield OpenPair(bots, self.scores.luck_matters(upper, lower))

    def _rating(self, bot: int) -> float:
        return round(float(self.mu[bot] - 3 * self.sigma[bot]), _DIGITS)

    def rows(self, group: int) -> Iterator[Row]:
        sums = self.sums
        best, worst = 1 + self.ahead.sum(axis=0), self.field - self.ahead.sum(axis=1)
        ranges = self.scores.ranges(self.z_score)
        games = sums.by_bot(sums.deals[:, None] * sums.players)
        wins, ties, faults = (sums.by_bot(sums.column(name)) for name in ("wins", "ties", "faults"))
        for rank, bot in enumerate(self.order, 1):
            yield Row(
                rank=rank,
                rank_best=min(rank, int(best[bot])),
                rank_worst=max(rank, int(worst[bot])),
                bot=sums.entrants[bot].name,
                version=sums.entrants[bot].version,
                rating=self._rating(bot),
                mu=self.mu[bot],
                sigma=self.sigma[bot],
                score=float(self.scores.observed[bot]),
                score_low=ranges[bot][0],
                score_high=ranges[bot][1],
                games=int(games[bot]),
                wins=int(wins[bot]),
                ties=int(ties[bot]),
                faults=int(faults[bot]),
                group=group,
            )

    def close_call(self, index: int, upper: int, lower: int, margin: float) -> CloseCall | None:
        """Return a `CloseCall` for two neighbours, or None if one of them is clearly better.

        `upper` and `lower` are the two bots' numbers in the group, and `index` is the row of
        `upper` in the rating table. Scores within `margin` of each other count as equal.
        """
        if self.ahead[upper, lower] or self.ahead[lower, upper]:
            return None
        gap = abs(float(self.leads[upper, lower]))
        luck, unseen, schedule = self.doubts[:, upper, lower].tolist()
        if gap + math.sqrt(luck + unseen + schedule) <= margin:
            return CloseCall(index, equal=True, more_deals=0)
        # If the gap stays the same, the interval must shrink until it excludes 0 or fits the
        # margin.
        room = max(gap, margin - gap) ** 2 - schedule
        growth = (luck + math.sqrt(luck**2 + 4 * room * unseen)) / (2 * room) if room > 0 else None
        if growth is None or (more := self.scores.deals_per_table * (growth - 1)) > _MOST_DEALS:
            return CloseCall(index, equal=False, more_deals=None)
        return CloseCall(index, equal=False, more_deals=_roughly(more))


def _roughly(deals: float) -> int:
    """Round a number of deals up to two significant digits, and to a multiple of ten."""
    unit: int = 10 ** max(1, len(str(int(deals))) - 2)
    return max(1, math.ceil(deals / unit)) * unit
