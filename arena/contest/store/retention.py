"""Deletes a contest's old games and versions, so that its database stops growing."""

from collections.abc import Callable
from typing import Final

from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.results.store import pruning
from arena.results.store.database import writing

RETIRED_GAMES: Final = 200_000
RETIRED_TABLES: Final = 2_000
VERSIONS_EACH: Final = 10
SUBMISSIONS_EACH: Final = 50


def sweep(db: Database, has_time: Callable[[], bool]) -> bool:
    """Delete a contest's old games, uploads and bot versions, so that its database stays small.

    Stop early and return False if `has_time` returns False. Return True when all is done.
    """
    with writing(db):
        for table in pruning.expired_tables(db, tables=RETIRED_TABLES, games=RETIRED_GAMES):
            pruning.drop_table(db, table)
            if not has_time():
                return False
        _drop_submissions(db)
        pruning.drop_unused_versions(db, keep=_still_submitted(db))
    return True


def _drop_submissions(db: Database) -> None:
    """Delete a contest's old uploads, but keep each entrant's bot versions that played last."""
    past = (
        "status IN ('replaced', 'rejected') AND id IN (SELECT id FROM (SELECT id, row_number() "
        "OVER (PARTITION BY account ORDER BY {} DESC) AS place FROM submissions) WHERE place > ?)"
    ).format
    unused = past("coalesce(activated, 0)")
    db.execute(
        f"UPDATE submissions SET version = NULL WHERE version NOTNULL AND {unused}", [VERSIONS_EACH]
    )
    db.execute(f"DELETE FROM submissions WHERE version ISNULL AND {past('id')}", [SUBMISSIONS_EACH])


def _still_submitted(db: Database) -> set[Entrant]:
    rows = db.execute(
        "SELECT name, version, rival FROM submissions JOIN accounts ON accounts.id = account"
    )
    return {Entrant(name, version) for name, *both in rows for version in both if version}
