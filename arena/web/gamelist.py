"""Finds the games for one page of the live site's list, from the filters in the address."""

from collections.abc import Mapping
from typing import Final, get_args
from urllib.parse import unquote

from flask import abort
from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.results.store.search import GameResult, GameSearch
from arena.results.store.versions import list_versions
from arena.web.numbers import GameNumbers
from arena.web.state import SiteState

GAMES_PER_PAGE: Final = 50
_DIGITS: Final = 18  # a number of this many digits always fits into an SQLite integer
_FILTERS: Final = ("bot", "opponent", "result", "shortest", "longest", "run", "counted")


class GameList(Struct, frozen=True):
    """One page of the web site's list of games.

    `newer` and `older` say whether there are pages before and after it.
    """

    games: list[StoredGame]  # the newest first
    query: dict[str, str]  # its filters, as the address has them
    newer: bool
    older: bool


def number(text: str) -> int | None:
    """Parse `text`, a part of a URL, as a whole number for SQLite. Return None if that fails."""
    return int(text) if text.isascii() and text.isdigit() and len(text) <= _DIGITS else None


def game_list(
    db: Database, site: SiteState, numbers: GameNumbers, query: Mapping[str, str]
) -> GameList:
    """Return one page of the games that match the query's filters.

    The page starts just `before` or `after` the game number in the query, or at the newest game.
    """
    filters = {key: query[key] for key in _FILTERS if query.get(key)}
    search = _search(db, site, filters)
    newer = "after" in query
    start = number(query.get("after" if newer else "before", "9" * _DIGITS))
    if start is None:
        abort(404, "There is no game with that number.")
    found = numbers.next_to(db, search, start, GAMES_PER_PAGE + 1, newer=newer)
    games, ahead = found[:GAMES_PER_PAGE], len(found) > GAMES_PER_PAGE
    paged = bool(games) and (newer or "before" in query)
    behind = paged and bool(
        numbers.next_to(db, search, numbers.shown(games[0].id), 1, newer=not newer)
    )
    if newer:
        return GameList(games[::-1], filters, newer=ahead, older=behind)
    return GameList(games, filters, newer=behind, older=ahead)


def _search(db: Database, site: SiteState, filters: Mapping[str, str]) -> GameSearch:
    def versions(key: str) -> list[Entrant] | None:
        if key not in filters:
            return None
        # Only public names are known here, or a search would reveal who has a pseudonym.
        public = unquote(filters[key])  # pages encode the name: see games.html
        name, version = (public, "") if public in site.players else public.rpartition("@")[::2]
        stored = list_versions(db, site.players.get(name, ""))
        return [one.entrant for one in stored if version in ("", one.entrant.version)]

    def whole(key: str) -> int | None:
        if key in filters and number(filters[key]) is None:
            abort(400, "The number of tricks, and the run, must be whole numbers.")
        return number(filters.get(key, ""))

    results = [result for result in get_args(GameResult) if result == filters.get("result")]
    if "result" in filters and not results:
        abort(400, "The result must be won, lost, tied or fault.")
    run = next((run for run in site.runs if run.id == whole("run")), None)
    bots, samples = versions("bot"), site.front.board.samples
    counted = {
        id: s.tally.deals for id, s in samples.items() if {*s.lineup} & {*(bots or s.lineup)}
    }
    return GameSearch(
        bots=bots,
        opponents=versions("opponent"),
        results=tuple(results),
        shortest=whole("shortest"),
        longest=whole("longest"),
        run=run,
        ids=[] if "run" in filters and run is None else None,
        first_deals=counted if "counted" in filters else None,
    )
