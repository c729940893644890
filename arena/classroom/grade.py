"""Plays each bot against fixed baselines on the same deals.

A grade rests on the bot's files, the baselines and the seed: not on its name or its classmates.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from time import monotonic
from typing import Final

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.classroom.assignment import (
    DEFAULT_PASS_MARK,
    GradeSettings,
    PassMark,
    check_pass_mark,
    latest_assignment,
    same_test,
    settings_of,
    table_for,
)
from arena.classroom.copies import flag_copies
from arena.classroom.gradebook import Grade, Gradebook, gradebook_of
from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.records.causes import Cause
from arena.records.files import write_whole
from arena.records.options import check_range, check_text
from arena.records.rows import csv_text
from arena.results.kinds import GradeKind
from arena.results.store import runs
from arena.results.store.database import has_results, open_database
from arena.results.store.runs import Run
from arena.roster.handouts import STARTER, python_starter
from arena.roster.register import Register, read_register
from arena.runs.conditions import (
    MAX_DEALS,
    MAX_GAMES,
    Conditions,
    check_label,
)
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.text import counted

DEFAULT_DEALS: Final = 500
MAX_BASELINES: Final = 20

_NO_BASELINE: Final = "Nothing is graded yet that this could go on with. Give --baseline BOT."


class GradeOptions(Struct, frozen=True, kw_only=True):
    """What is left out is as the assignment was last graded, or else the default."""

    baselines: tuple[str, ...] = ()
    bots: tuple[str, ...] = ()  # none: all in the folder but the baselines
    deals: int | None = None
    pass_mark: PassMark | None = None
    seed: str | None = None
    label: str | None = None
    out: Path | None = None  # for the gradebook as CSV

    def check(self, conditions: Conditions) -> None:
        check_range("The number of baselines", len(self.baselines), 0, MAX_BASELINES)
        if self.deals is not None:
            check_range("--deals", self.deals, 1, MAX_DEALS)
        if self.pass_mark is not None:
            check_pass_mark(self.pass_mark)
        check_text("--seed", self.seed)
        check_label(self.label)
        if self.out is not None:
            check_out(self.out, conditions.db, "grades.csv")


class GradeOutcome(Struct, frozen=True):
    book: Gradebook
    games: int  # that this call played
    seconds: float
    changes: list[str]  # to the grades that the assignment had
    out: Path | None


def grade(conditions: Conditions, options: GradeOptions, listener: Listener) -> GradeOutcome:
    """Raises `ArenaError` if a baseline cannot play, since every grade would be wrong."""
    began = monotonic()
    conditions.check()
    options.check(conditions)
    register = read_register(conditions.bots)
    if not (options.baselines or has_results(conditions.db)):
        raise ArenaError(_NO_BASELINE)
    with open_database(conditions.db, "play") as db:
        stored = runs.list_runs(db)
        earlier = _continued(stored, options)
        before = gradebook_of(db, earlier, register) if earlier else None
        if earlier:
            conditions, options = _remembered(earlier, conditions, options)
            listener.notice(f"Going on with the deals and settings of run {earlier.id}.")
        elif not options.baselines:
            raise ArenaError(_NO_BASELINE)
        elif last := latest_assignment(stored):
            listener.warning(
                f"This starts a new gradebook, on new deals. To update that of run {last.id}, "
                "leave out --baseline, --seed and --label."
            )
        run, games = _play(db, conditions, options, earlier, register, listener)
        book = gradebook_of(db, run)
        flag_copies(db, book)
    for doubt in (*book.doubts_about_baselines(), *book.passed_without_work()):
        listener.warning(doubt)
    if earlier and options.bots and not same_test(earlier, run):
        listener.warning(
            f"Run {earlier.id} had other baselines, deals or rules, so these grades stand apart "
            "and its gradebook is unchanged."
        )
        before = None
    kept = settings_of(run).out
    out = options.out or (Path(os.path.normpath(conditions.db.parent / kept)) if kept else None)
    if out:
        write_whole(out.resolve(), csv_text(book.columns, book.rows()).encode())
    changes = list(_changes(before, book)) if before else []
    return GradeOutcome(book, games, monotonic() - began, changes, out)


def check_out(out: Path, db: Path, example: str) -> None:
    """Refuse a file that cannot be written, or that is likely to be somebody's work."""
    if out.is_dir() or not out.parent.is_dir():
        raise ArenaError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    if out.suffix in {".py", ".zip"} - {Path(example).suffix} or out.resolve() == db.resolve():
        raise ArenaError(f"--out would overwrite {out}. Give a name such as {example}.")


def _continued(stored: list[Run], options: GradeOptions) -> Run | None:
    """The last run of the assignment that is being graded again, if one is."""
    if options.seed is not None:
        return latest_assignment([run for run in stored if run.seed == options.seed])
    if options.label is not None:
        return latest_assignment([run for run in stored if run.label == options.label])
    last = latest_assignment(stored)
    # The whole class against named baselines gets new deals: the old ones may be public by now.
    goes_on = last and (not options.baselines or _is_regrade(last, options))
    return last if goes_on else None


def _is_regrade(earlier: Run, options: GradeOptions) -> bool:
    names = {bot.name for bot in settings_of(earlier).baselines}
    return bool(options.bots) and names.issuperset(options.baselines)


