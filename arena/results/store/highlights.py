"""Finds a few games and faults worth showing, without reading all the others."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from hashlib import blake2b
from itertools import islice
from typing import Final, Literal

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.records.causes import Cause
from arena.records.games import StoredGame
from arena.results.store.games import SEAT, GameReader
from arena.results.store.runs import as_json

GameResult = Literal["won", "lost", "tied", "fault"]

_RESULTS: Final[dict[GameResult | None, str]] = {
    None: "1",
    "won": f"length(winners) = 1 AND instr(winners, {SEAT})",
    "lost": f"NOT instr(winners, {SEAT})",
    "tied": f"length(winners) > 1 AND instr(winners, {SEAT})",
    "fault": f"EXISTS (SELECT 1 FROM faults WHERE game_id = games.id AND seat = {SEAT})",
}


class StoredFault(Struct, frozen=True):
    game: int
    events: int  # of the game
    seat: int
    cause: Cause


class GameSearch(Struct, frozen=True, kw_only=True):
    """`result` is that of `bot`, or without one of any seat. Lengths are in tricks."""

    bot: str | None = None
    opponent: str | None = None
    result: GameResult | None = None
    shortest: int | None = None
    longest: int | None = None
    run: int | None = None  # that has their tables on its schedule

    def conditions(self) -> Iterator[str]:
        named = "version_id IN (SELECT id FROM versions WHERE bot = :{})".format
        for role in ("bot", "opponent"):
            if getattr(self, role) is not None:
                seats = 2 if self.bot == self.opponent else 1  # a bot may meet itself
                yield (
                    f"+table_id IN (SELECT table_id FROM places WHERE {named(role)} "
                    f"GROUP BY table_id HAVING count(*) >= {seats})"
                )
        if self.run is not None:
            yield "+table_id IN (SELECT table_id FROM run_tables WHERE run_id = :run)"
        if self.shortest is not None:
            yield "tricks >= :shortest"
        if self.longest is not None:
            yield "tricks <= :longest"
        if self.result == "fault":
            yield "id IN (SELECT game_id FROM faults)"
        elif self.result == "tied":
            yield "length(winners) > 1"
        if self.result is not None:
            yield (
                "EXISTS (SELECT 1 FROM places WHERE table_id = games.table_id "
                f"AND (:bot IS NULL OR +{named('bot')}) AND {_RESULTS[self.result]})"
            )


def fingerprint(db: Database) -> str:
    """Changes whenever stored results do. It rests on nothing secret."""
    queries = (
        "SELECT id, label, started, finished, deals, sandbox FROM runs",
        "SELECT run_id, sum(games) FROM tallies GROUP BY run_id",
        "SELECT run_id, bot, version_id, benched IS NULL, dismissed FROM entries",
        "SELECT bot, label, version_id FROM tags",
    )
    state = as_json([db.execute(query).fetchall() for query in queries])
    return blake2b(state.encode(), digest_size=8).hexdigest()


def first_games(
    db: Database, table_id: int, version_id: int, result: GameResult, limit: int
) -> list[tuple[int, int, bool]]:
    """A bot's earliest deals with this result: each game's id, length, and if it has a fault."""
    rows = db.execute(
        "SELECT id, length(log) / 2, EXISTS (SELECT 1 FROM faults WHERE game_id = games.id) "
        "FROM places CROSS JOIN games USING (table_id) "
        f"WHERE places.table_id = ? AND +version_id = ? AND {_RESULTS[result]} "
        "ORDER BY place, deal, rotation LIMIT ?",
        [table_id, version_id, limit],
    )
    return [(id, events, bool(faulty)) for id, events, faulty in rows]


def latest_faults(
    db: Database, version_id: int, deals: Mapping[int, int], limit: int
) -> list[StoredFault]:
    """In so many first `deals` of each table, by id."""
    rows = db.execute(
        "SELECT table_id, deal, game_id, length(log) / 2, seat, cause, detail, exception, origin "
        "FROM faults CROSS JOIN games ON id = game_id "
        "WHERE version_id = ? AND +table_id IN (SELECT value FROM json_each(?)) "
        "ORDER BY game_id DESC",
        [version_id, as_json(list(deals))],
    )
    found = (
        StoredFault(id, events, seat, Cause(*cause))
        for table_id, deal, id, events, seat, *cause in rows
        if deal < deals[table_id]
    )
    with closing(rows):
        return list(islice(found, limit))


def games_by_id(db: Database, ids: Collection[int]) -> dict[int, StoredGame]:
    found = GameReader(db).select(
        "id IN (SELECT value FROM json_each(:ids))", {"ids": as_json(list(ids))}
    )
    return {game.id: game for game in found}


def versions_with_games(db: Database) -> set[int]:
    rows = db.execute("SELECT DISTINCT version_id FROM tallies JOIN places USING (table_id)")
    return {version_id for (version_id,) in rows}


def game_ids(db: Database) -> tuple[int, int] | None:
    """The lowest and the highest that are stored."""
    row = db.execute("SELECT (SELECT min(id) FROM games), (SELECT max(id) FROM games)").fetchone()
    return None if row[0] is None else row


def matching_ids(db: Database, search: GameSearch, ids: Collection[int]) -> set[int]:
    conditions = ["id IN (SELECT value FROM json_each(:ids))", *search.conditions()]
    rows = db.execute(
        f"SELECT id FROM games WHERE {' AND '.join(conditions)}",
        structs.asdict(search) | {"ids": as_json(list(ids))},
    )
    return {id for (id,) in rows}


def games_next_to(
    db: Database, search: GameSearch, game_id: int, limit: int, *, newer: bool
) -> list[StoredGame]:
    """The nearest games on one side of an id, the nearest first."""
    conditions = [f"id {'>' if newer else '<'} :id", *search.conditions()]
    return GameReader(db).select(
        f"{' AND '.join(conditions)} ORDER BY id {'ASC' if newer else 'DESC'} LIMIT :limit",
        structs.asdict(search) | {"id": game_id, "limit": limit},
    )
