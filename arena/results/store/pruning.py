"""Deletes games, tables and bot versions. Call these functions inside a `writing` block."""

from bisect import bisect
from collections.abc import Collection
from itertools import accumulate
from typing import Final, Literal

from sqlite_utils import Database

from arena.records.bots import Entrant

# The table with the highest id is never deleted. SQLite would reuse that id for a new table, while
# a worker may still know it as the old table.
_EXPIRED_TABLES: Final = """
    SELECT id FROM (
        SELECT id, row_number() OVER newest AS place, total(games) OVER newest AS so_far
        FROM tables LEFT JOIN tallies ON table_id = id
        WHERE id NOT IN (SELECT table_id FROM run_tables)
        WINDOW newest AS (ORDER BY id DESC)
    ) WHERE (place > ? OR so_far > ?) AND id < (SELECT max(id) FROM tables) ORDER BY id
"""
_UNUSED_VERSIONS: Final = """
    SELECT bot, version FROM versions WHERE id NOT IN (SELECT version_id FROM tags)
        AND id NOT IN (SELECT version_id FROM entries WHERE version_id NOTNULL)
        AND id IN (SELECT version_id FROM files)
"""


def drop_games(db: Database, column: Literal["run_id", "table_id"], id: int) -> None:
    games = f"SELECT id FROM games WHERE {column} = ?"
    for name in ("faults", "output"):
        db.execute(f"DELETE FROM {name} WHERE game_id IN ({games})", [id])
    for name in ("games", "tallies"):
        db.execute(f"DELETE FROM {name} WHERE {column} = ?", [id])


def unschedule(db: Database, run_id: int, version_id: int) -> None:
    """Remove a bot version, and the tables where it plays, from a run's schedule.

    The games that were played at those tables can still be replayed.
    """
    own = "table_id IN (SELECT table_id FROM places WHERE version_id = ?)"
    for name, which in (("run_tables", own), ("entries", "version_id = ?")):
        db.execute(f"DELETE FROM {name} WHERE run_id = ? AND {which}", [run_id, version_id])


def expired_tables(db: Database, *, tables: int, games: int) -> list[int]:
    """Return the ids of old game tables (groups of bots) that no run uses and can be deleted.

    The newest unused tables are kept, up to `tables` tables and `games` games in total.
    """
    return [id for (id,) in db.execute(_EXPIRED_TABLES, [tables, games])]


def drop_table(db: Database, table_id: int) -> None:
    drop_games(db, "table_id", table_id)
    db.execute("DELETE FROM places WHERE table_id = ?", [table_id])
    db.execute("DELETE FROM tables WHERE id = ?", [table_id])


def drop_files(db: Database, bots: Collection[Entrant]) -> None:
    """Delete the source files that `db` holds for `bots`. Their games can still be replayed."""
    db.conn.executemany(
        "DELETE FROM files WHERE version_id = "
        "(SELECT id FROM versions WHERE bot = ? AND version = ?)",
        [(bot.name, bot.version) for bot in bots],
    )
    db.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM files)")


def drop_unused_versions(db: Database, keep: Collection[Entrant]) -> None:
    """Delete the files of bot versions that have no label, are in no run and are not in `keep`.

    A version that has no games either is deleted altogether.
    """
    unused = [Entrant(*row) for row in db.execute(_UNUSED_VERSIONS) if Entrant(*row) not in keep]
    if unused:
        drop_files(db, unused)
    db.execute(
        "DELETE FROM versions WHERE id NOT IN (SELECT version_id FROM files) "
        "AND id NOT IN (SELECT version_id FROM places) AND id NOT IN (SELECT version_id FROM tags) "
        "AND id NOT IN (SELECT version_id FROM entries WHERE version_id NOTNULL)"
    )


def drop_oldest_output(db: Database, run_id: int, version_id: int, keep: int) -> int:
    """Delete a bot version's oldest printed output in a run, leaving at most `keep` characters.

    Return the number of characters that are left.
    """
    rows = db.execute(
        "SELECT output.rowid, length(text) FROM places CROSS JOIN games USING (table_id) "
        "CROSS JOIN output ON game_id = games.id WHERE version_id = ? AND run_id = ? "
        "AND seat = instr(seating, place) - 1 ORDER BY game_id DESC",
        [version_id, run_id],
    ).fetchall()
    totals = list(accumulate(length for _, length in rows))
    kept = bisect(totals, keep)
    db.conn.executemany("DELETE FROM output WHERE rowid = ?", [row[:1] for row in rows[kept:]])
    return totals[kept - 1] if kept else 0
