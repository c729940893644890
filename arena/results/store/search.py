"""Searches the stored games. The terminal, the API and the site all use this one search."""

import heapq
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any, Final, Literal

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.results.store.games import LARGEST_ID, SEAT, GameReader
from arena.results.store.runs import Run, as_json
from arena.results.store.versions import version_ids

Order = Literal["finished", "deals"]
"""The order in which to read games.

"finished" is the order of the games' ids, in which short games come first. "deals" takes deal 0 at
every table, then deal 1, and so on, so the first games in that order are an unbiased sample.
"""
GameResult = Literal["won", "lost", "tied", "fault"]

RESULT_SQL: Final[dict[GameResult, str]] = {
    "won": f"length(winners) = 1 AND instr(winners, {SEAT})",
    "lost": f"NOT instr(winners, {SEAT})",
    "tied": f"length(winners) > 1 AND instr(winners, {SEAT})",
    "fault": f"EXISTS (SELECT 1 FROM faults WHERE game_id = games.id AND seat = {SEAT})",
}
_PAGE: Final = 1000
_IDS_AHEAD: Final = 100_000  # held in memory, over all tables, to put them in the order of deals
# A game belongs to a run if the run played it, or reused it as one of its deals at that table.
_OF_RUN: Final = """EXISTS (SELECT 1 FROM run_tables AS own
    WHERE own.table_id = games.table_id AND own.run_id = :run
    AND (games.run_id = :run OR deal < coalesce(own.deals, :deals)))"""


class GameSearch(Struct, frozen=True, kw_only=True):
    """The filters for a search of the stored games. A filter that is None matches every game."""

    bots: Collection[Entrant] | None = None  # one of these versions sat at the table
    opponents: Collection[Entrant] | None = None  # one of these sat in another seat
    # All must be true of that bot (without `bots`: of a non-opponent).
    results: tuple[GameResult, ...] = ()
    shortest: int | None = None  # tricks
    longest: int | None = None
    run: Run | None = None
    ids: Collection[int] | None = None
    first_deals: Mapping[int, int] | None = None  # only so many deals of each table, by table id


def find_games(
    db: Database,
    search: GameSearch = GameSearch(),  # noqa: B008
    order: Order | Literal["newest"] = "finished",
    *,
    beyond: int | None = None,
    page: int = _PAGE,
) -> Iterator[StoredGame]:
    """Yield the games that match the search.

    With the order "finished" or "newest", `beyond` is the id of the game after which to start.

    Games are read a `page` at a time, so a slow reader never holds up the database's writer.
    """
    where, parameters = _as_sql(db, search)
    if order == "deals":
        yield from _by_deal(db, where, parameters, search.run)
        return
    reader = GameReader(db)
    past, direction, start = ("<", "DESC", LARGEST_ID) if order == "newest" else (">", "ASC", 0)
    last = start if beyond is None else beyond
    while games := reader.select(
        f"{where} AND id {past} :last ORDER BY id {direction} LIMIT {page}",
        parameters | {"last": last},
    ):
        yield from games
        last = games[-1].id


def matching_ids(db: Database, search: GameSearch) -> set[int]:
    where, parameters = _as_sql(db, search)
    return {id for (id,) in db.execute(f"SELECT id FROM games WHERE {where}", parameters)}


def games_by_id(db: Database, ids: Collection[int]) -> dict[int, StoredGame]:
    return {game.id: game for game in find_games(db, GameSearch(ids=ids))}


def _as_sql(db: Database, search: GameSearch) -> tuple[str, dict[str, Any]]:
    """Return an SQL condition that selects the games matching `search`, and its parameters."""
    parameters: dict[str, Any] = {"shortest": search.shortest, "longest": search.longest}
    conditions = ["1"]
    conditions += ["tricks >= :shortest"] * (search.shortest is not None)
    conditions += ["tricks <= :longest"] * (search.longest is not None)
    conditions += ["id IN (SELECT game_id FROM faults)"] * ("fault" in search.results)
    if search.run:
        conditions.append(_OF_RUN)
        parameters |= {"run": search.run.id, "deals": search.run.deals}
    if search.ids is not None:
        conditions.append("id IN (SELECT value FROM json_each(:ids))")
        parameters["ids"] = as_json(list(search.ids))
    seat = ["1"]  # conditions on the place of the bot that is searched for
    if search.bots is not None or search.opponents is not None:
        ids = version_ids(db)
        for role, bots in (("bots", search.bots), ("opponents", search.opponents)):
            parameters[role] = as_json([ids[bot] for bot in bots or () if bot in ids])
    if search.bots is not None:
        seat.append("+version_id IN (SELECT value FROM json_each(:bots))")
    if search.opponents is not None:
        seat.append(
            "EXISTS (SELECT 1 FROM places AS other WHERE other.table_id = places.table_id AND "
            "other.place != places.place AND +other.version_id IN "
            "(SELECT value FROM json_each(:opponents)))"
        )
        if search.bots is None:
            seat.append("+version_id NOT IN (SELECT value FROM json_each(:opponents))")
    if len(seat) > 1:  # computed once, this lets most games skip the slower test below
        conditions.append(f"+table_id IN (SELECT table_id FROM places WHERE {' AND '.join(seat)})")
    if search.results:
        seat += (RESULT_SQL[result] for result in search.results)
        conditions.append(
            "EXISTS (SELECT 1 FROM places WHERE table_id = games.table_id AND "
            f"{' AND '.join(seat)})"
        )
    if search.first_deals is not None:
        conditions.append("""deal < json_extract(:first_deals, '$."' || table_id || '"')""")
        parameters["first_deals"] = as_json(dict(search.first_deals))
    return " AND ".join(conditions), parameters


def _by_deal(
    db: Database, where: str, parameters: dict[str, Any], run: Run | None
) -> Iterator[StoredGame]:
    """Yield the matching games in deal order: deal 0 of every table, then deal 1, and so on.

    `where` is an SQL condition on games, with its `parameters`. If `run` is given, only its tables
    are read. An index already has each table's games in order, so the tables are merged instead of
    sorted.
    """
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
