"""The functions that play games."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec import structs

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
from arena.classroom.assignment import PassMark
from arena.errors import ArenaError
from arena.results.ratings import DEFAULT_MARGIN, DEFAULT_MAX_DEALS
from arena.runs import compare as comparing
from arena.runs.tournament import Plan, continue_tournament, fixed_options, play_tournament
from arena.workbench import tune as tuning
from arena.workbench.tune.plan import KEPT_OPTIONS, TunePlan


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
    """Play a round robin of the named bots, or of all in the folder `bots`, and rate them.

    The keywords are the options of `arena tournament`. For the rest of them, see `PlayOptions`.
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
    )
    with playing(options) as conditions:
        if resume or update:
            _check_continuing(plan, options, resume=resume, update=update)
            outcome = continue_tournament(
                conditions,
                Warnings(),
                run=as_text(run),
                update=update,
                bots=plan.bots,
                label=label,
                sandbox=options.get("sandbox"),
                folder=conditions.bots if "bots" in options else None,
            )
        elif run is None:
            outcome = play_tournament(conditions, plan, Warnings())
        else:
            raise ArenaError("run goes with resume=True or update=True. To name a run, give label.")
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
    """Play `new` against `old` until the games say which is better: see the result's `verdict`.

    The keywords are the options of `arena compare`. For the rest of them, see `PlayOptions`.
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
    with playing(options) as conditions:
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
    """Search the parameters of `bot`, and confirm the gain: see the result's `best` and `verdict`.

    The keywords are the options of `arena tune`. For the rest of them, see `PlayOptions`.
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
    with playing(options) as conditions:
        given = {*options, *["label"] * (label is not None)}
        if resume and (fixed := [name for name in KEPT_OPTIONS if name in given]):
            raise ArenaError(
                f"A tuning goes on with its own settings, so leave out {', '.join(fixed)}."
            )
        return Summary(tuning.tune(conditions, plan, Warnings()).summary())


def grade(
    *names: PathLike,
    baseline: PathLike | Iterable[PathLike] = (),
    deals: int | None = None,
    pass_mark: PassMark | None = None,
    out: PathLike | None = None,
    seed: str | int | None = None,
    label: str | None = None,
    **options: Unpack[PlayOptions],
) -> Rows:
    """Play the named bots, or all in the folder `bots`, against each baseline: the gradebook.

    The keywords are the options of `arena grade`, with `pass_mark` for `--pass`. For the rest of
    them, see `PlayOptions`.
    """
    asked = checked(
        grading.GradeOptions,
        bots=bot_names(names),
        baselines=bot_names(baseline),
        deals=deals,
        pass_mark=pass_mark,
        out=None if out is None else Path(out),
        seed=as_text(seed),
        label=label,
        given=[name for name, value in options.items() if value is not None or name == "game_time"],
    )
    with playing(options) as conditions:
        outcome = grading.grade(conditions, asked, Warnings())
    book = outcome.book
    if not book.run.finished:
        Warnings().warning("max_time left some grades unfinished. To go on, call grade again.")
    shown = ("bot", *(f"{name}_score" for name in book.baselines), "passed", "faults", "status")
    return Rows(book.rows(), shown, book.run.id, outcome.changes)


def _check_continuing(plan: Plan, options: PlayOptions, *, resume: bool, update: bool) -> None:
    if resume and update:
        raise ArenaError("Give resume or update, not both.")
    usual = structs.asdict(Plan())
    given = {*options, *(key for key, value in structs.asdict(plan).items() if value != usual[key])}
    if fixed := [*fixed_options(given.__contains__, update=update), *plan.bots * resume]:
        raise ArenaError(
            f"A tournament goes on with its own settings, so leave out {', '.join(fixed)}. To add "
            "deals, start one with the run's seed."
        )
