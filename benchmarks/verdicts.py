"""Are the verdicts honest? Seeded simulations through the real statistics code.

    python benchmarks/verdicts.py [--runs 2000] [ranks] [scores] [compare] [ratings]

Runs draw their deals from pools of real games (game_pools.py). Exits with 1 if a figure misses
its target. docs/statistics.md explains the methods and quotes the figures.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from game_pools import Pool, duplicate_pool, independent_pool
from numpy.random import Generator

from arena.records.bots import Entrant, Lineup
from arena.records.tally import Tally
from arena.results.ratings import (
    RatingMethod,
    Standings,
    comparison,
    comparison_looks,
    looks,
    standings,
)
from arena.runs import schedule

SAMPLES = ("chance", "counter", "highest", "lowest")


class Figure(NamedTuple):
    what: str
    value: float
    least: float = -math.inf
    most: float = math.inf
    shown_as: str = ".1%"

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        limits = (("at least", self.least), ("at most", self.most))
        target = ", ".join(f"{word} {x:{self.shown_as}}" for word, x in limits if math.isfinite(x))
        missed = "" if self.met else "  MISSED"
        return f"{self.what:<80} {format(self.value, self.shown_as):>8}  {target}{missed}".rstrip()


class Field:
    """Copies of sample bots at tables of one size. A copy's number is its version."""

    def __init__(self, bots: Sequence[str], players: int, pool_deals: int) -> None:
        self.entrants = sorted(Entrant(bot, f"{i:02}") for i, bot in enumerate(bots))
        self.players, self.pool_deals = players, pool_deals

    def pool(self, lineup: Sequence[Entrant]) -> Pool:
        return duplicate_pool(tuple(entrant.name for entrant in lineup), self.pool_deals)

    def true_scores(self) -> dict[Entrant, float]:
        """Each bot's score over every possible table."""
        scores = {entrant: [] for entrant in self.entrants}
        for lineup in combinations(self.entrants, self.players):
            for entrant, score in zip(lineup, self.pool(lineup).scores, strict=True):
                scores[entrant].append(score)
        return {entrant: round(np.mean(own), 12) for entrant, own in scores.items()}

    def lineups(self, limit: int | None, rng: Generator) -> list[Lineup]:
        named = {str(entrant): entrant for entrant in self.entrants}
        tables = schedule.tables(list(named), self.players, limit, str(rng.random()))
        return [tuple(named[label] for label in table) for table in tables]

    def play(self, lineups: list[Lineup], deals: int, rng: Generator) -> dict[Lineup, Tally]:
        return {lineup: self.pool(lineup).draw(deals, rng) for lineup in lineups}


def claims_an_order(table: Standings) -> bool:
    return any((row.rank_best, row.rank_worst) != (1, len(table.rows)) for row in table.rows)


def false_orders(field: Field, deals: int, runs: int, rng: Generator) -> float:
    """The share of runs among equals in which any rank range leaves out a rank."""
    lineups = field.lineups(None, rng)
    return np.mean(
        [claims_an_order(standings(field.play(lineups, deals, rng))) for _ in range(runs)]
    )


def false_orders_until_settled(
    field: Field, runs: int, rng: Generator, margin: float = 0.01
) -> tuple[float, float]:
    """The same, counting a claim at any look up to the one that settles. Also the deals played."""
    lineups, claims, lengths = field.lineups(None, rng), 0, []
    for _ in range(runs):
        evidence = {lineup: Tally.empty(field.players) for lineup in lineups}
        claimed, played = False, 0
        for deals in looks():
            for lineup, tally in field.play(lineups, deals - played, rng).items():
                evidence[lineup].add(tally)
            table, played = standings(evidence, RatingMethod(margin, sequential=True)), deals
            claimed |= claims_an_order(table)
            if table.settled:
                break
        claims += claimed
        lengths.append(played)
    return claims / runs, np.mean(lengths)


def coverage(
    field: Field, limit: int | None, deals: int, runs: int, rng: Generator
) -> tuple[float, float]:
    """The share of score ranges that hold the true score, and of runs with a wrong rank range."""
    truth = field.true_scores()
    covered, misranked = [], 0
    for _ in range(runs):
        rows = standings(field.play(field.lineups(limit, rng), deals, rng)).rows
        covered += [row.score_low <= truth[row.entrant] <= row.score_high for row in rows]
        # Equal bots could stand in any order, so a range must hold every rank that they share.
        misranked += any(
            row.rank_best > 1 + sum(score > truth[row.entrant] for score in truth.values())
            or row.rank_worst < sum(score >= truth[row.entrant] for score in truth.values())
            for row in rows
        )
    return np.mean(covered), misranked / runs


def compare(pool: Pool, runs: int, rng: Generator) -> tuple[Mapping[str, float], float]:
    """The share of each verdict on the bot at place 0, and the mean games to reach one."""
    verdicts, games = Counter(), 0
    for _ in range(runs):
        tally = Tally.empty(pool.players)
        for deals in comparison_looks():
            tally.add(pool.draw(deals - tally.deals, rng))
            result = comparison(tally, 0)
            if result.verdict != "undecided":
                break
        verdicts[result.verdict] += 1
        games += result.games
    return Counter({verdict: count / runs for verdict, count in verdicts.items()}), games / runs


