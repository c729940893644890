"""Plays each bot against fixed baselines on the same deals.

A grade rests on the bot's files, the baselines and the seed: not on its name or its classmates.
"""

from time import monotonic
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.classroom.gradebook import Gradebook, Mark, check_mark, gradebook_of, table_for
from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.records.causes import Cause
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.roster.register import read_register
from arena.runs.conditions import (
    BROKEN_SHARE,
    FEWEST_TO_CALL_BROKEN,
    MAX_DEALS,
    MAX_GAMES,
    Conditions,
    check_label,
    check_text,
    within,
)
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.listener import Listener
from arena.text import counted

DEFAULT_DEALS: Final = 500
MAX_BASELINES: Final = 20


class Exam(Struct, frozen=True, kw_only=True):
    baselines: tuple[str, ...]
    bots: tuple[str, ...] = ()  # none: all in the folder but the baselines
    deals: int = DEFAULT_DEALS
    mark: Mark = "beats"
    seed: str | None = None
    label: str | None = None

    def check(self) -> None:
        within("The number of baselines", len(self.baselines), 1, MAX_BASELINES)
        within("--deals", self.deals, 1, MAX_DEALS)
        check_mark(self.mark)
        check_text("--seed", self.seed)
        check_label(self.label)


class Graded(Struct, frozen=True):
    """`games` counts what this call played."""

    book: Gradebook
    games: int
    seconds: float


def grade(conditions: Conditions, exam: Exam, listener: Listener) -> Graded:
    """Raises `ArenaError` if a baseline cannot play, since every grade would be wrong."""
    began = monotonic()
    conditions.check()
    exam.check()
    register = read_register(conditions.bots)
    with open_database(conditions.db, "play") as db:
        seed = exam.seed or seeds.new_seed()
        runs.check_seed(db, "grade", seed, conditions.limits)
        field, baselines, pupils = _gather(db, conditions, exam)
        if not exam.bots:
            for name, student in register.items():
                if student.problem and name not in field.found:
                    field.unreadable[name] = Cause(
                        "unreadable", f"the submission is unusable: {student.problem}"
                    )
        if not (pupils or field.unreadable):
            raise ArenaError(
                f"{conditions.bots} has no bot to grade but the baselines. Run `arena import ZIP`, "
                "or check --bots."
            )
        games = len(pupils) * len(baselines) * exam.deals * conditions.players
        if games > MAX_GAMES:
            raise ArenaError(
                f"That is {games:,} games, and a run may have {MAX_GAMES:,}. Lower --deals."
            )
        with open_workers(conditions, field, listener) as workers:
            coordinator = Coordinator(db, workers, conditions, field, listener)
            coordinator.try_out()
            _check_baselines(coordinator, baselines)
            run = coordinator.new_run(
                kind="grade",
                label=exam.label,
                seed=seed,
                deals=exam.deals,
                options={"baselines": baselines, "pupils": pupils, "mark": exam.mark},
            )
            playing = [bot for bot in pupils if bot not in coordinator.benched]
            coordinator.begin(
                run, [table_for(run, bot, base) for base in baselines for bot in playing]
            )
            _announce(coordinator, len(playing), baselines)
            complete = coordinator.play(exam.deals)
            _check_baselines(coordinator, baselines)
            if complete:
                coordinator.finish()
        book = gradebook_of(db, coordinator.run, register)
    _judge_baseline_faults(book, listener)
    return Graded(book, coordinator.games, monotonic() - began)


def _gather(
    db: Database, conditions: Conditions, exam: Exam
) -> tuple[Field, list[Entrant], list[Entrant]]:
    field = Field(conditions.bots, db)
    field.add_all(exam.bots)
    gathered = list(field.bundles)
    baselines = list(dict.fromkeys(map(field.add, exam.baselines)))
    return field, baselines, sorted(bot for bot in gathered if exam.bots or bot not in baselines)


def _check_baselines(coordinator: Coordinator, baselines: list[Entrant]) -> None:
    for baseline in baselines:
        if baseline in coordinator.benched:
            raise ArenaError(
                f"No grades: the baseline {baseline.name} cannot play. Mend it, or choose another. "
                f"The cause:\n{coordinator.benched[baseline]}"
            )


def _judge_baseline_faults(book: Gradebook, listener: Listener) -> None:
    """Over the whole class, so that no one bot that trips a baseline can void every grade."""
    seats = sum(g.games for g in book.grades) * (book.run.players - 1) / len(book.baselines)
    for name, faults in book.baselines.items():
        fact = f"{counted(faults, 'fault')}. `arena games --run {book.run.id} --faults` lists them."
        if faults >= max(BROKEN_SHARE * seats, FEWEST_TO_CALL_BROKEN):
            raise ArenaError(f"No grades: the baseline {name} is broken. Mend it: it had {fact}")
        if faults:
            listener.warning(f"Some grades are flattered. The baseline {name} had {fact}")


def _announce(coordinator: Coordinator, bots: int, baselines: list[Entrant]) -> None:
    run = coordinator.run
    scheduled = coordinator.tables * run.deals * run.players
    coordinator.announce(
        f"{counted(bots, 'bot')} against {', '.join(labels(baselines).values())}, "
        f"{run.rules.name} rules, {counted(run.deals, 'deal')} x {run.players} seats each "
        f"= {counted(scheduled, 'game')}",
        stored=scheduled - coordinator.games_to_play(run.deals),
    )
