"""What does `--until-settled --top K` save, and how often is it wrong?

    python benchmarks/first_places.py [--runs 100]

Seeded simulations through the real statistics and the real choice of tables. Deals are drawn from
a pool of real games, reweighted at each table to give the bots their true scores. Exits with 1 if
a figure misses its target.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from game_pools import duplicate_pool
from numpy.random import Generator
from verdicts import Figure

from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.ratings import DEFAULT_MARGIN, RatingMethod, standings
from arena.runs import settle
from arena.runs.tournament import DEFAULT_DEALS_WITH_TOP


class Settled(NamedTuple):
    games: int
    wrong: bool  # a bot in the first places stands above one that is better by over the margin
    covered: float  # the share of score ranges that hold the truth
    misranked: bool  # some rank range leaves out the true rank


class League:
    """A round robin at two seats, of bots with these true scores, which average a half."""

    def __init__(self, scores: Sequence[float], pool_deals: int = 2_400) -> None:
        self.truth = {Entrant(f"{i:02}", ""): score for i, score in enumerate(scores)}
        pairs = combinations(self.truth, 2)
        self.tables = [Table(id, lineup, b"") for id, lineup in enumerate(pairs)]
        even, scale = duplicate_pool(("chance", "chance"), pool_deals), 1 - 1 / len(scores)
        self.pools = [
            even.with_edge(scale * (self.truth[table.lineup[0]] - self.truth[table.lineup[1]]))
            for table in self.tables
        ]

    def settle(
        self, top: int, rng: Generator, *, evenly: bool = False, margin: float = DEFAULT_MARGIN
    ) -> Settled:
        """With `evenly` all tables go deeper together, until the same places are settled."""
        evidence = {table.lineup: Tally.empty(2) for table in self.tables}
        depths = {table.id: 0 for table in self.tables}
        more = dict.fromkeys(depths, DEFAULT_DEALS_WITH_TOP)
        while more:
            for id, deals in more.items():
                evidence[self.tables[id].lineup].add(self.pools[id].draw(deals - depths[id], rng))
            depths |= more
            table = standings(evidence, RatingMethod(margin, top, sequential=True, steered=True))
            more = settle.deeper(self.tables, depths, table)
            if more and evenly:
                more = dict.fromkeys(depths, settle.next_look(depths[0]))
        true = np.array([self.truth[row.entrant] for row in table.rows])
        rows = list(zip(table.rows, true, strict=True))
        return Settled(
            games=2 * sum(depths.values()),
            wrong=any(true[place:].max() > true[place] + margin for place in range(top)),
            covered=np.mean([row.score_low <= score <= row.score_high for row, score in rows]),
            misranked=any(
                row.rank_best > (true >= score).sum() or row.rank_worst <= (true > score).sum()
                for row, score in rows
            ),
        )


def figures(
    name: str, league: League, top: int, most: float, runs: int, rng: Generator
) -> Iterator[Figure]:
    """`most` is the share of even play's games that it may take."""
    games, wrong, covered, misranked = np.mean([league.settle(top, rng) for _ in range(runs)], 0)
    even = np.mean([league.settle(top, rng, evenly=True).games for _ in range(1 + runs // 10)])
    yield Figure(f"{name}: mean games", games, shown_as=",.0f")
    yield Figure(f"{name}: against the {even:,.0f} of even play", games / even, most=most)
    yield Figure(f"{name}: runs that are wrong beyond the margin", wrong, most=0.065)
    yield Figure(f"{name}: runs with a wrong rank range", misranked, most=0.065)
    yield Figure(f"{name}: score ranges that hold the truth", covered, least=0.935)


def one_just_ahead(bots: int, margin: float = DEFAULT_MARGIN) -> League:
    """The hardest field: any other winner is wrong, and by as little as can be."""
    lead = 1.05 * margin
    return League([0.5 - lead / bots + lead * (bot == bots - 1) for bot in range(bots)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    missed = False
    for case in (
        ("60 bots from 0.35 to 0.65, top 3", League(np.linspace(0.35, 0.65, 60)), 3, 1 / 3),
        ("one of 8 just ahead, top 1", one_just_ahead(8), 1, np.inf),  # every table matters
    ):
        for figure in figures(*case, options.runs, np.random.default_rng(options.seed)):
            print(figure, flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