def equals(players: int, copies: int = 6) -> Field:
    return Field(["chance"] * copies, players, 24_000 // players)


def rank_figures(runs: int, rng: Generator) -> Iterator[Figure]:
    for players in (2, 4):
        field, what = equals(players), f"6 copies of chance, {players} seats"
        for deals in (20, 500):
            share = false_orders(field, deals, runs, rng)
            yield Figure(f"{what}, {deals} deals: any rank range narrowed", share, most=0.065)
        share, deals = false_orders_until_settled(field, runs, rng)
        yield Figure(f"{what}, until settled: narrowed at any look", share, most=0.065)
        yield Figure(f"{what}, until settled: mean deals a table", deals, shown_as=",.0f")


def score_figures(runs: int, rng: Generator) -> Iterator[Figure]:
    for players in (2, 4):
        mixed = Field(SAMPLES * 4, players, 9_600 // players**2)
        for name, field, limit in (
            ("6 copies of chance", equals(players), None),
            ("6 copies of chance", equals(players), 9),
            ("4 copies of each sample", mixed, 40),
        ):
            possible = math.comb(len(field.entrants), players)
            what = f"{name}, {players} seats, {limit or possible} of {possible:,} tables"
            covered, misranked = coverage(field, limit, 500, runs, rng)
            yield Figure(f"{what}: scores covered", covered, least=0.93, most=0.97)
            yield Figure(f"{what}: a rank range wrong", misranked, most=0.065)


def compare_figures(runs: int, rng: Generator) -> Iterator[Figure]:
    for players in (2, 4):
        field = equals(players)
        copies = field.pool(field.entrants[:players])
        verdicts, games = compare(copies, runs, rng)
        what = f"chance against its copy, {players} seats"
        yield Figure(f"{what}: better or worse", verdicts["better"] + verdicts["worse"], most=0.065)
        yield Figure(f"{what}: mean games", games, shown_as=",.0f")
        verdicts, games = compare(copies.with_edge(0.02), runs, rng)
        what = f"an edge of 0.02 over chance, {players} seats"
        yield Figure(f"{what}: found", verdicts["better"], least=0.9)
        yield Figure(f"{what}: mean games", games, shown_as=",.0f")

    twins = ("saver", "highest"), 60_000
    duplicate, independent = duplicate_pool(*twins), independent_pool(*twins)
    what = f"the twin of highest that saves its joker (edge {duplicate.scores[0] - 0.5:.4f})"
    needs = []
    for deals, pool in (("duplicate", duplicate), ("independent", independent)):
        verdicts, games = compare(pool, runs, rng)
        needs.append(games)
        yield Figure(f"{what}, {deals}: found", verdicts["better"])
        yield Figure(f"{what}, {deals}: games", games, shown_as=",.0f")
    yield Figure(f"{what}: ratio of games", needs[0] / needs[1], most=0.2, shown_as=".3f")


def changed_by_shuffling(field: Field, runs: int, rng: Generator) -> int:
    """Runs in which storing the same deals in another order changes any bit of the table."""
    changed = 0
    for _ in range(runs):
        lineups = field.lineups(9, rng)
        batches = [batch for _ in range(4) for batch in field.play(lineups, 25, rng).items()]
        tables = []
        for _ in range(2):
            evidence = {}
            for lineup, tally in (batches[i] for i in rng.permutation(len(batches))):
                evidence.setdefault(lineup, Tally.empty(field.players)).add(tally)
            tables.append(standings(evidence))
        changed += tables[0] != tables[1]
    return changed


def broken_by_an_upset(field: Field, runs: int, rng: Generator) -> int:
    """Runs with any value not finite, or the champion not first, after 100,000 wins and a loss."""
    champion, broken = Entrant("aa", "00"), 0
    for _ in range(runs):
        evidence = field.play(field.lineups(None, rng), int(rng.integers(1, 500)), rng)
        record = Pool({("0", "0"): 1}).draw(50_000, rng)
        record.add(Pool({("0", "1"): 1}).draw(1, rng))
        evidence[champion, field.entrants[rng.integers(len(field.entrants))]] = record
        rows = standings(evidence).rows
        values = [(r.rating, r.mu, r.sigma, r.score, r.score_low, r.score_high) for r in rows]
        broken += not (np.isfinite(values).all() and rows[0].entrant == champion)
    return broken


def ranked_without_meeting(field: Field, runs: int, rng: Generator) -> int:
    """Runs in which a bot's rank range excludes a place that a stranger could give it."""
    wrong, size = 0, len(field.entrants)
    for _ in range(runs):
        side = dict(zip(field.entrants, rng.permutation(size) % 2, strict=True))
        lineups = [pair for pair in field.lineups(None, rng) if side[pair[0]] == side[pair[1]]]
        rows = standings(field.play(lineups, 500, rng)).rows
        wrong += len({(row.group, side[row.entrant]) for row in rows}) != 2 or any(
            row.rank_worst - row.rank_best < size // 2 or row.rank > size // 2 for row in rows
        )
    return wrong


def rating_figures(runs: int, rng: Generator) -> Iterator[Figure]:
    field = Field(SAMPLES * 2, 2, 2_400)
    for what, check in (
        ("runs changed by shuffling the stored deals", changed_by_shuffling),
        ("runs broken by an upset after 100,000 straight wins", broken_by_an_upset),
        ("runs that rank bots which never met", ranked_without_meeting),
    ):
        yield Figure(what, check(field, runs, rng), most=0, shown_as="d")


PARTS = {
    "ranks": rank_figures,
    "scores": score_figures,
    "compare": compare_figures,
    "ratings": rating_figures,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.runs < 1 or not set(options.parts) <= set(PARTS):
        parser.error(f"--runs must be 1 or more, and the parts are {', '.join(PARTS)}")
    missed = False
    for part in options.parts or PARTS:
        for figure in PARTS[part](options.runs, np.random.default_rng(options.seed)):
            print(figure, flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
