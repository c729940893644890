"""Computes a bot's results against each opponent and in each seat."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from arena.records.bots import Entrant
from arena.records.tally import POINT
from arena.results.ratings.ranges import bounds, z_fixed, z_sequential
from arena.results.ratings.sums import Floats, Sums, Tallies, played


class Matchup(Struct, frozen=True):
    """One bot's result against one opponent, with a 95% confidence interval from `low` to `high`.

    `score` is the bot's share of the points that the two won at their tables, so 0.5 is even.
    """

    bot: Entrant
    opponent: Entrant
    score: float
    low: float
    high: float
    games: int

    @property
    def verdict(self) -> Literal["ahead", "behind", "open"]:
        """Whether the bot is clearly "ahead" of its opponent, clearly "behind", or "open" if not.

        A result is clear if its whole confidence interval is on one side of an even score, 0.5.
        """
        return "ahead" if self.low > 0.5 else "behind" if self.high < 0.5 else "open"


class HeadToHead(Struct, frozen=True):
    entrants: list[Entrant]
    matchups: dict[tuple[Entrant, Entrant], Matchup]  # by bot and opponent, if they met
    cycles: list[tuple[Entrant, ...]]  # each beats the next, and the last beats the first


class SeatScore(Struct, frozen=True):
    seat: int
    score: float
    low: float
    high: float
    games: int


class Profile(Struct, frozen=True):
    """One bot's results, by opponent and by seat. Its hardest opponent is listed first."""

    bot: Entrant
    games: int
    wins: int
    ties: int
    faults: int
    missed_calls: int
    opponents: list[Matchup]
    seats: list[SeatScore]


def head_to_head(evidence: Tallies, *, sequential: bool = False) -> HeadToHead:
    """Return the result of every pair of bots that met, and any cycles (A beats B beats C beats A).

    Each confidence interval is valid on its own. A cycle is reported only if it is still clear
    after allowing for the number of pairs. With `sequential`, the intervals stay valid however
    often they are checked.

    `evidence` holds the game results of each combination of bots.
    """
    if not (evidence := played(evidence)):
        return HeadToHead([], {}, [])
    sums = Sums(evidence)
    shares = list(_shares(sums))
    pairs = len(shares) // 2
    matchups = {}
    beats: dict[Entrant, list[Entrant]] = {entrant: [] for entrant in sums.entrants}
    for bot, opponent, score, variance, step, games in shares:
        z_one, z_all = (_z(games / sums.players, claims, sequential) for claims in (1, pairs))
        low, high = bounds(score, variance, step, z_one) if step else (0.0, 1.0)
        matchups[bot, opponent] = Matchup(bot, opponent, score, low, high, games)
        if low > 0.5 and bounds(score, variance, step, z_all)[0] > 0.5:
            beats[bot].append(opponent)
    cycles = {cycle for bot in beats if (cycle := _shortest_cycle(bot, beats))}
    return HeadToHead(sums.entrants, matchups, sorted(cycles, key=lambda c: (len(c), c)))


def profile(evidence: Tallies, entrant: Entrant, *, sequential: bool = False) -> Profile:
    """Return one bot's results by opponent and by seat. Both lists are empty if it has no games.

    `evidence` holds the results by table. With `sequential`, the confidence intervals stay valid
    however often they are checked.
    """
    own = {lineup: tally for lineup, tally in played(evidence).items() if entrant in lineup}
    if not own:
        return Profile(entrant, 0, 0, 0, 0, 0, [], [])
    sums = Sums(own)
    is_own = sums.seated == sums.entrants.index(entrant)
    deals = sums.deals[np.nonzero(is_own)[0]]
    wins, ties, faults, missed_calls = (
        int(sums.column(field)[is_own].sum())
        for field in ("wins", "ties", "faults", "missed_calls")
    )
    matchups = head_to_head(own, sequential=sequential).matchups.values()

    # A bot has each seat once in a deal, so its games in one seat are independent.
    by_seat = (sums.column("seat_points")[is_own] / (POINT * deals[:, None])).mean(axis=0)
    step = float(np.mean(1 / deals)) / len(deals)
    games = int(deals.sum())
    z = _z(games, 1, sequential)
    seats = [
        SeatScore(seat, score, *bounds(score, score * (1 - score) * step, step, z), games)
        for seat, score in enumerate(by_seat.tolist())
    ]
    opponents = sorted((m for m in matchups if m.bot == entrant), key=lambda m: m.score)
    return Profile(
        entrant, games * sums.players, wins, ties, faults, missed_calls, opponents, seats
    )


def _z(deals: float, claims: int, sequential: bool) -> float:
    return z_sequential(deals, claims) if sequential else z_fixed(claims)


def _shares(sums: Sums) -> Iterator[tuple[Entrant, Entrant, float, float, float, int]]:
    """Yield (bot, opponent, score, variance, weight of one deal, games) for each pair that met.

    The weight is 0 if neither bot won any points. Copies of a bot at one table count as one bot,
    with their mean score.

    `sums` holds the game results. The score is the bot's share of the points that the two won.
    """
    same = sums.seated[:, :, None] == sums.seated[:, None, :]
    copies = same.sum(axis=2, keepdims=True)
    mean = same / copies
    covariances = mean @ sums.covariances @ mean
    once = 1 / (copies * copies.transpose(0, 2, 1))

    def by_pair(values: Floats) -> Floats:
        return sums.by_pair(values * once)

    deals = sums.deals[:, None, None]
    games = by_pair(deals * sums.players).round()
    taken = by_pair(mean @ sums.scores[:, :, None])
    scored = taken + taken.T > 0
    both = np.where(scored, taken + taken.T, 1)
    share = np.where(scored, taken / both, 0.5)
    own = by_pair(np.einsum("tii->ti", covariances)[:, :, None])
    joint = by_pair(covariances)
    variance = (share.T**2 * own + share**2 * own.T - 2 * share * share.T * joint) / both**2
    deal = by_pair(deals**-2) / np.where(games > 0, by_pair(1 / deals), 1)
    step = scored * deal * (2 / sums.players) / both  # two bots take about 2 / players of a deal
    for i, j in np.argwhere(games).tolist():
        if i != j:
            figures = float(share[i, j]), float(variance[i, j]), float(step[i, j])
            yield sums.entrants[i], sums.entrants[j], *figures, int(games[i, j])


def _shortest_cycle(start: Entrant, beats: dict[Entrant, list[Entrant]]) -> tuple[Entrant, ...]:
    """Return a shortest cycle (A beats B beats C beats A) that includes `start`, or () if none.

    `beats` maps each bot to the bots that it beats. The cycle is rotated to begin with the bot that
    sorts first.
    """
    paths: list[tuple[Entrant, ...]] = [(start,)]
    reached = {start}
    for path in paths:
        for beaten in beats[path[-1]]:
            if beaten == start:
                first = path.index(min(path))
                return path[first:] + path[:first]
            if beaten not in reached:
                reached.add(beaten)
                paths.append((*path, beaten))
    return ()
