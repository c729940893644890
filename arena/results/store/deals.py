"""Reads a chosen stretch of one table's deals, whichever run played them.

A table may hold more deals than a run asks for, and `compare` and `grade` must not see those.
"""

from collections.abc import Iterator
from typing import Final

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.game.events import FaultKind
from arena.records.games import PlayedGame
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.store.writer import Ranges, merged

_PAGE: Final = 5000  # deals
_STRETCH: Final = "table_id = :table AND deal >= :start AND deal < :stop"


class FaultCount(Struct, frozen=True):
    """The faults of one kind at one place in a lineup, with the first as an example."""

    place: int
    kind: FaultKind
    count: int
    game: int
    detail: str


def deals_in_a_row(db: Database, table: Table) -> int:
    """How many deals are stored from the first on.

    Those past a gap are no fair sample: when play is cut off, short games have finished first.
    """
    rows = db.execute("SELECT deals FROM tallies WHERE table_id = ?", [table.id])
    stored = merged([r for (ranges,) in rows for r in msgspec.json.decode(ranges, type=Ranges)])
    return stored[0][1] if stored and stored[0][0] == 0 else 0


def tally_of(db: Database, table: Table, deals: range) -> Tally:
    """The sums of these deals, without faults and missed calls."""
    players = len(table.lineup)
    tally = Tally.empty(players)
    for start in deals[::_PAGE]:
        rows = db.execute(
            f"SELECT seating, winners FROM games WHERE {_STRETCH} ORDER BY deal, rotation",
            _stretch(table, range(start, min(start + _PAGE, deals.stop))),
        )
        games = [PlayedGame(0, 0, seats, "", None, b"", "out", won, 0) for seats, won in rows]
        tally.add(Tally.of(games, players))
    return tally


def faults_of(db: Database, table: Table, deals: range) -> list[FaultCount]:
    """The commonest first."""
    rows = db.execute(
        "SELECT CAST(substr(seating, seat + 1, 1) AS INTEGER) AS place, kind, count(*), id, "
        "detail, min(deal * 8 + rotation) FROM games CROSS JOIN faults ON game_id = id "
        f"WHERE {_STRETCH} GROUP BY place, kind ORDER BY 3 DESC, place, kind",
        _stretch(table, deals),
    )
    return [FaultCount(*row[:-1]) for row in rows]  # SQLite takes id and detail from the min's row


def logs_of(db: Database, table: Table, deals: range, place: int) -> Iterator[bytes]:
    """Each game's events, deal by deal, and within a deal by the seat that `place` had."""
    rows = db.execute(
        f"SELECT log FROM games WHERE {_STRETCH} ORDER BY deal, instr(seating, :place)",
        _stretch(table, deals) | {"place": str(place)},
    )
    return (log for (log,) in rows)


def _stretch(table: Table, deals: range) -> dict[str, int]:
    return {"table": table.id, "start": deals.start, "stop": deals.stop}
