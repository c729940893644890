"""Reads complete games from the database."""

from collections.abc import Iterator
from typing import Any, Final

from sqlite_utils import Database

from arena.game.deal import Deal
from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.games import Fault, Output, StoredGame, unpack_hands, unpack_log
from arena.records.matches import Table
from arena.records.seeds import deal_key
from arena.results.store.database import NoResults
from arena.results.store.runs import as_json, list_runs
from arena.results.store.versions import entrants_by_id

LARGEST_ID: Final = 2**63 - 1
SEAT: Final = "instr(seating, place) - 1"  # SQL: the seat in which a place of the lineup sat
_OUTPUT_SEARCHED: Final = 50_000  # rows, so that a page stays quick beside bots that print a lot


def load_game(db: Database, game_id: int) -> StoredGame:
    found = GameReader(db).select("id = :id", {"id": min(max(game_id, 0), LARGEST_ID)})
    if not found:
        raise NoResults(f"There is no game {game_id}. Run `arena games` to list the stored games.")
    return found[0]


def seat_seeds(db: Database, game: StoredGame) -> list[int]:
    """Return for each seat of `game` the seed of the random generator that its bot was given.

    In a game fetched from a contest, only the entrant's own seed is known, and the others are 0.
    """
    (stream,) = db.execute("SELECT stream FROM tables WHERE id = ?", [game.table]).fetchone()
    if stream:
        return Deal(game.rules, len(game.seats), deal_key(stream, game.deal_number)).seeds
    known = dict(db.execute("SELECT seat, seed FROM fetched_seeds WHERE game_id = ?", [game.id]))
    return [known.get(seat, 0) for seat in range(len(game.seats))]


class GameReader:
    """Builds `StoredGame` objects from database rows."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._tables: dict[int, tuple[str, Lineup]] = {}
        self._refresh()

    def select(self, where: str, parameters: dict[str, Any]) -> list[StoredGame]:
        """Return the stored games that match the SQL condition `where` with its `parameters`.

        Only code in `arena.results.store` should call this method.
        """
        with self._db.atomic():
            rows = self._db.execute(
                "SELECT id, run_id, table_id, deal, seating, hands, upcard, log, ending, winners, "
                f"tricks FROM games WHERE {where}",
                parameters,
            ).fetchall()
            if any(row[1] not in self._rules for row in rows):
                self._refresh()  # a run began while we were reading
            ids = as_json([row[0] for row in rows])
            faults: dict[int, tuple[Fault, ...]] = {}
            for id, seat, kind, strike, *cause in self._about(
                ids, "seat, kind, strike, cause, detail, exception, origin FROM faults"
            ):
                faults[id] = (*faults.get(id, ()), Fault(seat, kind, Cause(*cause), bool(strike)))
            output: dict[int, tuple[Output, ...]] = {}
            for id, *columns in self._about(ids, "seat, event, text FROM output"):
                output[id] = (*output.get(id, ()), Output(*columns))
            return [self._game(row, faults.get(row[0], ()), output.get(row[0], ())) for row in rows]

    def of_deal(self, table: Table, deal: int, place: int) -> list[StoredGame]:
        """Return the games of deal number `deal` at `table`, sorted by one bot's seat.

        `place` is that bot's index among the table's bots.
        """
        where = "table_id = :table AND deal = :deal ORDER BY instr(seating, :place)"
        return self.select(where, {"table": table.id, "deal": deal, "place": str(place)})

    def _refresh(self) -> None:
        self._rules = {run.id: run.rules for run in list_runs(self._db)}
        self._entrants = entrants_by_id(self._db)

    def _about(self, ids: str, columns_from: str) -> Iterator[Any]:
        return self._db.execute(
            f"SELECT game_id, {columns_from} WHERE game_id IN (SELECT value FROM json_each(?)) "
            "ORDER BY game_id, rowid",
            [ids],
        )

    def _table(self, table_id: int) -> tuple[str, Lineup]:
        if table_id not in self._tables:
            rows = self._db.execute(
                "SELECT key, version_id FROM tables JOIN places ON table_id = id WHERE id = ? "
                "ORDER BY place",
                [table_id],
            ).fetchall()
            self._tables[table_id] = rows[0][0], tuple(self._entrants[id] for _, id in rows)
        return self._tables[table_id]

    def _game(self, row: Any, faults: tuple[Fault, ...], output: tuple[Output, ...]) -> StoredGame:
        id, run_id, table_id, deal, seating, hands, upcard, log, end, winners, tricks = row
        key, lineup = self._table(table_id)
        return StoredGame(
            id=id,
            run=run_id,
            table=table_id,
            deal=f"{key}-{deal}",
            deal_number=deal,
            rules=self._rules[run_id],
            seats=tuple(lineup[int(place)] for place in seating),
            hands=unpack_hands(hands),
            upcard=upcard,
            log=unpack_log(log),
            end=end,
            winners=tuple(map(int, winners)),
            tricks=tricks,
            faults=faults,
            output=output,
        )


def games_with_output(db: Database, bot: Entrant, limit: int) -> list[int]:
    """Return the ids of up to `limit` of the newest games in which `bot` printed something."""
    rows = db.execute(
        "SELECT DISTINCT game_id FROM (SELECT game_id, seat FROM output ORDER BY game_id DESC "
        f"LIMIT {_OUTPUT_SEARCHED}) CROSS JOIN games ON games.id = game_id "
        "CROSS JOIN places USING (table_id) CROSS JOIN versions ON versions.id = version_id "
        f"WHERE bot = ? AND version = ? AND seat = {SEAT} LIMIT ?",
        [bot.name, bot.version, limit],
    )
    return [id for (id,) in rows]
