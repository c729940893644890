"""Runs `arena tournament`: plays a new round robin, or resumes or updates a stored one."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Final

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError, OptionError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause
from arena.records.options import Option, check_options, merged, refuse_changes
from arena.results.kinds import TournamentKind
from arena.results.leaderboard import Board, board_of, refresh_ratings
from arena.results.ratings import DEFAULT_MARGIN, Standings
from arena.results.stalemates import stalemate_notice
from arena.results.store import runs
from arena.results.store.database import NoResults, has_results, open_database
from arena.results.store.runs import Run
from arena.runs import schedule, settle
from arena.runs.conditions import (
    KEPT_CONDITIONS,
    LABEL,
    MARGIN,
    MAX_BOTS,
    MAX_DEALS,
    MAX_GAMES,
    SEED,
    Conditions,
)
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.interrupt import Interrupted
from arena.runs.listener import Listener
from arena.text import counted

DEFAULT_DEALS: Final = 500
DEFAULT_DEALS_WITH_TOP: Final = 120  # most tables need no more to show that they do not matter


class Plan(Struct, frozen=True, kw_only=True):
    """What `arena tournament` is asked to do: which bots play, and the command's options."""

    bots: tuple[str, ...] = ()  # empty for all bots in the folder
    deals: Annotated[
        int | None,
        Option(
            "How many deals (shuffles) each group of bots plays. Every deal is played once with "
            "each bot in each seat.",
            "N",
            (1, MAX_DEALS),
            default_text=f"{DEFAULT_DEALS}, or {DEFAULT_DEALS_WITH_TOP} with --top",
        ),
    ] = None
    tables: Annotated[
        int | None,
        Option(
            "The most tables (combinations of bots) to play. If more are possible, a balanced "
            "sample is played.",
            "N",
            (1, schedule.MAX_TABLES),
            default_text=str(schedule.DEFAULT_TABLES),
        ),
    ] = None
    seed: Annotated[str | None, SEED] = None
    label: Annotated[str | None, LABEL] = None
    gauntlet: Annotated[
        str | None, Option("Play only the games in which the named bot takes part.", "BOT")
    ] = None
    until_settled: Annotated[
        bool, Option("Play more deals until the order of the bots is certain.")
    ] = False
    top: Annotated[
        int | None,
        Option(
            "With --until-settled, stop as soon as the first K places are certain.",
            "K",
            (1, MAX_BOTS),
        ),
    ] = None
    margin: Annotated[float, MARGIN] = DEFAULT_MARGIN
    alone: Annotated[bool, Option("Rate this run by itself, without earlier games.")] = False
    resume: Annotated[
        bool, Option("Continue the latest tournament, with the bot versions that it started with.")
    ] = False
    update: Annotated[
        bool, Option("Repeat the latest tournament with the bots as they are now.")
    ] = False
    run: Annotated[str | None, Option("The tournament to resume or update.", "ID-or-LABEL")] = None

    @property
    def first_deals(self) -> int:
        """The number of deals that each group of bots is first scheduled to play.

        With `until_settled`, more may be added later.
        """
        return self.deals or (DEFAULT_DEALS_WITH_TOP if self.top else DEFAULT_DEALS)

    def check(self, given: frozenset[str]) -> None:
        """Raise `OptionError` if a tournament option is out of range, or conflicts with another.

        `given` has the names of the options that the user gave.
        """
        check_options(self)
        if self.resume and self.update:
            raise OptionError("Give --resume or --update, not both.")
        if self.resume and self.bots:
            raise OptionError(
                f"A resumed run keeps its own bots, so leave out {', '.join(self.bots)}."
            )
        if self.resume or self.update:
            free = {"bots", "resume", "update", "run", *["label"] * self.update}
            kept = [
                name for name in (*KEPT_CONDITIONS, *self.__struct_fields__) if name not in free
            ]
            refuse_changes(given, kept, "To add deals, start a tournament with the run's --seed.")
        elif self.run is not None:
            raise OptionError("--run goes with --resume or --update. To name a run, use --label.")
        elif self.top and not self.until_settled:
            raise OptionError(
                "--top works only together with --until-settled. Add --until-settled."
            )


