"""Finds the runs that make up a gradebook: its first run, and the regrades after it."""

from collections.abc import Sequence

from arena.records import seeds
from arena.records.bots import Entrant, Lineup
from arena.results.kinds import GradeKind
from arena.results.store.runs import Run


def table_for(run: Run, bot: Entrant, baseline: Entrant) -> tuple[Lineup, bytes]:
    """Return the lineup of `bot` against copies of `baseline`, and the seed of their deals.

    The seed does not depend on `bot`, so every student gets the same deals."""
    lineup = tuple(sorted([bot, *[baseline] * (run.players - 1)]))
    return lineup, seeds.stream(run.seed, "grade", [baseline.name])


def runs_of_gradebook(stored: Sequence[Run], run: Run) -> list[Run]:
    """Return the grading runs in `stored` that together make up the gradebook after `run`.

    These are the last run of the whole class and the later regrades of single bots, the oldest
    first.
    """
    found = []
    for other in reversed(stored):
        if other.id <= run.id and same_test(other, run):
            found.append(other)
            if other.kind_as(GradeKind).whole_class:
                break
    return found[::-1]


def same_test(one: Run, other: Run) -> bool:
    """Return whether two runs graded the same assignment on the same deals and baselines."""
    return one.kind.family == other.kind.family == "grade" and _test(one) == _test(other)


def last_runs(stored: Sequence[Run]) -> dict[int, Run]:
    """Return the last run of each assignment that has been graded, by the assignment's id."""
    return {
        run.kind.assignment: run
        for run in stored
        if isinstance(run.kind, GradeKind) and run.kind.assignment is not None
    }


def latest_gradebook(stored: Sequence[Run]) -> Run | None:
    """Return the last grading run of the newest assignment that has any run in `stored`.

    A later regrade of an older assignment does not change the answer.
    """
    last = last_runs(stored)
    return last[max(last)] if last else None


def _test(run: Run) -> object:
    kind = run.kind_as(GradeKind)
    return kind.assignment, run.seed, run.rules, run.players, run.deals, sorted(kind.baselines)
