"""What the stored runs say of one version beside its score: games, time and faults."""

from collections.abc import Collection

from msgspec import Struct
from sqlite_utils import Database

from arena.game.events import FaultKind
from arena.records.bots import Entrant
from arena.records.limits import TimeUsed
from arena.results.store.runs import Run, as_json
from arena.results.store.versions import version_ids


class FaultsOfKind(Struct, frozen=True):
    """`game` and `detail` are those of the first."""

    kind: FaultKind
    count: int
    game: int
    detail: str


def games_by_version(db: Database) -> dict[int, int]:
    """By version id, its stored games of every kind."""
    rows = db.execute(
        "SELECT version_id, sum(games) FROM (SELECT DISTINCT version_id, table_id FROM places) "
        "JOIN tallies USING (table_id) GROUP BY version_id"
    )
    return dict(rows.fetchall())


def tables_like(db: Database, run: Run) -> set[int]:
    """The ids of the tables of all runs with this one's kind, rules and table size."""
    rows = db.execute(
        "SELECT table_id FROM run_tables JOIN runs ON runs.id = run_id "
        "WHERE kind = ? AND rules = ? AND players = ?",
        [run.kind, as_json(run.rules), run.players],
    )
    return {table_id for (table_id,) in rows}


def time_at(db: Database, bot: Entrant, tables: Collection[int]) -> TimeUsed:
    """Its thinking time in the runs that played at these tables."""
    row = db.execute(
        "SELECT total(decisions), total(seconds), coalesce(max(slowest), 0) FROM entries "
        "WHERE version_id = ? AND run_id IN "
        "(SELECT run_id FROM tallies WHERE table_id IN (SELECT value FROM json_each(?)))",
        [version_ids(db)[bot], as_json(list(tables))],
    ).fetchone()
    return TimeUsed(int(row[0]), row[1], row[2])


def faults_at(db: Database, bot: Entrant, tables: Collection[int]) -> list[FaultsOfKind]:
    """The commonest kind first."""
    rows = db.execute(
        "SELECT kind, count(*), min(id), detail FROM faults CROSS JOIN games ON id = game_id "
        "WHERE version_id = ? AND +table_id IN (SELECT value FROM json_each(?)) "
        "GROUP BY kind ORDER BY 2 DESC, kind",
        [version_ids(db)[bot], as_json(list(tables))],
    )
    return [FaultsOfKind(*row) for row in rows]