class Outcome(Struct, frozen=True, kw_only=True):
    """A tournament's result. `games` and `decisions` (bots' moves) count only new games."""

    run: Run
    games: int
    decisions: int
    seconds: float
    benched: dict[str, Cause]
    board: Board
    standings: Standings

    def summary(self) -> dict[str, Any]:
        """Return the data that `arena tournament --format json` prints."""
        return {
            "run": self.run.id,
            "seed": self.run.seed,
            "games": self.games,
            "decisions": self.decisions,
            "seconds": round(self.seconds, 3),
            "sandbox": list(self.run.sandbox),
            "benched": [
                {"bot": bot, "reason": why.detail} for bot, why in sorted(self.benched.items())
            ],
            "ratings": [structs.asdict(row) for row in self.standings.rows],
            "finished": self.run.finished is not None,
            "notes": self.standings.notes,
            "basis": self.board.basis.summary(),
        }


def play_tournament(conditions: Conditions, plan: Plan, listener: Listener) -> Outcome:
    """Play a new tournament, or resume or update a stored one, and rate the bots."""
    began = monotonic()
    plan.check(conditions.given)
    continues = plan.resume or plan.update
    if not continues:
        conditions.check()
    elif not has_results(conditions.db):
        raise NoResults(
            f"{conditions.db} has no tournament to continue. Run `arena tournament` to start one."
        )
    with open_database(conditions.db, "play") as db:
        earlier = _to_continue(db, plan.run) if continues else None
        if earlier:
            conditions, plan = _with_stored_options(earlier, conditions, plan)
        field = Field(conditions.bots, db)
        start: Run | Callable[[], NewRun]
        if earlier and plan.resume:
            start = earlier
        else:
            kept = list(runs.lineups(db, earlier).values()) if earlier else []
            start = _prepare(conditions, plan, field, kept, listener)
        with drive(db, conditions, field, listener, start) as driver:
            _play(driver, plan)
        return _outcome(driver, conditions, monotonic() - began)


def _to_continue(db: Database, id_or_label: str | None) -> Run:
    run = runs.latest_tournament(db) if id_or_label is None else runs.find_run(db, id_or_label)
    if run.kind.is_contest:
        raise ArenaError(f"Run {run.id} belongs to a contest. `arena contest serve` continues it.")
    if not isinstance(run.kind, TournamentKind):
        raise ArenaError(
            f"Run {run.id} is not a tournament. To continue it, run `arena {run.kind.family}` "
            "again with its --seed."
        )
    return run


def _with_stored_options(run: Run, conditions: Conditions, plan: Plan) -> tuple[Conditions, Plan]:
    kind = run.kind_as(TournamentKind)
    stored = structs.replace(conditions, bots=Path(kind.folder), sandbox=kind.sandbox)
    conditions = merged(stored, conditions, conditions.given).continuing(run)
    conditions.check()
    own = {"deals": run.deals, "seed": run.seed, "label": run.label, "bots": plan.bots or kind.bots}
    stored_plan = msgspec.convert(structs.asdict(kind) | own, Plan)
    return conditions, merged(stored_plan, plan, conditions.given)


def _prepare(
    conditions: Conditions, plan: Plan, field: Field, kept: list[Lineup], listener: Listener
) -> Callable[[], NewRun]:
    """Add the bots that `plan` names to `field`, the tournament's set of bots.

    Return a function that builds the new run's settings. Call it after the bots have been loaded,
    so that it can leave out any that failed. `kept` has the tables of the tournament that is being
    updated, which are reused if possible.
    """
    seed, players = plan.seed or seeds.new_seed(), conditions.players
    if field.uses_samples and not plan.bots:
        listener.notice(
            "There is no bots folder here, so the sample bots play. To create the folder, run "
            "`arena init`."
        )
    field.add_all(plan.bots)
    challenger = field.add(plan.gauntlet) if plan.gauntlet else None
    _check_enough(field, conditions)
    # Before any bot starts, so that a schedule past a limit is refused at once.
    if_all_load = _lineups(field.playing, challenger, kept, players, plan, seed)
    _check_size(len(if_all_load), plan.first_deals, players)

    def new_run() -> NewRun:
        _check_enough(field, conditions)
        if challenger and challenger in field.benched:
            raise ArenaError(f"{plan.gauntlet} cannot play: {field.benched[challenger]}")
        lineups = if_all_load
        if field.benched:
            lineups = _lineups(field.playing, challenger, kept, players, plan, seed)
        where = {"sandbox": conditions.sandbox, "folder": str(conditions.bots)}
        kind = msgspec.convert(structs.asdict(plan) | where, TournamentKind)
        tables = [
            (bots, seeds.stream(seed, kind.family, (b.name for b in bots))) for bots in lineups
        ]
        return NewRun(kind=kind, seed=seed, label=plan.label, deals=plan.first_deals, tables=tables)

    return new_run


