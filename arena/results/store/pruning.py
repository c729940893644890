"""Removes results and versions. Call these inside `writing`."""

from collections.abc import Collection
from typing import Final, Literal

from sqlite_utils import Database

from arena.records.bots import Entrant

# The highest id stays: SQLite would give it to a new table, and a worker may still know it.
_EXPIRED_TABLES: Final = """
    SELECT id FROM (
        SELECT id, row_number() OVER newest AS place, total(games) OVER newest AS so_far
        FROM tables LEFT JOIN tallies ON table_id = id
        WHERE id NOT IN (SELECT table_id FROM run_tables)
        WINDOW newest AS (ORDER BY id DESC)
    ) WHERE (place > ? OR so_far > ?) AND id < (SELECT max(id) FROM tables) ORDER BY id
"""
_UNUSED_VERSIONS: Final = """
    SELECT id, bot, version FROM versions WHERE id NOT IN (SELECT version_id FROM tags)
        AND id NOT IN (SELECT version_id FROM entries WHERE version_id NOTNULL)
        AND id NOT IN (SELECT version_id FROM places)
"""


def drop_games(db: Database, column: Literal["run_id", "table_id"], id: int) -> None:
    games = f"SELECT id FROM games WHERE {column} = ?"
    for name in ("faults", "output"):
        db.execute(f"DELETE FROM {name} WHERE game_id IN ({games})", [id])
    for name in ("games", "tallies"):
        db.execute(f"DELETE FROM {name} WHERE {column} = ?", [id])


def unschedule(db: Database, run_id: int, version_id: int) -> None:
    """Take a version and its tables out of a run. Their games can still be watched."""
    own = "table_id IN (SELECT table_id FROM places WHERE version_id = ?)"
    for name, which in (("run_tables", own), ("entries", "version_id = ?")):
        db.execute(f"DELETE FROM {name} WHERE run_id = ? AND {which}", [run_id, version_id])


def expired_tables(db: Database, *, tables: int, games: int) -> list[int]:
    """Of those that no run schedules, all but the newest that fit these limits."""
    return [id for (id,) in db.execute(_EXPIRED_TABLES, [tables, games])]


def drop_table(db: Database, table_id: int) -> None:
    drop_games(db, "table_id", table_id)
    db.execute("DELETE FROM places WHERE table_id = ?", [table_id])
    db.execute("DELETE FROM tables WHERE id = ?", [table_id])


def drop_unused_versions(db: Database, keep: Collection[Entrant]) -> None:
    """Those with no label, no run and no table."""
    rows = db.execute(_UNUSED_VERSIONS)
    if unused := [(id,) for id, bot, version in rows if Entrant(bot, version) not in keep]:
        db.conn.executemany("DELETE FROM files WHERE version_id = ?", unused)
        db.conn.executemany("DELETE FROM versions WHERE id = ?", unused)
        db.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM files)")
