"""Decides which opponent and which table each training step plays."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from arena.game.rules import MIN_PLAYERS, RULE_SETS, Rules
from arena.rl.batch import Batch
from arena.workbench.train.learner import GAMES
from arena.workbench.train.opponents import OpponentMaker
from arena.workbench.train.saved import Settings


class Lesson(NamedTuple):
    """A batch of training games, with the name of the `opponent` that they are played against.

    `opponent` is None for the extra batches that the option --all-tables adds.
    """

    batch: Batch
    opponent: str | None


def steps(
    settings: Settings, makers: Sequence[OpponentMaker], rng: np.random.Generator
) -> Iterator[list[Lesson]]:
    """Yield, for ever, the two batches of games that each training step learns from.

    `makers` has a function that creates each opponent in `settings.against`. The opponents take
    turns, and a batch's unfinished games continue on its next turn."""

    @cache
    def batch_of(rules: Rules, players: int, opponent: int) -> Batch:
        batch = Batch(rules, players, GAMES, [makers[opponent]()])
        for row in batch.rows:
            batch.games.seed(row, int(rng.integers(2**63)))
        batch.begin(batch.rows)
        return batch

    chosen = settings.rules, settings.players
    tables = [
        (rules, players)
        for rules in RULE_SETS.values()
        for players in range(MIN_PLAYERS, rules.max_players + 1)
        if (rules, players) != chosen
    ]
    opponents = range(len(makers))
    main = (Lesson(batch_of(*chosen, at), settings.against[at]) for at in cycle(opponents))
    elsewhere = cycle([(*table, at) for at in opponents for table in tables])
    others = (Lesson(batch_of(*table), None) for table in elsewhere)
    for step in count(1):
        yield [next(main), next(others if settings.all_tables and step % 2 else main)]
