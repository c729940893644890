"""Chooses which stored games a rating table rests on, and rates them."""

from collections.abc import Collection

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.bots import Entrant, Lineup
from arena.records.tally import Tally
from arena.results.ratings import DEFAULT_MARGIN, Standings, standings
from arena.results.store import runs
from arena.results.store.database import NoResults, snapshot, writing
from arena.results.store.evidence import rated_evidence, run_evidence, save_ratings
from arena.results.store.runs import Run


class Board(Struct, frozen=True):
    """Evidence to rate, and the run whose rules, table size and bots it has."""

    run: Run
    evidence: dict[Lineup, Tally]

    @property
    def games(self) -> int:
        return sum(tally.games for tally in self.evidence.values())

    @property
    def bots(self) -> set[Entrant]:
        return {bot for lineup in self.evidence for bot in lineup}

    def standings(self, margin: float | None = None) -> Standings:
        """A run that chose when to stop keeps the wider ranges that this calls for."""
        margin = margin or self.run.options.get("margin", DEFAULT_MARGIN)
        sequential = self.run.options.get("until_settled", False)
        return standings(self.evidence, margin=margin, sequential=sequential)

    def among(self, bots: Collection[Entrant]) -> "Board":
        wanted = set(bots)
        return Board(self.run, {k: v for k, v in self.evidence.items() if wanted.issuperset(k)})


def current_board(
    db: Database,
    *,
    run: str | None = None,
    rules: Rules | None = None,
    players: int | None = None,
    all_versions: bool = False,
    without: Collection[Entrant] = (),
) -> Board:
    """The latest tournament's bots with all their rated games, or one run's own games."""
    with snapshot(db):
        if run is None:
            board = board_of(db, runs.latest_tournament(db, rules, players), all_versions)
        else:
            board = _one_run(db, runs.find_run(db, run), rules, players)
    return board.among(board.bots.difference(without))


def board_of(db: Database, run: Run, all_versions: bool = False) -> Board:
    """Every rated game among a tournament's bots, whichever run played it."""
    board = Board(run, rated_evidence(db, run.rules, run.players))
    return board if all_versions else board.among(_rated_bots(db, run))


def refresh_ratings(db: Database, rules: Rules, players: int) -> tuple[Board, Standings] | None:
    """Bring the database's `ratings` table up to date. None if there is nothing left to rate."""
    try:
        board = current_board(db, rules=rules, players=players)
    except NoResults:
        save_ratings(db, rules, players, [])
        return None
    table = board.standings()
    save_ratings(db, rules, players, map(structs.asdict, table.rows))
    return board, table


def drop_run(db: Database, run_id: int) -> None:
    """Forget a run and rate what is left, both or neither."""
    with writing(db):
        run = runs.find_run(db, str(run_id))
        runs.forget_run(db, run)
        refresh_ratings(db, run.rules, run.players)


def _one_run(db: Database, run: Run, rules: Rules | None, players: int | None) -> Board:
    if run.kind != "tournament":
        raise ArenaError(
            f"Run {run.id} is a {run.kind} run, and only tournaments are rated. "
            "`arena runs` lists them."
        )
    if rules not in (None, run.rules) or players not in (None, run.players):
        raise ArenaError(
            f"Run {run.id} was played under {run.rules.name} rules at {run.players} seats. "
            "Leave out --rules and --players."
        )
    return Board(run, run_evidence(db, run)).among(_rated_bots(db, run))


def _rated_bots(db: Database, run: Run) -> list[Entrant]:
    return [e.entrant for e in runs.entries_of(db, run) if e.entrant and e.benched is None]
