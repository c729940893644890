"""Reads a bot version's number of games, thinking time and faults."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from sqlite_utils import Database

from arena.game.events import FaultKind
from arena.records.bots import Entrant
from arena.records.limits import TimeUsed
from arena.results.store.runs import as_json
from arena.results.store.versions import version_ids


class FaultsOfKind(Struct):
    """How often a bot made one kind of fault, such as a timeout.

    `game` is the id of the game with the first such fault, and `detail` is that fault's message.
    """

    kind: FaultKind
    count: int
    game: int
    detail: str


def games_by_version(db: Database) -> dict[int, int]:
    """Return the number of stored games of each bot version, by version id."""
    rows = db.execute(
        "SELECT version_id, sum(games) FROM (SELECT DISTINCT version_id, table_id FROM places) "
        "JOIN tallies USING (table_id) GROUP BY version_id"
    )
    return dict(rows.fetchall())


def time_at(db: Database, bot: Entrant, tables: Collection[int]) -> TimeUsed:
    """Return the bot's total thinking time in the runs that played at `tables`, given by id."""
    row = db.execute(
        "SELECT total(decisions), total(seconds), coalesce(max(slowest), 0) FROM entries "
        "WHERE version_id = ? AND run_id IN "
        "(SELECT run_id FROM tallies WHERE table_id IN (SELECT value FROM json_each(?)))",
        [version_ids(db)[bot], as_json(list(tables))],
    ).fetchone()
    return TimeUsed(int(row[0]), row[1], row[2])


def faults_at(db: Database, bot: Entrant, deals: Mapping[int, int]) -> list[FaultsOfKind]:
    """Count a bot's faults by kind, and return the most common kind first.

    `deals` maps each table id to the number of deals that count at that table.
    """
    found: dict[FaultKind, FaultsOfKind] = {}
    for table_id, deal, kind, game, detail in db.execute(
        "SELECT table_id, deal, kind, id, detail FROM faults CROSS JOIN games ON id = game_id "
        "WHERE version_id = ? ORDER BY game_id",
        [version_ids(db)[bot]],
    ):
        if deal < deals.get(table_id, 0):
            found.setdefault(kind, FaultsOfKind(kind, 0, game, detail)).count += 1
    return sorted(found.values(), key=lambda faults: (-faults.count, faults.kind))
