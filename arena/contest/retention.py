"""What a contest forgets, so that its database stops growing. The rule is in docs/contest.md."""

from time import monotonic
from typing import Final

from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.results.store.database import writing
from arena.results.store.runs import Run
from arena.results.store.versions import version_ids

RETIRED_GAMES: Final = 200_000
RETIRED_TABLES: Final = 2_000
VERSIONS_EACH: Final = 10
SUBMISSIONS_EACH: Final = 50

_EVERY: Final = 5.0  # seconds
_AT_A_TIME: Final = 0.1  # seconds, since uploads wait for the database meanwhile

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
    SELECT id FROM versions WHERE id NOT IN (SELECT version_id FROM tags)
        AND id NOT IN (SELECT version_id FROM entries WHERE version_id NOTNULL)
        AND NOT EXISTS (SELECT 1 FROM places WHERE version_id = versions.id)
        AND NOT EXISTS (
            SELECT 1 FROM accounts JOIN submissions ON account = accounts.id
            WHERE name = bot AND versions.version IN (submissions.version, rival)
        )
"""


def retire(db: Database, ladder: Run, bot: Entrant) -> None:
    """Take a version and its tables off the ladder's schedule. Their games can still be watched."""
    version_id = version_ids(db)[bot]
    own = "table_id IN (SELECT table_id FROM places WHERE version_id = ?)"
    with writing(db):
        for table, which in (("run_tables", own), ("entries", "version_id = ?")):
            db.execute(f"DELETE FROM {table} WHERE run_id = ? AND {which}", [ladder.id, version_id])


class Sweeper:
    """Works in short spells."""

    def __init__(self, db: Database) -> None:
        self._db, self._next = db, 0.0

    def step(self) -> None:
        if monotonic() >= self._next:
            done = sweep(self._db, monotonic() + _AT_A_TIME)
            self._next = monotonic() + (_EVERY if done else 3 * _AT_A_TIME)


def sweep(db: Database, deadline: float) -> bool:
    """False if the deadline came first."""
    with writing(db):
        for (table,) in db.execute(_EXPIRED_TABLES, [RETIRED_TABLES, RETIRED_GAMES]).fetchall():
            _drop_table(db, table)
            if monotonic() > deadline:
                return False
        _drop_submissions(db)
        _drop_versions(db)
    return True


def _drop_table(db: Database, table_id: int) -> None:
    games = "SELECT id FROM games WHERE table_id = ?"
    for name in ("faults", "output"):
        db.execute(f"DELETE FROM {name} WHERE game_id IN ({games})", [table_id])
    for name in ("games", "tallies", "places"):
        db.execute(f"DELETE FROM {name} WHERE table_id = ?", [table_id])
    db.execute("DELETE FROM tables WHERE id = ?", [table_id])


def _drop_submissions(db: Database) -> None:
    """Those that played last keep their files, and no run of rejected uploads pushes them out."""
    past = (
        "status IN ('replaced', 'rejected') AND id IN (SELECT id FROM (SELECT id, row_number() "
        "OVER (PARTITION BY account ORDER BY {} DESC) AS place FROM submissions) WHERE place > ?)"
    ).format
    db.execute(
        f"UPDATE submissions SET version = NULL WHERE version NOTNULL AND {past('activated')}",
        [VERSIONS_EACH],
    )
    db.execute(f"DELETE FROM submissions WHERE version ISNULL AND {past('id')}", [SUBMISSIONS_EACH])


def _drop_versions(db: Database) -> None:
    if unused := db.execute(_UNUSED_VERSIONS).fetchall():
        db.conn.executemany("DELETE FROM files WHERE version_id = ?", unused)
        db.conn.executemany("DELETE FROM versions WHERE id = ?", unused)
        db.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM files)")
