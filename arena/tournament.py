"""A round robin: which tables play, for how long, and how a stored one is taken up again."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena import schedule, seeds
from arena.errors import ArenaError
from arena.leaderboard import Board, board_of, refresh_ratings
from arena.ratings import DEFAULT_MARGIN, Standings, looks
from arena.ratings.ranges import check_margin
from arena.records import Entrant, Lineup, labels
from arena.referee.conditions import (
    MAX_DEALS,
    MAX_GAMES,
    Conditions,
    check_label,
    check_text,
    within,
)
from arena.referee.field import Field
from arena.referee.interrupt import Interrupted
from arena.referee.listener import Listener
from arena.referee.referee import Referee
from arena.referee.venue import open_workers
from arena.sandbox.layers import Mode
from arena.store import runs
from arena.store.database import NoResults, has_results, open_database
from arena.store.runs import Run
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
    benched: dict[str, str]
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
            "benched": [{"bot": bot, "reason": why} for bot, why in sorted(self.benched.items())],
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
        referee = Referee(db, workers, conditions, field, listener)
        referee.try_out()
        _check_enough(len(referee.playing), referee.causes, conditions)
        if challenger and challenger in referee.benched:
            raise ArenaError(f"{plan.gauntlet} cannot play: {referee.benched[challenger]}")
        kept = list(runs.lineups(db, earlier).values()) if earlier else []
        lineups = _lineups(referee.playing, challenger, kept, conditions.players, plan, seed)
        _check_size(len(lineups), plan.deals, conditions.players)
        options = {k: v for k, v in structs.asdict(plan).items() if k not in Run.__struct_fields__}
        run = referee.new_run(
            kind="tournament",
            label=plan.label,
            seed=seed,
            deals=plan.deals,
            options=options | {"sandbox": conditions.sandbox, "folder": str(conditions.bots)},
        )
        streams = [seeds.stream(seed, run.kind, (bot.name for bot in table)) for table in lineups]
        referee.begin(run, zip(lineups, streams, strict=True))
        _play(db, referee, plan, listener)
    return _outcome(db, referee, conditions, began)


def _resume(
    db: Database, conditions: Conditions, plan: Plan, listener: Listener, run: Run, began: float
) -> Outcome:
    entries = runs.entries_of(db, run)
    field = Field(conditions.bots, db)
    field.add_stored(entry.entrant for entry in entries if entry.entrant)
    field.unreadable = {entry.name: entry.benched or "" for entry in entries if not entry.entrant}
    with open_workers(conditions, field, listener) as workers:
        referee = Referee(db, workers, conditions, field, listener)
        referee.benched = {e.entrant: e.benched for e in entries if e.entrant and e.benched}
        referee.take_up(run)
        _play(db, referee, plan, listener)
    return _outcome(db, referee, conditions, began)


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


def _check_enough(working: int, causes: dict[str, str], conditions: Conditions) -> None:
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


def _play(db: Database, referee: Referee, plan: Plan, listener: Listener) -> None:
    run = referee.run
    _announce(referee, plan)
    try:
        complete = referee.play(run.deals, open_ended=plan.until_settled)
        if complete and plan.until_settled:
            complete = _settle(db, referee, listener)
    except Interrupted:
        refresh_ratings(db, run.rules, run.players)
        raise
    if complete:
        referee.finish()


def _settle(db: Database, referee: Referee, listener: Listener) -> bool:
    """Play whole rounds until all neighbours are parted or equal. False if time ran out."""
    run = referee.run
    for deals in (deals for deals in looks() if deals > run.deals):
        table = board_of(db, run).standings()
        if table.settled:
            break
        too_many = deals > MAX_DEALS or deals * run.players * referee.tables > MAX_GAMES
        if too_many or not table.worth_playing or not referee.tables:
            listener.warning("More deals at these tables would not settle the order.")
            break
        unsettled = sum(not call.equal for call in table.close_calls)
        referee.status = f"{counted(unsettled, 'pair')} unsettled"
        run.deals = deals
        runs.update_run(db, run)  # so that --resume first finishes this round
        if not referee.play(deals, open_ended=True):
            return False
    return True


def _announce(referee: Referee, plan: Plan) -> None:
    run = referee.run
    scheduled = referee.tables * run.deals * run.players
    referee.announce(
        f"{counted(len(referee.playing), 'bot')}, {run.rules.name} rules, "
        f"{counted(referee.tables, 'table')} x {counted(run.deals, 'deal')} x {run.players} seats "
        f"= {counted(scheduled, 'game')}"
        + (", then more until settled" if plan.until_settled else ""),
        stored=scheduled - referee.games_to_play(run.deals),
    )


def _outcome(db: Database, referee: Referee, conditions: Conditions, began: float) -> Outcome:
    run = referee.run
    latest = refresh_ratings(db, run.rules, run.players)
    _check_enough(len(referee.playing), referee.causes, conditions)
    if latest and latest[0].run.id == run.id:
        board, table = latest
    else:
        board = board_of(db, run)
        table = board.standings()
    return Outcome(
        run=run,
        games=referee.games,
        decisions=referee.decisions,
        seconds=monotonic() - began,
        benched=referee.causes,
        board=board,
        standings=table,
    )