def _remembered(
    earlier: Run, conditions: Conditions, options: GradeOptions
) -> tuple[Conditions, GradeOptions]:
    conditions = conditions.continuing(earlier)
    conditions.check()
    settings = settings_of(earlier)
    same = not options.baselines or _is_regrade(earlier, options)
    return conditions, structs.replace(
        options,
        # By version, so that an edit to a baseline does not set late work another test.
        baselines=tuple(map(str, settings.baselines)) if same else options.baselines,
        deals=options.deals or earlier.deals,
        pass_mark=settings.mark if options.pass_mark is None else options.pass_mark,
        seed=earlier.seed,
        label=options.label or earlier.label,
    )


def _play(
    db: Database,
    conditions: Conditions,
    options: GradeOptions,
    earlier: Run | None,
    register: Register,
    listener: Listener,
) -> tuple[Run, int]:
    seed, deals = options.seed or seeds.new_seed(), options.deals or DEFAULT_DEALS
    field, baselines, pupils = _gather(db, conditions, options, register)
    games = len(pupils) * len(baselines) * deals * conditions.players
    if games > MAX_GAMES:
        raise ArenaError(
            f"That is {games:,} games, and a run may have {MAX_GAMES:,}. Lower --deals."
        )
    settings = GradeSettings(
        baselines,
        pupils,
        DEFAULT_PASS_MARK if options.pass_mark is None else options.pass_mark,
        whole_class=not options.bots,
        students=register,
        out=_path_from(conditions.db.parent, options.out) if options.out else None,
    )
    kind = msgspec.convert(msgspec.to_builtins(settings), GradeKind)
    test = Run(
        kind=kind,
        seed=seed,
        rules=conditions.rules,
        players=conditions.players,
        deals=deals,
        limits=conditions.limits,
        sandbox=(),
    )
    if earlier and same_test(earlier, test):
        runs.check_same_limits(earlier, conditions.limits)
    if earlier and (same_test(earlier, test) or not options.bots):
        before = earlier.kind_as(GradeKind)
        kind.out, kind.scheme = kind.out or before.out, before.scheme

    def new_run() -> NewRun:
        _check_baselines(field, baselines)
        playing = [bot for bot in pupils if bot not in field.benched]
        # Not by name, or the numbers of games would tell whom a pseudonym stands for.
        playing.sort(key=lambda bot: seeds.stream(seed, "grade", [str(bot)]))
        tables = [table_for(test, bot, base) for base in baselines for bot in playing]
        return NewRun(kind=kind, seed=seed, label=options.label, deals=deals, tables=tables)

    with drive(db, conditions, field, listener, new_run) as driver:
        _announce(driver, sum(bot not in field.benched for bot in pupils), baselines)
        complete = driver.play([Goal(is_last=True)])
        _check_baselines(field, baselines)
        if complete:
            driver.finish()
    return driver.run, driver.coordinator.games


def _path_from(folder: Path, file: Path) -> str:
    same_drive = folder.absolute().drive == file.absolute().drive
    return Path(os.path.relpath(file, folder) if same_drive else file.absolute()).as_posix()


def _gather(
    db: Database, conditions: Conditions, options: GradeOptions, register: Register
) -> tuple[Field, list[Entrant], list[Entrant]]:
    """The field, the baselines and the bots to grade."""
    field = Field(conditions.bots, db)
    field.add_all(options.bots)
    pupils = sorted(field.bundles)
    baselines = list(dict.fromkeys(_add_baseline(field, name) for name in options.baselines))
    if not options.bots:
        taught = {bot.name for bot in baselines} - register.keys()
        pupils = [bot for bot in pupils if bot not in baselines and bot.name not in taught]
        field.bundles = {bot: field.bundles[bot] for bot in (*pupils, *baselines)}
        for name, student in register.items():
            if student.problem and not student.missed and name not in field.found:
                why = f"the submission is unusable: {student.problem}"
                field.unreadable[name] = Cause("unreadable", why)
    if not (pupils or field.unreadable):
        raise ArenaError(
            f"{conditions.bots} has no bot to grade but the baselines. Run `arena import ZIP`, "
            "or check --bots."
        )
    return field, baselines, pupils


def _add_baseline(field: Field, name: str) -> Entrant:
    if name != STARTER or field.path_of(name):
        return field.add(name)
    starter = python_starter()
    field.bundles[starter.entrant] = starter
    return starter.entrant


def _changes(before: Gradebook, after: Gradebook) -> Iterator[str]:
    now = {grade.label: _verdict(grade) for grade in after.grades}
    for old in before.grades:
        new = now.get(old.label, "no row, as it is no longer in the bots folder")
        if old.status not in ("missing", "unfinished") and new != _verdict(old):
            yield f"{old.label}: was {_verdict(old)}; now {new}."


def _verdict(grade: Grade) -> str:
    if not grade.plays:
        return grade.status
    return ", ".join(
        f"{result.score:.3f} against {name} ({'passed' if result.passed else 'not passed'})"
        for name, result in grade.results.items()
    )


def _check_baselines(field: Field, baselines: list[Entrant]) -> None:
    for baseline in baselines:
        if baseline in field.benched:
            raise ArenaError(
                f"No grades: the baseline {baseline.name} cannot play. Fix it, or choose another. "
                f"The cause:\n{field.benched[baseline]}"
            )


def _announce(driver: Driver, bots: int, baselines: list[Entrant]) -> None:
    run = driver.run
    scheduled = len(driver.coordinator.tables) * run.deals * run.players
    driver.announce(
        f"{counted(bots, 'bot')} against {', '.join(labels(baselines).values())}, "
        f"{run.rules.name} rules, {counted(run.deals, 'deal')} x {run.players} seats each "
        f"= {counted(scheduled, 'game')}"
    )
