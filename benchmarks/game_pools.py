"""Pools of real deals, played in this process, from which simulations draw tallies.

A pool is the whole population of a simulation, so its mean is the true score, known exactly.
"""

import runpy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import permutations, product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from arena import JOKER, Card, View
from arena.game.deal import Deal
from arena.game.rules import CLASSIC
from arena.game.view import view_of
from arena.records.games import PlayedGame
from arena.records.seating import seating
from arena.records.tally import POINT, Tally

SAMPLES = Path(__file__).parent.parent / "bots"
FIELDS = ("points", "products", "beat", "drew", "wins", "ties")

Bots = tuple[str, ...]
Outcome = tuple[str, ...]
"""The winners of each rotation of a deal."""


def saver(view: View) -> Card:
    """The twin of `highest` that saves its joker for the second-to-last play."""
    if len(view.hand) == 2:
        return max(view.legal)
    return max((card for card in view.legal if not card.is_joker), default=JOKER)


@cache
def sample_bot(name: str) -> dict[str, Any]:
    return runpy.run_path(str(SAMPLES / f"{name}.py"))


def new_player(name: str) -> Callable[[View], Card]:
    if name == "saver":
        return saver
    module = sample_bot(name)
    return module["Bot"]().play if "Bot" in module else module["play"]


def play(deal: Deal, bots: Bots, places: Sequence[int]) -> str:
    """One game. Returns the winners' places in the lineup, as digits."""
    state = deal.start()
    players = [new_player(bots[place]) for place in places]
    memories = {}
    while state.end is None:
        seat = state.turn
        # Salted by place: with the seat's seed alone, copies would make the very same moves.
        view = view_of(state, seat, seed=deal.seeds[seat] * 8 + places[seat])
        view.rng = memories.get(seat) or memories.setdefault(seat, view.rng)
        state.play(str(players[seat](view)))
    return "".join(sorted(str(places[seat]) for seat in state.winners))


@cache
def play_deals(bots: Bots, deals: int) -> Counter[Outcome]:
    """How often each outcome came up."""
    players, outcomes = len(bots), Counter()
    for number in range(deals):
        deal = Deal(CLASSIC, players, f"{bots} {number}".encode())
        seatings = (seating(players, number, rotation) for rotation in range(players))
        outcomes[tuple(play(deal, bots, places) for places in seatings)] += 1
    return outcomes


class Pool:
    def __init__(self, outcomes: Mapping[Outcome, float]) -> None:
        """`outcomes` maps each outcome of a deal to its weight."""
        merged = Counter()
        for outcome, weight in outcomes.items():
            merged[tuple(sorted(outcome))] += weight
        self.outcomes = list(merged)
        self.players = len(self.outcomes[0])
        self.chances = np.array(list(merged.values())) / merged.total()
        places = "012345"[: self.players]
        tallies = [
            Tally.of([PlayedGame(0, 0, places, "", None, b"", "out", w, 0) for w in o], len(o))
            for o in self.outcomes
        ]
        self.sums = {
            field: np.array([getattr(tally, field) for tally in tallies]) for field in FIELDS
        }

    @property
    def scores(self) -> np.ndarray:
        """The true score at each place."""
        return self.chances @ self.sums["points"] / (POINT * self.players)

    def draw(self, deals: int, rng: np.random.Generator) -> Tally:
        """A tally of deals drawn with replacement. Results by seat are left at 0."""
        counts = rng.multinomial(deals, self.chances)
        tally = Tally.empty(self.players)
        tally.deals = deals
        for field, sums in self.sums.items():
            setattr(tally, field, (sums.T @ counts).T.tolist())
        return tally

    def with_edge(self, edge: float) -> "Pool":
        """The same outcomes, reweighted until place 0 scores exactly `edge` over its share."""
        scores = self.sums["points"][:, 0] / (POINT * self.players)
        weights = self.chances
        for _ in range(8):  # Newton's steps on an exponential tilt, which keeps weights positive
            mean = weights @ scores
            slope = (1 / self.players + edge - mean) / (weights @ (scores - mean) ** 2)
            weights = weights * np.exp(slope * (scores - mean))
            weights /= weights.sum()
        return Pool(dict(zip(self.outcomes, weights, strict=True)))


@cache
def duplicate_pool(bots: Bots, deals: int) -> Pool:
    """Deals replayed in every rotation. Copies of a bot swap results, so they are exactly equal."""
    swaps = [
        str.maketrans("012345"[: len(bots)], "".join(map(str, order)))
        for order in permutations(range(len(bots)))
        if tuple(bots[place] for place in order) == bots
    ]
    outcomes = Counter()
    for (outcome, count), swap in product(play_deals(bots, deals).items(), swaps):
        outcomes[tuple("".join(sorted(winners.translate(swap))) for winners in outcome)] += count
    return Pool(outcomes)


def independent_pool(bots: Bots, deals: int) -> Pool:
    """The very same games, but each rotation is taken from a deal of its own."""
    rotations = [Counter() for _ in bots]
    for outcome, count in play_deals(bots, deals).items():
        for rotation, winners in zip(rotations, outcome, strict=True):
            rotation[winners] += count
    return Pool(
        {outcome: prod(map(Counter.get, rotations, outcome)) for outcome in product(*rotations)}
    )
