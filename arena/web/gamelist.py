"""One page of the live list of games, from the query in its address."""

from collections.abc import Mapping
from typing import Any, Final, get_args
from urllib.parse import unquote

from flask import abort
from msgspec import Struct
from sqlite_utils import Database

from arena.records.games import StoredGame
from arena.results.store.highlights import GameResult, GameSearch
from arena.web.numbers import GameNumbers
from arena.web.state import SiteState

GAMES_PER_PAGE: Final = 50
_DIGITS: Final = 18  # that SQLite's integers always hold
_FILTERS: Final = GameSearch.__struct_fields__


class GameList(Struct, frozen=True):
    games: list[StoredGame]  # the newest first
    query: dict[str, str]  # its filters, as the address has them
    newer: bool
    older: bool


def number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) <= _DIGITS else None


def game_list(
    db: Database, site: SiteState, numbers: GameNumbers, query: Mapping[str, str]
) -> GameList:
    """The games just `before` or just `after` a number, or else the newest."""
    filters = {key: query[key] for key in _FILTERS if query.get(key)}
    search = _search(site, filters)
    newer = "after" in query
    start = number(query.get("after" if newer else "before", "9" * _DIGITS))
    if start is None:
        abort(404, "No game of that number is stored.")
    found = numbers.next_to(db, search, start, GAMES_PER_PAGE + 1, newer=newer)
    games, ahead = found[:GAMES_PER_PAGE], len(found) > GAMES_PER_PAGE
    paged = bool(games) and (newer or "before" in query)
    behind = paged and bool(
        numbers.next_to(db, search, numbers.shown(games[0].id), 1, newer=not newer)
    )
    if newer:
        return GameList(games[::-1], filters, newer=ahead, older=behind)
    return GameList(games, filters, newer=behind, older=ahead)


def _search(site: SiteState, filters: Mapping[str, str]) -> GameSearch:
    values: dict[str, Any] = dict(filters)
    for key, text in filters.items():
        if key in ("bot", "opponent"):
            # Only public names are known here, or a search would tell whose a pseudonym is.
            values[key] = site.players.get(unquote(text), "")  # pages encode it: see games.html
        elif key == "result":
            if text not in get_args(GameResult):
                abort(400, "A result is won, lost, tied or fault.")
        elif (whole := number(text)) is None:
            abort(400, "A length in tricks, or a run, is a whole number.")
        else:
            values[key] = whole
    return GameSearch(**values)
