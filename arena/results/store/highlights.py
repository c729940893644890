"""Finds a few games and faults worth showing, without reading all the others."""

from collections.abc import Collection
from hashlib import blake2b
from typing import Final, Literal

from msgspec import Struct
from sqlite_utils import Database

from arena.game.events import FaultKind
from arena.records.causes import Cause
from arena.records.games import StoredGame
from arena.results.store.evidence import BENCHED_TABLES
from arena.results.store.games import SEAT, GameReader
from arena.results.store.runs import Run, as_json

Result = Literal["won", "lost", "tied", "fault"]

_RESULTS: Final[dict[Result | None, str]] = {
    None: "1",
    "won": f"length(winners) = 1 AND instr(winners, {SEAT})",
    "lost": f"NOT instr(winners, {SEAT})",
    "tied": f"length(winners) > 1 AND instr(winners, {SEAT})",
    "fault": f"EXISTS (SELECT 1 FROM faults WHERE game_id = games.id AND seat = {SEAT})",
}


class StoredFault(Struct, frozen=True):
    game: int
    events: int  # of the game
    kind: FaultKind
    cause: Cause


def fingerprint(db: Database) -> str:
    """Changes whenever stored results do. It rests on nothing secret."""
    queries = (
        "SELECT id, label, started, finished, deals, sandbox FROM runs",
        "SELECT run_id, sum(games) FROM tallies GROUP BY run_id",
        "SELECT run_id, bot FROM entries WHERE benched IS NOT NULL",
        "SELECT bot, label, version_id FROM tags",
    )
    state = as_json([db.execute(query).fetchall() for query in queries])
    return blake2b(state.encode(), digest_size=8).hexdigest()


def rated_tables(db: Database, run: Run, *, pooled: bool) -> dict[int, set[int]]:
    """Each table's id, with the runs that played there.

    They are the tables of `rated_evidence` if `pooled`, and otherwise those of `run_evidence`.
    """
    chosen = (
        "kind = 'tournament' AND rules = :rules AND players = :players "
        f"AND table_id NOT IN ({BENCHED_TABLES})"
        if pooled
        else "table_id IN (SELECT table_id FROM run_tables WHERE run_id = :run)"
    )
    tables: dict[int, set[int]] = {}
    for table_id, run_id in db.execute(
        f"SELECT table_id, run_id FROM tallies JOIN runs ON runs.id = run_id WHERE {chosen}",
        {"rules": as_json(run.rules), "players": run.players, "run": run.id},
    ):
        tables.setdefault(table_id, set()).add(run_id)
    return tables


def progress(db: Database, run: Run) -> tuple[int, int]:
    """The games stored and the games scheduled, at the run's tables that have no benched bot."""
    tables, stored = db.execute(
        "SELECT count(*), total(min(:each, games)) FROM ("
        "  SELECT (SELECT total(games) FROM tallies WHERE table_id = run_tables.table_id) AS games"
        "  FROM run_tables WHERE run_id = :run AND table_id NOT IN ("
        "    SELECT table_id FROM entries CROSS JOIN places USING (version_id)"
        "    WHERE run_id = :run AND benched IS NOT NULL))",
        {"run": run.id, "each": run.deals * run.players},
    ).fetchone()
    return int(stored), tables * run.deals * run.players


def first_games(
    db: Database, table_id: int, version_id: int, result: Result, limit: int
) -> list[tuple[int, int, bool]]:
    """A bot's earliest deals with this result: each game's id, length, and if it has a fault."""
    rows = db.execute(
        "SELECT id, length(log) / 2, EXISTS (SELECT 1 FROM faults WHERE game_id = games.id) "
        "FROM places CROSS JOIN games USING (table_id) "
        f"WHERE places.table_id = ? AND +version_id = ? AND {_RESULTS[result]} "
        "ORDER BY place, deal, rotation LIMIT ?",
        [table_id, version_id, limit],
    )
    return [(id, events, bool(faulty)) for id, events, faulty in rows]


def latest_faults(
    db: Database, version_id: int, tables: Collection[int], limit: int
) -> list[StoredFault]:
    rows = db.execute(
        "SELECT game_id, length(log) / 2, kind, cause, detail, exception, origin "
        "FROM faults CROSS JOIN games ON id = game_id "
        "WHERE version_id = ? AND +table_id IN (SELECT value FROM json_each(?)) "
        "ORDER BY game_id DESC LIMIT ?",
        [version_id, as_json(list(tables)), limit],
    )
    return [StoredFault(id, events, kind, Cause(*cause)) for id, events, kind, *cause in rows]


def games_by_id(db: Database, ids: Collection[int]) -> dict[int, StoredGame]:
    found = GameReader(db).select(
        "id IN (SELECT value FROM json_each(:ids))", {"ids": as_json(list(ids))}
    )
    return {game.id: game for game in found}


def games_before(
    db: Database, before: int, limit: int, bot: str | None = None, result: Result | None = None
) -> list[StoredGame]:
    """The newest games below an id. `result` is that of `bot`, or without one of any seat."""
    seated = "version_id IN (SELECT id FROM versions WHERE bot = :bot)"
    conditions = ["id < :before"]
    if bot is not None:
        conditions.append(f"+table_id IN (SELECT table_id FROM places WHERE {seated})")
    if result == "fault":
        conditions.append("id IN (SELECT game_id FROM faults)")
    elif result == "tied":
        conditions.append("length(winners) > 1")
    if result is not None:
        conditions.append(
            "EXISTS (SELECT 1 FROM places WHERE table_id = games.table_id "
            f"AND (:bot IS NULL OR +{seated}) AND {_RESULTS[result]})"
        )
    return GameReader(db).select(
        f"{' AND '.join(conditions)} ORDER BY id DESC LIMIT :limit",
        {"before": before, "bot": bot, "limit": limit},
    )
