"""A round robin: which tables play, for how long, and how a stored one is taken up again."""

from collections.abc import Callable, Sequence
from pathlib import Path
from time import monotonic
from typing import Any, Final

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause
from arena.records.limits import Limits
from arena.results.leaderboard import Board, board_of, refresh_ratings
from arena.results.ratings import DEFAULT_MARGIN, Standings
from arena.results.ratings.ranges import check_margin
from arena.results.stalemates import stalemate_notice
from arena.results.store import runs
from arena.results.store.database import NoResults, has_results, open_database
from arena.results.store.runs import Run
from arena.runs import schedule, settle
from arena.runs.conditions import (
    MAX_BOTS,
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
from arena.runs.interrupt import Interrupted
from arena.runs.listener import Listener
from arena.sandbox.layers import Mode
from arena.text import counted

DEFAULT_DEALS: Final = 500
DEFAULT_DEALS_WITH_TOP: Final = 120  # most tables need no more to show that they do not matter
KEPT_CONDITIONS: Final = ("players", "rules", "trick_limit", *Limits.__struct_fields__)
"""The options of play that are stored with a run of any kind, so that it goes on under them."""


class Plan(Struct, frozen=True, kw_only=True):
    """What a tournament plays. With `until_settled`, `deals` is the least that it plays."""

    bots: tuple[str, ...] = ()  # none: all in the folder
    deals: int | None = None  # see `least_deals`
    tables: int | None = None
    seed: str | None = None
    label: str | None = None
    gauntlet: str | None = None
    until_settled: bool = False
    top: int | None = None
    margin: float = DEFAULT_MARGIN
    alone: bool = False

    @property
    def least_deals(self) -> int:
        if self.deals is not None:
            return self.deals
        return DEFAULT_DEALS_WITH_TOP if self.top else DEFAULT_DEALS

    def check(self) -> None:
        within("--deals", self.least_deals, 1, MAX_DEALS)
        if self.top is not None:
            within("--top", self.top, 1, MAX_BOTS)
            if not self.until_settled:
                raise ArenaError("--top says which places to settle, so add --until-settled.")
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
            "basis": self.board.basis.summary(),
        }


def fixed_options(given: Callable[[str], bool], *, update: bool) -> list[str]:
    """Those of the given options that a stored tournament cannot change. Bots are not options."""
    free = ("bots", "label") if update else ("bots",)
    kept = (*KEPT_CONDITIONS, *Plan.__struct_fields__)
    return [name for name in kept if name not in free and given(name)]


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
        if "contest" in stored.options:
            raise ArenaError(
                f"Run {stored.id} is a contest's. `arena contest serve` goes on with it."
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
    kept = list(runs.lineups(db, earlier).values()) if earlier else []
    # Before any bot starts, so that a schedule past a limit is refused at once.
    lineups = _lineups(sorted(field.bundles), challenger, kept, conditions.players, plan, seed)
    _check_size(len(lineups), plan.least_deals, conditions.players)
    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        coordinator.try_out()
        _check_enough(len(coordinator.playing), coordinator.causes, conditions)
        if challenger and challenger in coordinator.benched:
            raise ArenaError(f"{plan.gauntlet} cannot play: {coordinator.benched[challenger]}")
        if coordinator.benched:
            lineups = _lineups(
                coordinator.playing, challenger, kept, conditions.players, plan, seed
            )
        options = {k: v for k, v in structs.asdict(plan).items() if k not in Run.__struct_fields__}
        run = coordinator.new_run(
            kind="tournament",
            label=plan.label,
            seed=seed,
            deals=plan.least_deals,
            options=options | {"sandbox": conditions.sandbox, "folder": str(conditions.bots)},
        )
        streams = [seeds.stream(seed, run.kind, (bot.name for bot in table)) for table in lineups]
        coordinator.begin(run, zip(lineups, streams, strict=True))
        _play(db, coordinator, plan, listener)
    return _outcome(db, coordinator, conditions, began)


def _resume(
    db: Database, conditions: Conditions, plan: Plan, listener: Listener, run: Run, began: float
) -> Outcome:
    entries = [entry for entry in runs.entries_of(db, run) if not entry.dismissed]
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
    _announce(db, coordinator, plan)
    try:
        complete = coordinator.play(open_ended=plan.until_settled)
        if complete and plan.until_settled:
            complete = _settle(db, coordinator, plan, listener)
    except Interrupted:
        refresh_ratings(db, run.rules, run.players)
        raise
    if complete:
        coordinator.finish()
    if coordinator.games and (notice := stalemate_notice(db, run)):
        listener.notice(notice)


def _settle(db: Database, coordinator: Coordinator, plan: Plan, listener: Listener) -> bool:
    """Play whole rounds until the places are parted or equal. False if time ran out.

    A round's depths are stored first, so that --resume finishes it before it looks again.
    """
    run = coordinator.run
    while not (table := board_of(db, run).standings()).settled:
        tables, depths = coordinator.tables_in_play, runs.depths_of(db, run)
        if plan.top:
            more = settle.deeper(tables, depths, table)
        else:
            more = {one.id: settle.next_look(run.deals) for one in tables}
        deals = (depths | more).values()
        too_many = max(deals) > MAX_DEALS or sum(deals) * run.players > MAX_GAMES
        if too_many or not more or not table.worth_playing:
            listener.warning("More deals at these tables would not settle the order.")
            break
        coordinator.status = f"{counted(len(table.open_pairs), 'pair')} unsettled"
        if plan.top:
            coordinator.want(more)
        else:
            run.deals = max(deals)
            runs.update_run(db, run)
        if not coordinator.play(None if plan.top else run.deals, open_ended=True):
            return False
    return True


def _announce(db: Database, coordinator: Coordinator, plan: Plan) -> None:
    run, depths = coordinator.run, runs.depths_of(db, coordinator.run)
    scheduled = sum(depths[table.id] for table in coordinator.tables_in_play) * run.players
    places = f"the first {plan.top} places are " if plan.top != 1 else "the first place is "
    coordinator.announce(
        f"{counted(len(coordinator.playing), 'bot')}, {run.rules.name} rules, "
        f"{counted(coordinator.tables, 'table')} x {counted(run.deals, 'deal')} x "
        f"{run.players} seats = {counted(coordinator.tables * run.deals * run.players, 'game')}"
        + (f", then more until {places if plan.top else ''}settled" if plan.until_settled else ""),
        stored=scheduled - coordinator.games_to_play(),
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
