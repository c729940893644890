"""Stores the results that workers send back.

Each batch of results is one transaction, so a deal is never stored in part.
"""

from collections.abc import Iterable, Mapping
from typing import Final

import msgspec
from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.games import PlayedGame
from arena.records.matches import MatchResult, Played, Table
from arena.records.tally import Tally
from arena.results.store.database import writing
from arena.results.store.deals import Ranges, merged
from arena.results.store.pruning import drop_oldest_output
from arena.results.store.runs import Run, as_json

OUTPUT_PER_RUN: Final = 16 << 20
"""The characters of one bot's output that are kept for one run.

Past this, a run keeps the output only of games with a fault. A ladder, which has no end, deletes
the oldest output instead.
"""
_OUTPUT_WITH_FAULTS: Final = 2 * OUTPUT_PER_RUN

_GAMES_PER_INSERT = 32


class Writer:
    """Writes one run's games, faults, printed output and totals to the database."""

    def __init__(self, db: Database, run: Run) -> None:
        self._db = db
        self._run = run
        self._ids: dict[Entrant, int] = {}
        self._output_kept: dict[int, int] = {}  # characters, by version id
        self.read_entries()

    def read_entries(self) -> None:
        """Reload the list of the run's bots. Call this after bots have been added.

        Dismissed bots stay on the list, because another process can dismiss a bot that is playing.
        """
        rows = self._db.execute(
            "SELECT entries.bot, version, id, output_kept FROM entries "
            "JOIN versions ON id = version_id WHERE run_id = ?",
            [self._run.id],
        ).fetchall()
        self._ids = {Entrant(name, version): id for name, version, id, _ in rows}
        self._output_kept = {id: kept for *_, id, kept in rows}

    def stored_strikes(self, tables: Iterable[Table]) -> list[tuple[Entrant, int, str, str]]:
        """Return each stored case of a bot hanging, or of its process dying, at these `tables`.

        Each item is (bot, deal number, kind of fault, detail).
        """
        entrants = {id: bot for bot, id in self._ids.items()}
        rows = self._db.execute(
            "SELECT version_id, deal, kind, detail FROM faults CROSS JOIN games ON id = game_id "
            "WHERE strike AND +table_id IN (SELECT value FROM json_each(?))",
            [as_json([table.id for table in tables])],
        )
        return [(entrants[id], deal, kind, detail) for id, deal, kind, detail in rows]

    def bench(self, bot: Entrant, cause: Cause) -> None:
        """Record that the bot was removed from the run, and why."""
        with writing(self._db):
            self._db.execute(
                "UPDATE entries SET cause = ?, benched = ?, exception = ?, origin = ? "
                "WHERE run_id = ? AND version_id = ?",
                [*msgspec.structs.astuple(cause), self._run.id, self._ids[bot]],
            )

    def add(self, result: MatchResult, tables: Mapping[int, Table]) -> None:
        connection = self._db.conn
        with writing(self._db):
            last = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'games'")
            next_id = (last.fetchone() or [0])[0] + 1
            for played in result.played:
                self._add_games(played, tables[played.table], next_id)
                self._add_tally(played)
                next_id += len(played.games)
            for bot, used in result.time_used:
                version_id = self._ids[bot]
                if not self._run.kind.has_end and self._output_kept[version_id] > OUTPUT_PER_RUN:
                    self._output_kept[version_id] = drop_oldest_output(
                        self._db, self._run.id, version_id, keep=OUTPUT_PER_RUN // 2
                    )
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

    def _add_games(self, played: Played, table: Table, first_id: int) -> None:
        run_id, table_id = self._run.id, played.table
        # This runs for every game, so it goes straight to sqlite3, with many rows in a statement.
        for start in range(0, len(played.games), _GAMES_PER_INSERT):
            games = played.games[start : start + _GAMES_PER_INSERT]
            values: list[object] = []
            for id, game in enumerate(games, first_id + start):
                values += (id, run_id, table_id, game.deal, game.rotation, game.seating, game.hands)
                values += (game.upcard, game.end, game.winners, game.tricks, game.log)
            self._db.conn.execute(
                "INSERT INTO games (id, run_id, table_id, deal, rotation, seating, hands, upcard, "
                "ending, winners, tricks, log) VALUES "
                + ", ".join(["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"] * len(games)),
                values,
            )
        for id, game in enumerate(played.games, first_id):
            if game.faults or game.output:
                self._add_faults_and_output(id, game, table.lineup)

    def _add_faults_and_output(self, game_id: int, game: PlayedGame, lineup: Lineup) -> None:
        versions = [self._ids[lineup[int(place)]] for place in game.seating]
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
            if self._output_kept[version_id] < allowed or not self._run.kind.has_end:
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
