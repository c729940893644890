"""Finds stored games and reads them back whole."""

import heapq
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, Final, Literal

from sqlite_utils import Database

from arena.game.deal import Deal
from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.games import Fault, Output, StoredGame, unpack_hands, unpack_log
from arena.records.matches import Table
from arena.records.seeds import deal_key
from arena.results.store.database import NoResults
from arena.results.store.runs import Run, as_json, list_runs
from arena.results.store.versions import entrants_by_id, version_ids

Order = Literal["finished", "deals"]
"""Ids follow the order of finishing, in which short games come first. That of the deals takes
deal 0 at every table, then deal 1, and so on: any start of it is a fair sample."""

_PAGE: Final = 1000
_IDS_AHEAD: Final = 100_000  # held in memory, over all tables, to put them in the order of deals
_LARGEST_ID: Final = 2**63 - 1
# SQL: a run played the game, or took it over as one of the deals that it wanted at that table.
_OF_RUN: Final = """EXISTS (SELECT 1 FROM run_tables AS own
    WHERE own.table_id = games.table_id AND own.run_id = :run
    AND (games.run_id = :run OR deal < coalesce(own.deals, :deals)))"""
SEAT: Final = "instr(seating, place) - 1"  # SQL: where a place sat in a game


def find_games(
    db: Database,
    *,
    run: Run | None = None,
    bots: Collection[Entrant] | None = None,
    lost: bool = False,
    faults: bool = False,
    order: Order | Literal["newest"] = "finished",
) -> Iterator[StoredGame]:
    """Stream games. `lost` and `faults` are about `bots`, if given."""
    conditions, parameters = ["1"], dict[str, Any]()
    if run:
        conditions.append(_OF_RUN)
        parameters |= {"run": run.id, "deals": run.deals}
    theirs = "1"
    if bots is not None:
        ids = version_ids(db)
        parameters["versions"] = as_json([ids[bot] for bot in bots if bot in ids])
        theirs = "version_id IN (SELECT value FROM json_each(:versions))"
        losing = f"AND NOT instr(winners, {SEAT})" if lost else ""
        conditions.append(
            f"EXISTS (SELECT 1 FROM places WHERE table_id = games.table_id AND +{theirs} {losing})"
            if lost
            else f"+table_id IN (SELECT table_id FROM places WHERE {theirs})"
        )
    if faults:
        conditions.append(f"EXISTS (SELECT 1 FROM faults WHERE game_id = games.id AND {theirs})")
    where = " AND ".join(conditions)
    # Page by page, so that a slow consumer never keeps a writer's log from being folded in.
    if order == "deals":
        return _by_deal(db, where, parameters, run)
    return _by_id(db, where, parameters, newest_first=order == "newest")


def _by_id(
    db: Database, where: str, parameters: dict[str, Any], *, newest_first: bool
) -> Iterator[StoredGame]:
    reader = GameReader(db)
    past, order = ("<", "DESC") if newest_first else (">", "ASC")
    last = _LARGEST_ID if newest_first else 0
    while page := reader.select(
        f"{where} AND id {past} :last ORDER BY id {order} LIMIT {_PAGE}",
        parameters | {"last": last},
    ):
        yield from page
        last = page[-1].id


def _by_deal(
    db: Database, where: str, parameters: dict[str, Any], run: Run | None
) -> Iterator[StoredGame]:
    """Merges the tables, each of which an index has in order, so that nothing is sorted whole."""
    tables = db.execute(
        "SELECT DISTINCT key, id FROM tables JOIN run_tables ON table_id = id "
        "WHERE run_id = coalesce(?, run_id)",
        [run and run.id],
    ).fetchall()

    def at_table(key: str, table_id: int) -> Iterator[tuple[int, str, int, int]]:
        deal = rotation = -1
        while page := db.execute(
            "SELECT deal, rotation, id FROM games WHERE table_id = :table "
            f"AND (deal, rotation) > (:deal, :rotation) AND {where} "
            f"ORDER BY deal, rotation LIMIT {1 + _IDS_AHEAD // len(tables)}",
            parameters | {"table": table_id, "deal": deal, "rotation": rotation},
        ).fetchall():
            for deal, rotation, id in page:
                yield deal, key, rotation, id

    reader, merged = GameReader(db), heapq.merge(*(at_table(*table) for table in tables))
    while ids := [id for *_, id in islice(merged, _PAGE)]:
        page = reader.select("id IN (SELECT value FROM json_each(:ids))", {"ids": as_json(ids)})
        games = {game.id: game for game in page}
        yield from (games[id] for id in ids if id in games)  # a run may be forgotten meanwhile


def load_game(db: Database, game_id: int) -> StoredGame:
    found = GameReader(db).select("id = :id", {"id": min(max(game_id, 0), _LARGEST_ID)})
    if not found:
        raise NoResults(f"There is no game {game_id}. `arena games` lists them.")
    return found[0]


def is_of_run(db: Database, game: StoredGame, run: Run) -> bool:
    """Whether the run played the game or took it over."""
    parameters = {"id": game.id, "run": run.id, "deals": run.deals}
    query = f"SELECT 1 FROM games WHERE id = :id AND {_OF_RUN}"
    return db.execute(query, parameters).fetchone() is not None


def deal_of(db: Database, game: StoredGame) -> Deal:
    """The deal that a game was played from, with the seed of each seat."""
    (stream,) = db.execute("SELECT stream FROM tables WHERE id = ?", [game.table]).fetchone()
    return Deal(game.rules, len(game.seats), deal_key(stream, game.deal_number))


class GameReader:
    """Turns rows into games. `select` takes SQL, and is for this package."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._tables: dict[int, tuple[str, Lineup]] = {}
        self._refresh()

    def select(self, where: str, parameters: dict[str, Any]) -> list[StoredGame]:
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
        """Its rotations, by the seat that `place` had."""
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


def games_with_output(db: Database, bot: Entrant, *, deals: int, limit: int) -> list[int]:
    """The ids of games, among each table's first `deals`, in which that version printed."""
    rows = db.execute(
        "SELECT games.id FROM versions CROSS JOIN places ON version_id = versions.id "
        "CROSS JOIN games USING (table_id) WHERE bot = ? AND version = ? AND deal < ? AND EXISTS "
        f"(SELECT 1 FROM output WHERE game_id = games.id AND seat = {SEAT}) LIMIT ?",
        [bot.name, bot.version, deals, limit],
    )
    return [id for (id,) in rows]
