"""Plays bots against fixed baselines, all on the same deals.

A score depends on the bot's files, the baselines and the seed, but not on its name or classmates.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.classroom.assignment import Assignment
from arena.classroom.copies import flag_copies
from arena.classroom.gradebook import Gradebook, gradebook_of
from arena.classroom.history import table_for
from arena.classroom.rubric import Rubric
from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.results.kinds import GradeKind
from arena.results.store.database import open_database
from arena.results.store.runs import Run
from arena.roster.bundle import Bundle
from arena.runs.conditions import MAX_GAMES, Conditions
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.listener import Listener, Progress
from arena.text import counted


class Played(Struct, frozen=True):
    run: Run
    games: int  # without those that were stored already


def planned_run(
    conditions: Conditions, kind: GradeKind, seed: str, deals: int, label: str | None = None
) -> Run:
    """Return the record of a grading run that has not been played or stored yet.

    `kind` names the students' bots and the baseline bots. Each such pair plays `deals` deals. Raise
    `ArenaError` if that makes too many games.
    """
    games = len(kind.pupils) * len(kind.baselines) * deals * conditions.players
    if games > MAX_GAMES:
        raise ArenaError(
            f"That is {games:,} games, and a run may have {MAX_GAMES:,}. Lower --deals."
        )
    return Run(
        kind=kind,
        label=label,
        seed=seed,
        rules=conditions.rules,
        players=conditions.players,
        deals=deals,
        limits=conditions.limits,
        sandbox=(),
    )


def play_against_baselines(
    db: Database,
    conditions: Conditions,
    field: Field,
    plan: Run,
    listener: Listener,
    on_start: Callable[[], None] = lambda: None,
) -> Played:
    """Play the grading run `plan`, in which students' bots meet fixed opponents, the baselines.

    `field` holds the bots that take part. `on_start` is called just before the run is stored. Raise
    `ArenaError` if a baseline cannot play, because every score would be wrong.
    """
    kind = plan.kind_as(GradeKind)

    def new_run() -> NewRun:
        _check_baselines(field, kind.baselines)
        playing = [bot for bot in kind.pupils if bot not in field.benched]
        # If they were sorted by name, the games' numbers would tell whom a pseudonym stands for.
        playing.sort(key=lambda bot: seeds.stream(plan.seed, "grade", [str(bot)]))
        tables = [table_for(plan, bot, base) for base in kind.baselines for bot in playing]
        on_start()
        return NewRun(kind=kind, seed=plan.seed, label=plan.label, deals=plan.deals, tables=tables)

    with drive(db, conditions, field, listener, new_run) as driver:
        _announce(driver, sum(bot not in field.benched for bot in kind.pupils), kind.baselines)
        complete = driver.play([Goal(is_last=True)])
        _check_baselines(field, kind.baselines)
        if complete:
            driver.finish()
    return Played(driver.run, driver.coordinator.games)


def try_on_other_deals(
    conditions: Conditions,
    bot: Bundle,
    baselines: list[Bundle],
    deals: int,
    rubric: Rubric,
    listener: Listener,
    seed: str | None = None,
) -> Gradebook:
    """Play `bot` against `baselines` in a temporary database, and return its gradebook.

    Each baseline is met on `deals` deals, which come from `seed`, or from a new random seed."""
    with TemporaryDirectory() as folder, open_database(Path(folder, "trial.db"), "play") as db:
        conditions = structs.replace(conditions, db=Path(folder, "trial.db"))
        field = Field(conditions.bots, db)
        field.bundles = {bundle.entrant: bundle for bundle in (bot, *baselines)}
        kind = GradeKind(baselines=[one.entrant for one in baselines], pupils=[bot.entrant])
        plan = planned_run(conditions, kind, seed or seeds.new_seed(), deals)
        played = play_against_baselines(db, conditions, field, plan, _WithoutNotices(listener))
        book = gradebook_of(db, played.run, Assignment(id=0, name="", rubric=rubric))
        flag_copies(db, book)
    return book


class _WithoutNotices(Listener):
    """A progress listener for games in a temporary database, which drops notices.

    Notices assume that the run is stored. All other events go on to another listener.
    """

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def warning(self, text: str) -> None:
        self._listener.warning(text)

    def confirm(self, question: str) -> bool | None:
        return self._listener.confirm(question)

    def progress(self, progress: Progress) -> None:
        self._listener.progress(progress)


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
