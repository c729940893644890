"""The rating table: the order by TrueSkill, and the ranges that say how far to trust it."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Final

import numpy as np

from arena.results.ratings import skill
from arena.results.ratings.notes import note_on_top, notes
from arena.results.ratings.ranges import (
    DEFAULT_MARGIN,
    check_margin,
    z_all_pairs,
    z_fixed,
    z_sequential,
)
from arena.results.ratings.rows import CloseCall, OpenPair, Row, Standings
from arena.results.ratings.scores import Scores
from arena.results.ratings.sums import Sums, Tallies, groups

_DIGITS: Final = 6  # of mu and sigma, so that bots with the same results tie exactly
_MOST_DEALS: Final = 1e9  # nobody is helped by an estimate past this


def standings(
    evidence: Tallies,
    *,
    margin: float = DEFAULT_MARGIN,
    sequential: bool = False,
    top: int | None = None,
    steered: bool = False,
) -> Standings:
    """Rate every bot that has played a deal.

    With `sequential` the ranges are wider, and hold however often they are looked at. With `top`
    only so many first places need be settled. `steered` says that tables were played deeper for
    what their games showed, so that the deep ones must not weigh more.
    """
    check_margin(margin)
    parts = groups(evidence)
    field = sum(sums.bots for sums in parts)
    rows: list[Row] = []
    calls: list[CloseCall] = []
    open_pairs: list[OpenPair] = []
    for number, sums in enumerate(parts, 1):
        group = _Group(sums, field, sequential, steered)
        for index, (upper, lower) in enumerate(pairwise(group.order), len(rows)):
            if call := group.close_call(index, upper, lower, margin):
                calls.append(call)
        open_pairs += group.open_pairs(margin, top)
        rows += group.rows(number)
    played = sum(len(sums.deals) for sums in parts)
    possible = sum(math.comb(sums.bots, sums.players) for sums in parts)
    said = notes(rows, [c for c in calls if not top or c.index < top], margin, played, possible)
    if top and len(rows) > top + 1:
        said.append(note_on_top(top, settled=not open_pairs))
    return Standings(rows, said, calls, open_pairs, sampled=played < possible)


class _Group:
    """Bots that have met, directly or through others, among `field` bots in all."""

    def __init__(self, sums: Sums, field: int, sequential: bool, steered: bool) -> None:
        self.sums, self.field = sums, field
        self.scores = scores = Scores(sums)
        if sequential:
            # One critical value serves all bots, so it is that of the least favourable depth.
            depths = scores.deals_range if steered else [scores.deals_per_bot]
            self.z_score = max(map(z_sequential, depths))
            z_rank = max(z_sequential(deals, claims=math.comb(field, 2)) for deals in depths)
        else:
            self.z_score, z_rank = z_fixed(), z_all_pairs(field)
        self.doubts = scores.doubts(z_rank)
        self.leads = scores.expected[:, None] - scores.expected
        self.ahead = self.leads > np.sqrt(self.doubts.sum(axis=0))  # [i] of [j], beyond doubt
        weight = scores.deals_per_table / sums.deals[:, None, None] if steered else 1
        mu, sigma = skill.fit(*(sums.by_pair(weight * sums.column(c)) for c in ("beat", "drew")))
        self.mu, self.sigma = mu.round(_DIGITS).tolist(), sigma.round(_DIGITS).tolist()
        self.order = sorted(range(sums.bots), key=self._rating, reverse=True)

    def open_pairs(self, margin: float, top: int | None) -> Iterator[OpenPair]:
        """Of neighbours; or with `top`, of each bot in those places and any below it."""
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
        if self.ahead[upper, lower] or self.ahead[lower, upper]:
            return None
        gap = abs(float(self.leads[upper, lower]))
        luck, unseen, schedule = self.doubts[:, upper, lower].tolist()
        if gap + math.sqrt(luck + unseen + schedule) <= margin:
            return CloseCall(index, equal=True, more_deals=0)
        # If the gap stays as it is, the range must shrink until it excludes 0 or fits the margin.
        room = max(gap, margin - gap) ** 2 - schedule
        growth = (luck + math.sqrt(luck**2 + 4 * room * unseen)) / (2 * room) if room > 0 else None
        if growth is None or (more := self.scores.deals_per_table * (growth - 1)) > _MOST_DEALS:
            return CloseCall(index, equal=False, more_deals=None)
        return CloseCall(index, equal=False, more_deals=_roughly(more))


def _roughly(deals: float) -> int:
    """Rounded up to two figures, and to tens."""
    unit: int = 10 ** max(1, len(str(int(deals))) - 2)
    return max(1, math.ceil(deals / unit)) * unit
