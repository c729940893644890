"""What a contest forgets, so that its database stops growing. The rule is in docs/contest.md."""

from time import monotonic
from typing import Final

from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.results.store import pruning
from arena.results.store.database import writing

RETIRED_GAMES: Final = 200_000
RETIRED_TABLES: Final = 2_000
VERSIONS_EACH: Final = 10
SUBMISSIONS_EACH: Final = 50

_EVERY: Final = 5.0  # seconds
_AT_A_TIME: Final = 0.1  # seconds, since uploads wait for the database meanwhile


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
        for table in pruning.expired_tables(db, tables=RETIRED_TABLES, games=RETIRED_GAMES):
            pruning.drop_table(db, table)
            if monotonic() > deadline:
                return False
        _drop_submissions(db)
        pruning.drop_unused_versions(db, keep=_still_submitted(db))
    return True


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


def _still_submitted(db: Database) -> set[Entrant]:
    rows = db.execute(
        "SELECT name, version, rival FROM submissions JOIN accounts ON accounts.id = account"
    )
    return {Entrant(name, version) for name, *both in rows for version in both if version}
