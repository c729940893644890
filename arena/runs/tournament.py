"""A round robin: which tables play, for how long, and how a stored one is taken up again."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause
from arena.results.leaderboard import Board, board_of, refresh_ratings
from arena.results.ratings import DEFAULT_MARGIN, Standings, looks
from arena.results.ratings.ranges import check_margin
from arena.results.store import runs
from arena.results.store.database import NoResults, has_results, open_database
from arena.results.store.runs import Run
from arena.runs import schedule
from arena.runs.conditions import MAX_DEALS, MAX_GAMES, Conditions, check_label, check_text, within
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.interrupt import Interrupted
from arena.runs.listener import Listener
from arena.sandbox.layers import Mode
from arena.text import counted


class Plan(Struct, frozen=True, kw_only=True):
    """What a tournament plays. With `until_settled`, `deals` is the least that it plays."""

    bots: tuple[str, ...] = ()  # none: all in the folder
    deals: int = 500
    tables: int | None = None
    seed: str | None = None
    label: str | None = None
    gauntlet: str | None = None
    until_settled: bool = False
    margin: float = DEFAULT_MARGIN

    def check(self) -> None:
        within("--deals", self.deals, 1, MAX_DEALS)
        if self.tables is not None:
            within("--tables", self.tables, 1, schedule.MAX_TABLES)
        check_text("--seed", self.seed)
        check_label(self.label)
        check_margin(self.margin)


class Outcome(Struct, frozen=True, kw_only=True):
    """`games` and `decisions` count what this call played and asked."""

    run: Run
    games: int
    decisions: int
    seconds: float
    benched: dict[str, Cause]
    board: Board
    standings: Standings

    def summary(self) -> dict[str, Any]:
        """What `arena tournament --format json` prints."""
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
        }


def play_tournament(conditions: Conditions, plan: Plan, listener: Listener) -> Outcome:
    began = monotonic()
    conditions.check()
    plan.check()
    with open_database(conditions.db, "play") as db:
        return _play_new(db, conditions, plan, listener, None, began)


def continue_tournament(
    conditions: Conditions,
    listener: Listener,
    *,
    run: str | None = None,
    update: bool = False,
    bots: Sequence[str] = (),
    label: str | None = None,
    sandbox: Mode | None = None,
    folder: Path | None = None,
) -> Outcome:
    """Finish a stored tournament with its own settings: the latest, or `run`.

    With `update` it becomes a new run of the same seed, with the bots as they are now.
    """
    began = monotonic()
    check_label(label)
    if not has_results(conditions.db):
        raise NoResults(f"{conditions.db} holds no tournament to continue. Run `arena tournament`.")
    with open_database(conditions.db, "play") as db:
        stored = runs.latest_tournament(db) if run is None else runs.find_run(db, run)
        if stored.kind != "tournament":
            raise ArenaError(
                f"Run {stored.id} is not a tournament. To go on with it, run `arena {stored.kind}` "
                "again with its --seed."
            )
        conditions = structs.replace(
            conditions,
            bots=folder or Path(stored.options["folder"]),
            rules=stored.rules,
            players=stored.players,
            limits=stored.limits,
            sandbox=sandbox or stored.options["sandbox"],
        )
        conditions.check()
        own = {"deals": stored.deals, "seed": stored.seed, "label": label or stored.label}
        plan = msgspec.convert(stored.options | own | ({"bots": bots} if bots else {}), Plan)
        if update:
            return _play_new(db, conditions, plan, listener, stored, began)
        return _resume(db, conditions, plan, listener, stored, began)


def _play_new(
    db: Database,
    conditions: Conditions,
    plan: Plan,
    listener: Listener,
    earlier: Run | None,
    began: float,
) -> Outcome:
    seed = plan.seed or seeds.new_seed()
    runs.check_seed(db, "tournament", seed, conditions.limits)
    field = Field(conditions.bots, db)
    if field.uses_samples and not plan.bots:
        listener.notice(
            "There is no bots folder here, so the sample bots play. `arena init` makes one."
        )
    field.add_all(plan.bots)
    challenger = field.add(plan.gauntlet) if plan.gauntlet else None
    _check_enough(len(field.bundles), field.unreadable, conditions)
    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        coordinator.try_out()
        _check_enough(len(coordinator.playing), coordinator.causes, conditions)
        if challenger and challenger in coordinator.benched:
            raise ArenaError(f"{plan.gauntlet} cannot play: {coordinator.benched[challenger]}")
        kept = list(runs.lineups(db, earlier).values()) if earlier else []
        lineups = _lineups(coordinator.playing, challenger, kept, conditions.players, plan, seed)
        _check_size(len(lineups), plan.deals, conditions.players)
        options = {k: v for k, v in structs.asdict(plan).items() if k not in Run.__struct_fields__}
        run = coordinator.new_run(
            kind="tournament",
            label=plan.label,
            seed=seed,
            deals=plan.deals,
            options=options | {"sandbox": conditions.sandbox, "folder": str(conditions.bots)},
        )
        streams = [seeds.stream(seed, run.kind, (bot.name for bot in table)) for table in lineups]
        coordinator.begin(run, zip(lineups, streams, strict=True))
        _play(db, coordinator, plan, listener)
    return _outcome(db, coordinator, conditions, began)


def _resume(
    db: Database, conditions: Conditions, plan: Plan, listener: Listener, run: Run, began: float
) -> Outcome:
    entries = runs.entries_of(db, run)
    field = Field(conditions.bots, db)
    field.add_stored(entry.entrant for entry in entries if entry.entrant)
    field.unreadable = {e.name: e.benched for e in entries if e.benched and not e.entrant}
    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        coordinator.benched = {e.entrant: e.benched for e in entries if e.entrant and e.benched}
        coordinator.take_up(run)
        _play(db, coordinator, plan, listener)
    return _outcome(db, coordinator, conditions, began)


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


def _check_enough(working: int, causes: dict[str, Cause], conditions: Conditions) -> None:
    if working < conditions.players:
        listed = "".join(f"\n\n{bot}: {cause}" for bot, cause in causes.items())
        remedy = "Mend these, or add" if causes else f"Add bots to {conditions.bots}, or name"
        raise ArenaError(
            f"A table of {conditions.players} needs {conditions.players} working bots, and there "
            f"{'is' if working == 1 else 'are'} {working}. {remedy} samples such as chance and "
            f"counter.{listed}"
        )


def _check_size(tables: int, deals: int, players: int) -> None:
    if tables * deals * players > MAX_GAMES:
        raise ArenaError(
            f"That is {tables * deals * players:,} games, and a run may have {MAX_GAMES:,}. "
            "Lower --deals or --tables."
        )


def _play(db: Database, coordinator: Coordinator, plan: Plan, listener: Listener) -> None:
    run = coordinator.run
    _announce(coordinator, plan)
    try:
        complete = coordinator.play(run.deals, open_ended=plan.until_settled)
        if complete and plan.until_settled:
            complete = _settle(db, coordinator, listener)
    except Interrupted:
        refresh_ratings(db, run.rules, run.players)
        raise
    if complete:
        coordinator.finish()


def _settle(db: Database, coordinator: Coordinator, listener: Listener) -> bool:
    """Play whole rounds until all neighbours are parted or equal. False if time ran out."""
    run = coordinator.run
    for deals in (deals for deals in looks() if deals > run.deals):
        table = board_of(db, run).standings()
        if table.settled:
            break
        too_many = deals > MAX_DEALS or deals * run.players * coordinator.tables > MAX_GAMES
        if too_many or not table.worth_playing or not coordinator.tables:
            listener.warning("More deals at these tables would not settle the order.")
            break
        unsettled = sum(not call.equal for call in table.close_calls)
        coordinator.status = f"{counted(unsettled, 'pair')} unsettled"
        run.deals = deals
        runs.update_run(db, run)  # so that --resume first finishes this round
        if not coordinator.play(deals, open_ended=True):
            return False
    return True


def _announce(coordinator: Coordinator, plan: Plan) -> None:
    run = coordinator.run
    scheduled = coordinator.tables * run.deals * run.players
    coordinator.announce(
        f"{counted(len(coordinator.playing), 'bot')}, {run.rules.name} rules, "
        f"{counted(coordinator.tables, 'table')} x {counted(run.deals, 'deal')} x "
        f"{run.players} seats = {counted(scheduled, 'game')}"
        + (", then more until settled" if plan.until_settled else ""),
        stored=scheduled - coordinator.games_to_play(run.deals),
    )


def _outcome(
    db: Database, coordinator: Coordinator, conditions: Conditions, began: float
) -> Outcome:
    run = coordinator.run
    latest = refresh_ratings(db, run.rules, run.players)
    _check_enough(len(coordinator.playing), coordinator.causes, conditions)
    if latest and latest[0].run.id == run.id:
        board, table = latest
    else:
        board = board_of(db, run)
        table = board.standings()
    return Outcome(
        run=run,
        games=coordinator.games,
        decisions=coordinator.decisions,
        seconds=monotonic() - began,
        benched=coordinator.causes,
        board=board,
        standings=table,
    )
