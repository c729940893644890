"""Finds the bots that have played too little to be ranked among the others.

A bot's score is its average over all of its tables. One table with very few deals therefore makes
the score of every bot at that table uncertain. So a bot whose tables lag far behind is listed as
provisional, and the others are ranked without it.
"""

from collections import Counter
from collections.abc import Mapping
from statistics import median_high
from typing import Final, NamedTuple

from arena.records.bots import Entrant, Lineup

ENOUGH_WHEN_STEERED: Final = 24
"""In a run that gives close tables extra deals, a table with this many deals is never behind."""
_TYPICAL_SHARE: Final = 4  # a table is behind below a quarter of the typical number of deals


class Depth(NamedTuple):
    """The number of deals that count so far at a table, and the number that were scheduled."""

    played: int
    wanted: int


def provisional_bots(depths: Mapping[Lineup, Depth], *, steered: bool) -> frozenset[Entrant]:
    """Return the bots that have played too few deals at some of their tables to be ranked yet.

    `depths` has the deals played and scheduled at each table. Bots are set aside one by one until
    no remaining table has far fewer deals than is typical. `steered` says that close tables got
    extra deals on purpose, so a fixed number of deals is then always enough.

    The result is empty if more than half of the bots would be set aside, as at the start of a run.
    """
    deepest: dict[Entrant, int] = {}
    total = Counter[Entrant]()
    for lineup, depth in depths.items():
        for bot in lineup:
            deepest[bot] = max(depth.played, deepest.get(bot, 0))
            total[bot] += depth.played
    enough = max(1, median_high(deepest.values() or [0]) // _TYPICAL_SHARE)
    if steered:
        enough = min(enough, ENOUGH_WHEN_STEERED)
    behind = [
        lineup for lineup, depth in depths.items() if depth.played < min(enough, depth.wanted)
    ]
    set_aside: set[Entrant] = set()
    while behind:
        counts = Counter(bot for lineup in behind for bot in lineup)
        worst = max(counts, key=lambda bot: (counts[bot], -total[bot], bot))
        set_aside.add(worst)
        if 2 * len(set_aside) > len(deepest):
            return frozenset()
        behind = [lineup for lineup in behind if worst not in lineup]
    ranked_games = any(d.played and set_aside.isdisjoint(lineup) for lineup, d in depths.items())
    return frozenset(set_aside if ranked_games else ())