def _lineups(
    bots: list[Entrant],
    challenger: Entrant | None,
    kept: list[Lineup],
    players: int,
    plan: Plan,
    seed: str,
) -> list[Lineup]:
    label_of = labels(bots)
    names = list(label_of.values())
    if challenger:
        tables = schedule.tables_with(label_of[challenger], names, players, plan.tables, seed)
    elif kept:
        earlier = labels({bot for lineup in kept for bot in lineup})
        stored = [[earlier[bot] for bot in lineup] for lineup in kept]
        tables = schedule.extend(stored, names, players, plan.tables, seed)
    else:
        tables = schedule.tables(names, players, plan.tables, seed)
    bot_of = {label: bot for bot, label in label_of.items()}
    return [tuple(sorted(bot_of[label] for label in table)) for table in tables]


def _check_enough(field: Field, conditions: Conditions) -> None:
    working, causes = len(field.playing), field.causes
    if working < conditions.players:
        listed = "".join(f"\n\n{bot}: {cause}" for bot, cause in causes.items())
        remedy = (
            "Fix the bots below, or add" if causes else f"Add bots to {conditions.bots}, or name"
        )
        raise ArenaError(
            f"A table of {conditions.players} needs {conditions.players} working bots, and there "
            f"{'is' if working == 1 else 'are'} {working}. {remedy} samples such as chance and "
            f"counter.{listed}"
        )


def _check_size(tables: int, deals: int, players: int) -> None:
    if tables * deals * players > MAX_GAMES:
        raise ArenaError(
            f"This tournament would have {tables * deals * players:,} games, but the limit is "
            f"{MAX_GAMES:,}. Lower --deals or --tables."
        )


def _play(driver: Driver, plan: Plan) -> None:
    db, run, tables = driver.db, driver.run, len(driver.coordinator.tables)
    places = f"the first {plan.top} places are " if plan.top != 1 else "the first place is "
    driver.announce(
        f"{counted(len(driver.field.playing), 'bot')}, {run.rules.name} rules, "
        f"{counted(tables, 'table')} x {counted(run.deals, 'deal')} x "
        f"{run.players} seats = {counted(tables * run.deals * run.players, 'game')}"
        + (f", then more until {places if plan.top else ''}settled" if plan.until_settled else "")
    )
    try:
        if driver.play(_goals(driver, plan)):
            driver.finish()
    except Interrupted:
        refresh_ratings(db, run.rules, run.players)
        raise
    if driver.coordinator.games and (notice := stalemate_notice(db, run)):
        driver.listener.notice(notice)


def _goals(driver: Driver, plan: Plan) -> Iterator[Goal]:
    """Yield a tournament's targets for numbers of deals, for `driver` to play one by one.

    The first target is the stored schedule. If `plan` has --until-settled, targets with more deals
    follow. Each is stored before it is played, so --resume finishes it before it checks the ranking
    again.
    """
    yield Goal(is_last=not plan.until_settled)
    db, run = driver.db, driver.run
    while plan.until_settled and not (standings := board_of(db, run).standings()).settled:
        tables, depths = driver.coordinator.tables, runs.depths_of(db, run)
        goal = settle.next_goal(tables, depths, standings, top_only=bool(plan.top))
        if goal is None:
            driver.listener.warning(
                "The order of the bots is still uncertain, but more deals at these tables would "
                "not settle it, so the run stops here."
            )
            return
        yield goal


def _outcome(driver: Driver, conditions: Conditions, seconds: float) -> Outcome:
    db, run = driver.db, driver.run
    latest = refresh_ratings(db, run.rules, run.players)
    _check_enough(driver.field, conditions)
    if latest and latest[0].run.id == run.id:
        board, table = latest
    else:
        board = board_of(db, run)
        table = board.standings()
    return Outcome(
        run=run,
        games=driver.coordinator.games,
        decisions=driver.coordinator.decisions,
        seconds=seconds,
        benched=driver.field.causes,
        board=board,
        standings=table,
    )
