"""The rating table: the order by TrueSkill, and the ranges that say how far to trust it."""

import math
from itertools import pairwise
from typing import Final

import numpy as np

from arena.ratings import skill
from arena.ratings.notes import notes
from arena.ratings.ranges import DEFAULT_MARGIN, check_margin, z_all_pairs, z_fixed, z_sequential
from arena.ratings.rows import CloseCall, Row, Standings
from arena.ratings.scores import Scores
from arena.ratings.sums import Evidence, Floats, Sums, groups

_DIGITS: Final = 6  # of mu and sigma, so that bots with the same results tie exactly
_SPENT: Final = 0.05  # luck's share of a squared half-width below which deals no longer narrow it
_MOST_DEALS: Final = 1e9


def standings(
    evidence: Evidence, *, margin: float = DEFAULT_MARGIN, sequential: bool = False
) -> Standings:
    """Rate every bot that has played a deal.

    With `sequential` the ranges are wider, and hold however often they are looked at.
    """
    check_margin(margin)
    parts = groups(evidence)
    field = sum(sums.bots for sums in parts)
    rows: list[Row] = []
    calls: list[CloseCall] = []
    tables_played = tables_possible = 0
    for group, sums in enumerate(parts, 1):
        scores = Scores(sums)
        if sequential:
            z_score = z_sequential(scores.deals_per_bot)
            z_rank = z_sequential(scores.deals_per_bot, math.comb(field, 2))
        else:
            z_score, z_rank = z_fixed(), z_all_pairs(field)
        doubts = scores.doubts(z_rank)
        leads = scores.expected[:, None] - scores.expected
        ahead = leads > np.sqrt(doubts.sum(axis=0))
        mu, sigma = skill.fit(sums.by_pair(sums.column("beat")), sums.by_pair(sums.column("drew")))
        mu, sigma = mu.round(_DIGITS), sigma.round(_DIGITS)
        order = np.argsort(3 * sigma - mu, kind="stable").tolist()

        for i, (upper, lower) in enumerate(pairwise(order), len(rows)):
            if not (ahead[upper, lower] or ahead[lower, upper]):
                gap = abs(float(leads[upper, lower]))
                calls.append(
                    _close_call(i, gap, doubts[:, upper, lower], margin, scores.deals_per_table)
                )
        best, worst = 1 + ahead.sum(axis=0), field - ahead.sum(axis=1)
        ranges, counts = scores.ranges(z_score), _counts(sums)
        for rank, bot in enumerate(order, 1):
            games, wins, ties, faults = counts[bot]
            row = Row(
                rank=rank,
                rank_best=min(rank, int(best[bot])),
                rank_worst=max(rank, int(worst[bot])),
                bot=sums.entrants[bot].name,
                version=sums.entrants[bot].version,
                rating=float(mu[bot] - 3 * sigma[bot]),
                mu=float(mu[bot]),
                sigma=float(sigma[bot]),
                score=float(scores.observed[bot]),
                score_low=ranges[bot][0],
                score_high=ranges[bot][1],
                games=games,
                wins=wins,
                ties=ties,
                faults=faults,
                group=group,
            )
            rows.append(row)
        tables_played += len(sums.deals)
        tables_possible += math.comb(sums.bots, sums.players)
    return Standings(rows, notes(rows, calls, margin, tables_played, tables_possible), calls)


def _counts(sums: Sums) -> list[list[int]]:
    """Each bot's games, wins, ties and faults."""
    columns = [sums.deals[:, None] * sums.players, *map(sums.column, ("wins", "ties", "faults"))]
    return [[*map(int, bot)] for bot in zip(*map(sums.by_bot, columns), strict=True)]


def _close_call(index: int, gap: float, doubts: Floats, margin: float, deals: float) -> CloseCall:
    luck, unseen, schedule = doubts.tolist()
    if gap + math.sqrt(luck + unseen + schedule) <= margin:
        return CloseCall(index, equal=True, more_deals=0)
    # Supposing that the gap stays as it is, the range must come to exclude 0 or to fit the margin.
    room = max(gap, margin - gap) ** 2 - schedule
    if room <= 0 and luck + unseen > _SPENT * schedule > 0:
        room = _SPENT * schedule  # luck may yet be hiding a gap, or passing for surprise
    if room > 0:
        growth = (luck + math.sqrt(luck**2 + 4 * room * unseen)) / (2 * room)
        more = deals * (growth - 1)
        if more < _MOST_DEALS:
            return CloseCall(index, equal=False, more_deals=_roughly(more))
    return CloseCall(index, equal=False, more_deals=None)


def _roughly(deals: float) -> int:
    """Rounded up to two figures, and to tens."""
    unit: int = 10 ** max(1, len(str(int(deals))) - 2)
    return max(1, math.ceil(deals / unit)) * unit
