"""The API functions that play games, such as `tournament` and `compare`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

import msgspec

from arena.api.answers import Result, Rows, Summary
from arena.api.arguments import (
    PathLike,
    PlayOptions,
    Warnings,
    as_text,
    bot_names,
    checked,
    playing,
)
from arena.classroom import grade as grading
from arena.classroom.points import rows_with_marks
from arena.classroom.rubric import EVERY_BASELINE, PassMark
from arena.results.ratings import DEFAULT_MARGIN, DEFAULT_MAX_DEALS
from arena.runs import compare as comparing
from arena.runs.tournament import Plan, play_tournament
from arena.workbench import tune as tuning
from arena.workbench.train import plan as training
from arena.workbench.tune.plan import TunePlan


def tournament(
    *names: PathLike,
    deals: int | None = None,
    seed: str | int | None = None,
    label: str | None = None,
    tables: int | None = None,
    gauntlet: str | None = None,
    until_settled: bool = False,
    top: int | None = None,
    margin: float = DEFAULT_MARGIN,
    alone: bool = False,
    resume: bool = False,
    update: bool = False,
    run: int | str | None = None,
    **options: Unpack[PlayOptions],
) -> Result:
    """Play a tournament in which every bot meets every other bot, and return their ratings.

    If no bot is named, all bots in the folder `bots` play. The keywords are the options of `arena
    tournament`. `PlayOptions` lists the keywords that `options` accepts.
    """
    plan = checked(
        Plan,
        bots=bot_names(names),
        deals=deals,
        tables=tables,
        seed=as_text(seed),
        label=label,
        gauntlet=gauntlet,
        until_settled=until_settled,
        top=top,
        margin=margin,
        alone=alone,
        resume=resume,
        update=update,
        run=as_text(run),
    )
    with playing(options, plan) as conditions:
        outcome = play_tournament(conditions, plan, Warnings())
    return msgspec.convert(Summary(outcome.summary()), Result)


def compare(
    new: PathLike,
    old: PathLike,
    *,
    margin: float = DEFAULT_MARGIN,
    max_deals: int = DEFAULT_MAX_DEALS,
    min_deals: int = 1,
    seed: str | int | None = None,
    label: str | None = None,
    **options: Unpack[PlayOptions],
) -> Summary:
    """Play the bot `new` against the bot `old` until it is clear which is better.

    The result's `verdict` is "better", "worse", "equal" or "undecided". The keywords are the
    options of `arena compare`. `PlayOptions` lists the keywords that `options` accepts.
    """
    new, old = bot_names([new, old])
    plan = checked(
        comparing.ComparePlan,
        new=new,
        old=old,
        margin=margin,
        max_deals=max_deals,
        min_deals=min_deals,
        seed=as_text(seed),
        label=label,
    )
    with playing(options, plan) as conditions:
        return Summary(comparing.compare(conditions, plan, Warnings()).summary())


def tune(
    bot: PathLike | None = None,
    *,
    against: PathLike | Iterable[PathLike] = (),
    apply: bool = False,
    only: str | Iterable[str] = (),
    rounds: int | None = None,
    deals: int | None = None,
    max_deals: int | None = None,
    margin: float | None = None,
    resume: bool = False,
    run: int | str | None = None,
    seed: str | int | None = None,
    label: str | None = None,
    **options: Unpack[PlayOptions],
) -> Summary:
    """Search for better values of a bot's parameters, then test the best values on new deals.

    The result's `best` describes the best values found, and its `verdict` says whether they beat
    the starting values. The keywords are the options of `arena tune`. `PlayOptions` lists the
    keywords that `options` accepts.
    """
    plan = checked(
        TunePlan,
        bot=None if bot is None else bot_names([bot])[0],
        against=bot_names(against),
        apply=apply,
        only=[only] if isinstance(only, str) else list(only),
        rounds=rounds,
        deals=deals,
        max_deals=max_deals,
        margin=margin,
        resume=resume,
        run=as_text(run),
        seed=as_text(seed),
        label=label,
    )
    with playing(options, plan) as conditions:
        return Summary(tuning.tune(conditions, plan, Warnings()).summary())


def train(
    name: str,
    *,
    against: PathLike | Iterable[PathLike] = (),
    start: PathLike | None = None,
    moves: int | None = None,
    all_tables: bool = False,
    deals: int = training.DEFAULT_DEALS,
    resume: bool = False,
    seed: str | int | None = None,
    **options: Unpack[PlayOptions],
) -> Summary:
    """Train a neural network bot called `name`, then test it on new deals.

    The result's `verdicts` holds the results of that test. The keywords are the options of `arena
    train`. `PlayOptions` lists the keywords that `options` accepts.
    """
    from arena.workbench.train import trainer  # here, because NumPy loads slowly

    plan = checked(
        training.TrainPlan,
        name=name,
        against=bot_names(against),
        start=None if start is None else bot_names([start])[0],
        moves=moves,
        all_tables=all_tables,
        deals=deals,
        resume=resume,
        seed=as_text(seed),
    )
    with playing(options, plan) as conditions:
        return Summary(trainer.train(conditions, plan, Warnings()).summary())


def grade(
    *names: PathLike,
    baseline: PathLike | Iterable[PathLike] = (),
    deals: int | None = None,
    pass_mark: PassMark | Mapping[str, PassMark] | None = None,
    points: Mapping[str, float] | None = None,
    partial_from: float | Mapping[str, float] | None = None,
    fault_free: float | None = None,
    late_penalty: float | None = None,
    assignment: str | None = None,
    out: PathLike | None = None,
    seed: str | int | None = None,
    label: str | None = None,
    **options: Unpack[PlayOptions],
) -> Rows:
    """Play students' bots against each baseline bot, and return one row of results per student.

    If no bot is named, all bots in the folder `bots` are graded. The keywords are the options of
    `arena grade`, with `pass_mark` for `--pass`. `PlayOptions` lists the keywords that `options`
    accepts.
    """
    asked = checked(
        grading.GradeOptions,
        bots=bot_names(names),
        baselines=bot_names(baseline),
        deals=deals,
        pass_mark=_by_baseline(pass_mark),
        points=_by_baseline(points),
        partial_from=_by_baseline(partial_from),
        fault_free=fault_free,
        late_penalty=late_penalty,
        assignment=assignment,
        out=None if out is None else Path(out),
        seed=as_text(seed),
        label=label,
    )
    with playing(options, asked) as conditions:
        outcome = grading.grade(conditions, asked, Warnings())
    book = outcome.book
    if not book.run.finished:
        Warnings().warning(
            "Grading stopped at max_time, before it was finished. Call grade() again to continue."
        )
    verdict = "mark" if book.rubric.total else "passed"
    shown = ("bot", *(f"{name}_score" for name in book.baselines), verdict, "faults", "status")
    return Rows(rows_with_marks(book), shown, book.run.id, outcome.changes)


def _by_baseline(value: object) -> list[tuple[str, object]]:
    """Convert a grading option's `value` to (baseline bot's name, value) pairs.

    `value` is a dictionary keyed by baseline, or one value that applies to all baselines.
    """
    if isinstance(value, Mapping):
        return list(value.items())
    return [] if value is None else [(EVERY_BASELINE, value)]
