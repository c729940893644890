"""Implements `arena diff`: where two compared bots first choose differently, and what that gains.

The games of one deal are the same until the two bots first choose differently. So a deal's whole
difference in points is credited to that decision, and the groups add up to the comparison's result.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Final, NamedTuple

import numpy as np
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.games import StoredGame
from arena.records.matches import Table
from arena.results.kinds import ComparisonKind, TuningKind
from arena.results.ratings.paired import mean_range
from arena.results.ratings.ranges import z_fixed
from arena.results.store import runs
from arena.results.store.database import NoResults, open_database, snapshot
from arena.results.store.deals import deals_in_a_row, points_by_deal
from arena.results.store.games import GameReader
from arena.results.store.runs import Run
from arena.results.store.versions import names_by_values
from arena.workbench.situations import (
    Parting,
    deciding_seat,
    described,
    parting,
    shared_events,
)
from arena.workbench.tune.verdict import stored_confirmation

MOST_DEALS: Final = 100_000
CAUTION: Final = (
    "These groups are hints, not proofs. They were chosen by looking at these same games, and a "
    "deal's whole result is credited to its first difference. Fix one thing, and compare again."
)

BY_CHANCE: Final = "an opponent chose differently, by its own randomness"

_FEWEST_TO_SPLIT: Final = 20  # deals on each side
_Z_TO_SPLIT: Final = 3.0


class Group(Struct, frozen=True, kw_only=True):
    """The deals in which a new and an old bot first chose differently in one kind of situation.

    `difference` is the new bot's gain from these deals, in points per game over all deals.
    """

    situation: str
    deals: int
    won: int
    lost: int
    difference: float
    low: float
    high: float
    game: int
    other_game: int
    trick: int
    seat: int
    hand: list[str]
    new_move: str
    old_move: str


class Diff(Struct, frozen=True, kw_only=True):
    run: Run
    new: Entrant
    old: Entrant
    labels: dict[Entrant, str]
    deals: int
    groups: list[Group]  # the largest gain or loss first

    @property
    def differing(self) -> int:
        return sum(group.deals for group in self.groups)

    @property
    def difference(self) -> float:
        return sum(group.difference for group in self.groups)

    def summary(self) -> dict[str, Any]:
        """Return what `arena diff --format json` prints."""
        return {
            "run": self.run.id,
            "new": str(self.new),
            "old": str(self.old),
            "deals": self.deals,
            "differing": self.differing,
            "difference": self.difference,
            "groups": [*map(structs.asdict, self.groups)],
            "notes": [CAUTION],
        }


class _Case(NamedTuple):
    gain: float  # points a game, in this deal
    parting: Parting
    by_chance: bool = False  # an opponent made the first different choice


_Part = tuple[list[_Case], frozenset[str]]
"""Some cases, and the questions that set them apart."""


def diff(db_path: Path, wanted: str | None = None) -> Diff:
    """Find where the two bots of a comparison chose different moves, and group those by situation.

    Only the deals in which the two bots scored differently are read. `wanted` is the id or label of
    an `arena compare` or `arena tune` run. The default is the latest such run.
    """
    with open_database(db_path) as db, snapshot(db):
        run = _chosen(db, wanted)
        tuning = isinstance(run.kind, TuningKind)
        new, old, pairs = _tuned(db, run) if tuning else _compared(db, run)
        depths, total, cases = runs.depths_of(db, run), 0, list[_Case]()
        fair = min(min(depths[t.id], deals_in_a_row(db, t)) for pair in pairs for t in pair)
        deals = range(min(fair, MOST_DEALS // len(pairs)))
        for ours, theirs in pairs:
            total += len(deals)
            cases += _cases(db, (new, ours), (old, theirs), deals)
        if not total:
            raise NoResults(f"Run {run.id} has no finished deals yet. Let it play longer.")
        groups = [_group(*part, total) for part in _parts(cases)]
        return Diff(
            run=run,
            new=new,
            old=old,
            labels=(
                {new: f"the tuned {new.name}", old: f"the starting {old.name}"}
                if tuning
                else labels({new, old}, names_by_values(db))
            ),
            deals=total,
            groups=sorted(groups, key=lambda group: (-abs(group.difference), group.situation)),
        )


def _chosen(db: Database, wanted: str | None) -> Run:
    def compares(run: Run) -> bool:
        kind = run.kind
        return kind.best is not None if isinstance(kind, TuningKind) else kind.is_comparison

    usual = "Run `arena compare NEW OLD` first."
    if wanted is None:
        if run := next(filter(compares, reversed(runs.list_runs(db))), None):
            return run
        raise NoResults(f"No comparison is stored. {usual}")
    if not compares(run := runs.find_run(db, wanted)):
        raise ArenaError(f"Run {run.id} does not compare two bots. {usual}")
    return run


_Sides = tuple[Entrant, Entrant, list[tuple[Table, Table]]]
"""The new bot and the old, with the table of each for every stream of deals."""


def _compared(db: Database, run: Run) -> _Sides:
    (table,) = runs.tables_of(db, run)
    kind = run.kind_as(ComparisonKind)
    return kind.new, kind.old, [(table, table)]


def _tuned(db: Database, run: Run) -> _Sides:
    if not (sides := stored_confirmation(db, run).sides):
        raise NoResults(
            f"The verdict of run {run.id} is based on no games, so there are none to read."
        )
    new, old = sides
    return new.bot, old.bot, list(zip(new.tables, old.tables, strict=True))


def _cases(
    db: Database, new: tuple[Entrant, Table], old: tuple[Entrant, Table], deals: range
) -> Iterator[_Case]:
    """Yield the score gap and first differing move of each deal where two bots' scores differ.

    `new` and `old` each give a bot and the table at which it played `deals`.
    """
    (bot, ours), (other, theirs) = new, old
    place, reader = ours.lineup.index(bot), GameReader(db)
    points = np.array(points_by_deal(db, ours, deals, place))
    if ours == theirs:
        gains = points - 1 / len(ours.lineup)
    else:
        gains = points - points_by_deal(db, theirs, deals, theirs.lineup.index(other))
    for deal in np.flatnonzero(np.abs(gains) > 1e-9).tolist():
        games = reader.of_deal(ours, deal, place)
        if ours == theirs:
            yield _Case(float(gains[deal]), _first_parting_among(games))
        else:
            others = reader.of_deal(theirs, deal, theirs.lineup.index(other))
            seat, found = _first_parting_between(games, others)
            yield _Case(float(gains[deal]), found, by_chance=found.seat != seat)


def _first_parting_among(games: Sequence[StoredGame]) -> Parting:
    """Return the first decision at which the games of one deal differ.

    The new bot has seat 0 in the first game, seat 1 in the next, and so on.
    """
    shared = min(shared_events(games[0], other) for other in games[1:])
    game = games[deciding_seat(games[0], shared)]
    other = next(other for other in games if shared_events(game, other) == shared)
    return parting(game, other, shared)


def _first_parting_between(
    games: Sequence[StoredGame], others: Sequence[StoredGame]
) -> tuple[int, Parting]:
    """Return the new bot's seat, and the decision at which two bots' games of a deal first differ.

    That decision can be an opponent's. `games` are the new bot's games and `others` the old bot's,
    both ordered by that bot's seat. Only the seats whose two games ended differently are
    considered.
    """
    pairs = enumerate(zip(games, others, strict=True))
    unlike = ((shared_events(g, o), s) for s, (g, o) in pairs if g.points[s] != o.points[s])
    shared, seat = min(unlike)
    return seat, parting(games[seat], others[seat], shared)


def _parts(cases: list[_Case]) -> Iterator[_Part]:
    kinds = defaultdict(list)
    for case in cases:
        if not case.by_chance:
            kinds[case.parting.situation.leading, case.parting.situation.choice].append(case)
    for kind in kinds.values():
        yield from _split_further(kind, frozenset())
    if by_chance := [case for case in cases if case.by_chance]:
        yield by_chance, frozenset()


def _split_further(cases: list[_Case], asked: frozenset[str]) -> Iterator[_Part]:
    """Split `cases` into groups by yes-or-no questions about the situation, such as "joker?".

    Each split uses the question whose two answers differ most in the new bot's gain. Each group is
    yielded with the questions used for it, which start with `asked`. A split is made only if the
    difference is clear, because otherwise one mistake would be scattered over many groups.
    """
    sides: defaultdict[str, tuple[list[_Case], list[_Case]]] = defaultdict(lambda: ([], []))
    for case in cases:
        for question, answer in case.parting.situation.answers().items():
            sides[question][answer].append(case)
    contrasts = {
        question: _contrast(*both)
        for question, both in sides.items()
        if min(map(len, both)) >= _FEWEST_TO_SPLIT
    }
    if max(contrasts.values(), default=0) < _Z_TO_SPLIT:
        yield cases, asked
        return
    question = max(contrasts, key=contrasts.__getitem__)
    for side in sides[question]:
        yield from _split_further(side, asked | {question})


def _contrast(one: list[_Case], other: list[_Case]) -> float:
    """Return the gap, in standard errors, between the new bot's mean gains in two sets of deals.

    `one` and `other` are the sets. A gain is how much better the new bot scored in a deal than the
    old bot would have.
    """
    gains = [[case.gain for case in side] for side in (one, other)]
    variance = float(np.var(gains[0] + gains[1])) * (1 / len(one) + 1 / len(other))
    return abs(fmean(gains[0]) - fmean(gains[1])) / math.sqrt(variance) if variance else 0.0


def _group(cases: list[_Case], asked: frozenset[str], deals: int) -> Group:
    gains = np.zeros(deals)
    gains[: len(cases)] = [case.gain for case in cases]
    difference, low, high = mean_range(gains, z_fixed())
    situation = described([case.parting.situation for case in cases], asked)
    # Prefer a typical example that differs early, which is quick to find in a replay.
    example = min(cases, key=lambda c: (c.gain * difference <= 0, c.parting.trick)).parting
    return Group(
        situation=BY_CHANCE if cases[0].by_chance else situation,
        deals=len(cases),
        won=int((gains > 0).sum()),
        lost=int((gains < 0).sum()),
        difference=difference,
        low=low,
        high=high,
        game=example.game,
        other_game=example.other_game,
        trick=example.trick,
        seat=example.seat,
        hand=[*map(str, example.hand)],
        new_move=example.new_move,
        old_move=example.old_move,
    )
