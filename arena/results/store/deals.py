"""Reads the results of a range of deals at one table, whichever run played them.

A table can hold more deals than a run asked for, and `compare` and `grade` must ignore the extra
deals.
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
"""A set of deal numbers, as (start, stop) pairs in which `stop` is not included."""

_PAGE: Final = 5000  # deals
# The lineup place of a fault's seat.
_PLACE: Final = "CAST(substr(seating, seat + 1, 1) AS INTEGER)"
_STRETCH: Final = "table_id = :table AND deal >= :start AND deal < :stop"


class FaultCount(Struct, frozen=True):
    """How often one bot at a table made one kind of fault.

    `place` is the bot's index in the lineup. `game` and `detail` describe the first such fault.
    """

    place: int
    kind: FaultKind
    count: int
    game: int
    detail: str


def merged(ranges: Ranges) -> Ranges:
    """Return the `ranges` of deal numbers sorted, with those that overlap or touch joined."""
    result: Ranges = []
    for start, stop in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(stop, result[-1][1]))
        else:
            result.append((start, stop))
    return result


def first_gap(ranges: Ranges) -> int:
    """Return the lowest deal number that is in none of the ranges."""
    return next((stop for start, stop in merged(ranges) if start == 0), 0)


def stored_deals(db: Database, tables: Iterable[Table]) -> dict[int, Ranges]:
    """Return the ranges of deals that are already stored for each table, by table id."""
    stored: dict[int, Ranges] = {table.id: [] for table in tables}
    for table_id, ranges in db.execute(
        "SELECT table_id, deals FROM tallies WHERE table_id IN (SELECT value FROM json_each(?))",
        [as_json(list(stored))],
    ):
        stored[table_id] += msgspec.json.decode(ranges, type=Ranges)
    return {table_id: merged(ranges) for table_id, ranges in stored.items()}


def deals_in_a_row(db: Database, table: Table) -> int:
    """Return how many deals are stored for the table, counting from deal 0 to the first gap.

    Deals after a gap would be a biased sample, because short games finish first.
    """
    return first_gap(stored_deals(db, [table])[table.id])


def tally_of_ranges(
    db: Database, table_id: int, players: int, ranges: Ranges, *, missed_calls: bool = False
) -> Tally:
    """Return the summed results of the stored games at one table whose deals are in `ranges`.

    Missed "Page One!" calls are counted only with `missed_calls`, since that reads every event.
    """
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
    """Count bots' faults, such as crashes, in the numbered `deals` at `table`.

    There is one count for each bot and kind of fault, and the most common comes first.
    """
    rows = db.execute(
        f"SELECT {_PLACE} AS place, kind, count(*), id, detail, min(deal * 8 + rotation) "
        "FROM games CROSS JOIN faults ON game_id = id "
        f"WHERE {_STRETCH} GROUP BY place, kind ORDER BY 3 DESC, place, kind",
        _stretch(table, deals),
    )
    return [FaultCount(*row[:-1]) for row in rows]  # SQLite takes id and detail from the min's row


def logs_of(db: Database, table: Table, deals: range, place: int) -> Iterator[bytes]:
    """Yield the event log, encoded as bytes, of each game of these `deals` at `table`.

    The games are sorted by deal, and then by the seat of the bot at index `place` in the lineup.
    """
    rows = db.execute(
        f"SELECT log FROM games WHERE {_STRETCH} ORDER BY deal, instr(seating, :place)",
        _stretch(table, deals) | {"place": str(place)},
    )
    return (log for (log,) in rows)


def points_by_deal(db: Database, table: Table, deals: range, place: int) -> list[float]:
    """Return one bot's average points per game in each of the numbered `deals` at `table`.

    `place` is the bot's index among the table's bots.
    """
    rows = db.execute(
        "SELECT avg(CASE WHEN instr(winners, instr(seating, :place) - 1) "
        f"THEN 1.0 / length(winners) ELSE 0 END) FROM games WHERE {_STRETCH} "
        "GROUP BY deal ORDER BY deal",
        _stretch(table, deals) | {"place": str(place)},
    )
    return [points for (points,) in rows]


def game_lengths(db: Database, tables: Iterable[Table], deals: int) -> list[tuple[End, int]]:
    """Return how each game ended and its number of tricks, for each table's first `deals` deals.

    Games after a table's first missing deal are left out.
    """
    query = "SELECT ending, tricks FROM games WHERE table_id = ? AND deal < ?"
    return [
        game
        for table_id, ranges in stored_deals(db, tables).items()
        for game in db.execute(query, [table_id, min(deals, first_gap(ranges))])
    ]


def seats_that_missed_a_call(game: PlayedGame) -> Iterator[int]:
    """Yield a player's seat each time it got down to one card without calling "Page One!"."""
    held = [*map(len, unpack_hands(game.hands))]
    for event in history_of(unpack_log(game.log)):
        if event.seat is not None and event.type in ("draw", "play"):
            held[event.seat] += 1 if event.type == "draw" else -1
            if event.type == "play" and held[event.seat] == 1 and not event.announce:
                yield event.seat


def _stretch(table: Table, deals: range) -> dict[str, int]:
    return {"table": table.id, "start": deals.start, "stop": deals.stop}
