"""Reads a chosen stretch of one table's deals, whichever run played them.

A table may hold more deals than a run asks for, and `compare` and `grade` must not see those.
"""

from collections.abc import Iterable, Iterator
from typing import Final

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.game.engine import End
from arena.game.events import FaultKind, history_of
from arena.records.games import PlayedGame, unpack_hands, unpack_log
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.store.runs import as_json

Ranges = list[tuple[int, int]]
"""Deal numbers, as the start and the stop of each stretch."""

_PAGE: Final = 5000  # deals
_PLACE: Final = "CAST(substr(seating, seat + 1, 1) AS INTEGER)"  # of a fault's seat
_STRETCH: Final = "table_id = :table AND deal >= :start AND deal < :stop"


class FaultCount(Struct, frozen=True):
    """The faults of one kind at one place in a lineup, with the first as an example."""

    place: int
    kind: FaultKind
    count: int
    game: int
    detail: str


def merged(ranges: Ranges) -> Ranges:
    """The same numbers in as few ranges as hold them, in order."""
    result: Ranges = []
    for start, stop in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(stop, result[-1][1]))
        else:
            result.append((start, stop))
    return result


def first_gap(ranges: Ranges) -> int:
    """The lowest deal number that is in none of the ranges."""
    return next((stop for start, stop in merged(ranges) if start == 0), 0)


def stored_deals(db: Database, tables: Iterable[Table]) -> dict[int, Ranges]:
    """By table id, the deals that need no playing."""
    stored: dict[int, Ranges] = {table.id: [] for table in tables}
    for table_id, ranges in db.execute(
        "SELECT table_id, deals FROM tallies WHERE table_id IN (SELECT value FROM json_each(?))",
        [as_json(list(stored))],
    ):
        stored[table_id] += msgspec.json.decode(ranges, type=Ranges)
    return {table_id: merged(ranges) for table_id, ranges in stored.items()}


def deals_in_a_row(db: Database, table: Table) -> int:
    """How many deals are stored from the first on. Those past a gap are no fair sample."""
    return first_gap(stored_deals(db, [table])[table.id])


def tally_of_ranges(
    db: Database, table_id: int, players: int, ranges: Ranges, *, missed_calls: bool = False
) -> Tally:
    """Missed calls are counted only on request, since that takes every game's events."""
    tally = Tally.empty(players)
    events = "hands, log" if missed_calls else "'', x''"
    pages = (
        {"table": table_id, "start": first, "stop": min(first + _PAGE, stop)}
        for start, stop in ranges
        for first in range(start, stop, _PAGE)
    )
    for page in pages:
        games = [
            PlayedGame(0, 0, seating, hands, None, log, "out", winners, 0)
            for seating, winners, hands, log in db.execute(
                f"SELECT seating, winners, {events} FROM games WHERE {_STRETCH} "
                "ORDER BY deal, rotation",
                page,
            )
        ]
        tally.add(Tally.of(games, players))
        faults = f"SELECT {_PLACE} FROM games CROSS JOIN faults ON game_id = id WHERE {_STRETCH}"
        for (place,) in db.execute(faults, page):
            tally.faults[place] += 1
        for game in games if missed_calls else ():
            for seat in seats_that_missed_a_call(game):
                tally.missed_calls[int(game.seating[seat])] += 1
    return tally


def faults_of(db: Database, table: Table, deals: range) -> list[FaultCount]:
    """The commonest first."""
    rows = db.execute(
        f"SELECT {_PLACE} AS place, kind, count(*), id, detail, min(deal * 8 + rotation) "
        "FROM games CROSS JOIN faults ON game_id = id "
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


def points_by_deal(db: Database, table: Table, deals: range, place: int) -> list[float]:
    """For each deal, the mean points of `place` over its rotations."""
    rows = db.execute(
        "SELECT avg(CASE WHEN instr(winners, instr(seating, :place) - 1) "
        f"THEN 1.0 / length(winners) ELSE 0 END) FROM games WHERE {_STRETCH} "
        "GROUP BY deal ORDER BY deal",
        _stretch(table, deals) | {"place": str(place)},
    )
    return [points for (points,) in rows]


def game_lengths(db: Database, tables: Iterable[Table], deals: int) -> list[tuple[End, int]]:
    """How each game of the first deals ended, and its tricks. It stops at a table's first gap."""
    query = "SELECT ending, tricks FROM games WHERE table_id = ? AND deal < ?"
    return [
        game
        for table_id, ranges in stored_deals(db, tables).items()
        for game in db.execute(query, [table_id, min(deals, first_gap(ranges))])
    ]


def seats_that_missed_a_call(game: PlayedGame) -> Iterator[int]:
    """The seat of each play that left one card, and came without the call."""
    held = [*map(len, unpack_hands(game.hands))]
    for event in history_of(unpack_log(game.log)):
        if event.seat is not None and event.type in ("draw", "play"):
            held[event.seat] += 1 if event.type == "draw" else -1
            if event.type == "play" and held[event.seat] == 1 and not event.announce:
                yield event.seat


def _stretch(table: Table, deals: range) -> dict[str, int]:
    return {"table": table.id, "start": deals.start, "stop": deals.stop}
