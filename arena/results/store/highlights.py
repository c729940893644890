"""Quick queries that find a few example games and faults, without reading every game."""

from collections.abc import Mapping
from contextlib import closing
from hashlib import blake2b
from itertools import islice

from msgspec import Struct
from sqlite_utils import Database

from arena.records.causes import Cause
from arena.results.store.runs import as_json
from arena.results.store.search import RESULT_SQL, GameResult


class StoredFault(Struct, frozen=True):
    game: int
    events: int  # the number of events in the game
    seat: int
    cause: Cause


def fingerprint(db: Database) -> str:
    """Return a hash that changes whenever the stored results change. It is safe to publish."""
    queries = (
        "SELECT id, label, started, finished, deals, sandbox FROM runs",
        "SELECT run_id, sum(games) FROM tallies GROUP BY run_id",
        "SELECT run_id, bot, version_id, benched IS NULL, dismissed FROM entries",
        "SELECT bot, label, version_id FROM tags",
    )
    state = as_json([db.execute(query).fetchall() for query in queries])
    return blake2b(state.encode(), digest_size=8).hexdigest()


def first_games(
    db: Database, table_id: int, version_id: int, result: GameResult, limit: int
) -> list[tuple[int, int, bool]]:
    """Return up to `limit` games at one table in which a bot version had this `result`.

    The earliest deals come first. Each game is (game id, number of events, whether any bot made a
    fault).
    """
    rows = db.execute(
        "SELECT id, length(log) / 2, EXISTS (SELECT 1 FROM faults WHERE game_id = games.id) "
        "FROM places CROSS JOIN games USING (table_id) "
        f"WHERE places.table_id = ? AND +version_id = ? AND {RESULT_SQL[result]} "
        "ORDER BY place, deal, rotation LIMIT ?",
        [table_id, version_id, limit],
    )
    return [(id, events, bool(faulty)) for id, events, faulty in rows]


def latest_faults(
    db: Database, version_id: int, deals: Mapping[int, int], limit: int
) -> list[StoredFault]:
    """Return up to `limit` of a bot version's faults, the newest first.

    `deals` maps table ids to numbers of deals. Only that many first deals of each table are
    searched.
    """
    rows = db.execute(
        "SELECT table_id, deal, game_id, length(log) / 2, seat, cause, detail, exception, origin "
        "FROM faults CROSS JOIN games ON id = game_id "
        "WHERE version_id = ? AND +table_id IN (SELECT value FROM json_each(?)) "
        "ORDER BY game_id DESC",
        [version_id, as_json(list(deals))],
    )
    found = (
        StoredFault(id, events, seat, Cause(*cause))
        for table_id, deal, id, events, seat, *cause in rows
        if deal < deals[table_id]
    )
    with closing(rows):
        return list(islice(found, limit))


def versions_with_games(db: Database) -> set[int]:
    rows = db.execute("SELECT DISTINCT version_id FROM tallies JOIN places USING (table_id)")
    return {version_id for (version_id,) in rows}


def game_ids(db: Database) -> tuple[int, int] | None:
    """Return the lowest and the highest id of the stored games, or None if there are none."""
    row = db.execute("SELECT (SELECT min(id) FROM games), (SELECT max(id) FROM games)").fetchone()
    return None if row[0] is None else row
