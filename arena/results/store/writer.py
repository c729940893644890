"""Stores what matches bring back. A match is one transaction, so no deal is stored in part."""

from collections.abc import Iterable, Sequence
from typing import Final

import msgspec
from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.games import PlayedGame
from arena.records.matches import MatchResult, Played, Table
from arena.records.tally import Tally
from arena.results.store.database import writing
from arena.results.store.runs import Run, as_json
from arena.results.store.versions import version_ids

OUTPUT_PER_RUN: Final = 16 << 20
"""Characters kept of one bot's output in one run. Past it, only games with a fault keep theirs."""
_OUTPUT_WITH_FAULTS: Final = 2 * OUTPUT_PER_RUN

Ranges = list[tuple[int, int]]


class Writer:
    def __init__(self, db: Database, run: Run, tables: Iterable[Table]) -> None:
        self._db = db
        self._run = run
        self._ids = ids = version_ids(db)
        self._places = {table.id: [ids[bot] for bot in table.lineup] for table in tables}
        rows = db.execute("SELECT version_id, output_kept FROM entries WHERE run_id = ?", [run.id])
        self._output_kept: dict[int, int] = dict(rows.fetchall())

    def stored_deals(self) -> dict[int, Ranges]:
        """By table id, the deals that need no playing, whichever run stored them."""
        stored: dict[int, Ranges] = {}
        for table_id, ranges in self._db.execute(
            "SELECT table_id, deals FROM run_tables JOIN tallies USING (table_id) "
            "WHERE run_tables.run_id = ?",
            [self._run.id],
        ):
            stored.setdefault(table_id, []).extend(msgspec.json.decode(ranges, type=Ranges))
        return {table_id: merged(ranges) for table_id, ranges in stored.items()}

    def stored_strikes(self) -> list[tuple[Entrant, int, str, str]]:
        """Each strike at this run's tables: the bot, the deal number, the kind and the detail."""
        entrants = {id: bot for bot, id in self._ids.items()}
        rows = self._db.execute(
            "SELECT version_id, deal, kind, detail FROM faults CROSS JOIN games ON id = game_id "
            "WHERE strike AND table_id IN (SELECT table_id FROM run_tables WHERE run_id = ?)",
            [self._run.id],
        )
        return [(entrants[id], deal, kind, detail) for id, deal, kind, detail in rows]

    def bench(self, bot: Entrant, cause: Cause) -> None:
        with writing(self._db):
            self._db.execute(
                "UPDATE entries SET cause = ?, benched = ?, exception = ?, origin = ? "
                "WHERE run_id = ? AND version_id = ?",
                [*msgspec.structs.astuple(cause), self._run.id, self._ids[bot]],
            )

    def add(self, result: MatchResult) -> None:
        connection = self._db.conn
        with writing(self._db):
            last = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'games'")
            next_id = (last.fetchone() or [0])[0] + 1
            for played in result.played:
                self._add_games(played, next_id)
                self._add_tally(played)
                next_id += len(played.games)
            for bot, used in result.time_used:
                version_id = self._ids[bot]
                connection.execute(
                    "UPDATE entries SET decisions = decisions + ?, seconds = seconds + ?, "
                    "slowest = max(slowest, ?), output_kept = ? "
                    "WHERE run_id = ? AND version_id = ?",
                    (
                        *msgspec.structs.astuple(used),
                        self._output_kept[version_id],
                        self._run.id,
                        version_id,
                    ),
                )

    def _add_games(self, played: Played, first_id: int) -> None:
        run_id, table_id = self._run.id, played.table
        # Straight to sqlite3: this runs for every game, and a dict for each would double its cost.
        self._db.conn.executemany(
            "INSERT INTO games (id, run_id, table_id, deal, rotation, seating, hands, upcard, "
            "ending, winners, tricks, log) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    id,
                    run_id,
                    table_id,
                    game.deal,
                    game.rotation,
                    game.seating,
                    game.hands,
                    game.upcard,
                    game.end,
                    game.winners,
                    game.tricks,
                    game.log,
                )
                for id, game in enumerate(played.games, first_id)
            ],
        )
        for id, game in enumerate(played.games, first_id):
            if game.faults or game.output:
                self._add_remarks(id, game, self._places[table_id])

    def _add_remarks(self, game_id: int, game: PlayedGame, places: Sequence[int]) -> None:
        versions = [places[int(place)] for place in game.seating]
        for fault in game.faults:
            self._db.conn.execute(
                "INSERT INTO faults (game_id, seat, version_id, kind, strike, cause, detail, "
                "exception, origin) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    game_id,
                    fault.seat,
                    versions[fault.seat],
                    fault.kind,
                    fault.strike,
                    *msgspec.structs.astuple(fault.cause),
                ),
            )
        allowed = _OUTPUT_WITH_FAULTS if game.faults else OUTPUT_PER_RUN
        for output in game.output:
            version_id = versions[output.seat]
            if self._output_kept[version_id] < allowed:
                self._output_kept[version_id] += len(output.text)
                self._db.conn.execute(
                    "INSERT INTO output VALUES (?, ?, ?, ?)",
                    (game_id, output.event, output.seat, output.text),
                )

    def _add_tally(self, played: Played) -> None:
        key = (played.table, self._run.id)
        tally = Tally.empty(played.tally.players)
        ranges = [(game.deal, game.deal + 1) for game in played.games[:: tally.players]]
        query = "SELECT deals, sums FROM tallies WHERE table_id = ? AND run_id = ?"
        if row := self._db.conn.execute(query, key).fetchone():
            ranges += msgspec.json.decode(row[0], type=Ranges)
            tally = msgspec.json.decode(row[1], type=Tally)
        tally.add(played.tally)
        self._db.conn.execute(
            "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?, ?, ?)",
            (*key, tally.games, as_json(merged(ranges)), as_json(tally)),
        )


def merged(ranges: Ranges) -> Ranges:
    """The same numbers in as few ranges as hold them, in order."""
    result: Ranges = []
    for start, stop in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(stop, result[-1][1]))
        else:
            result.append((start, stop))
    return result
