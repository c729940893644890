"""Which games a site shows, and under which numbers."""

from itertools import islice
from threading import Lock

from msgspec import structs
from sqlite_utils import Database

from arena.records.games import StoredGame
from arena.results.store import highlights
from arena.results.store.search import GameSearch, find_games, games_by_id, matching_ids
from arena.web.botpage import bot_details
from arena.web.settings import SiteSettings
from arena.web.state import SiteState


class GameNumbers:
    """Decides which games a site shows, and under which numbers.

    This base class shows every stored game, and uses its id in the database as its number."""

    def shown(self, game_id: int) -> int:
        """Return the number that visitors see for a stored game."""
        return game_id

    def choose(self, db: Database, site: SiteState) -> None:
        """Decide which games the site shows. Call this before any lookup or any bot's page."""

    def span(self, db: Database) -> tuple[int, int] | None:
        """Return the lowest and highest game number that the site shows, or None without games."""
        return highlights.game_ids(db)

    def game(self, db: Database, number: int) -> StoredGame | None:
        return games_by_id(db, [number]).get(number)

    def next_to(
        self, db: Database, search: GameSearch, number: int, limit: int, *, newer: bool
    ) -> list[StoredGame]:
        """Return up to `limit` games that match `search`, starting next to the game `number`.

        The games are later than that game if `newer` is true, and otherwise earlier. The nearest
        comes first."""
        games = find_games(db, search, "finished" if newer else "newest", beyond=number, page=limit)
        return list(islice(games, limit))


class FreshNumbers(GameNumbers):
    """Shows only the games that the bots' pages link to, and gives them new numbers from 1.

    This is for sites with pseudonyms. Games are stored in an order that follows the bots' real
    names, so someone with a class list could work out from the ids who each pseudonym is.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._shown: dict[int, int] = {}  # by id
        self._ids: list[int] = []  # in the order of their numbers
        self._chosen_for: str | None = None

    def shown(self, game_id: int) -> int:
        with self._lock:
            if game_id not in self._shown:
                self._ids.append(game_id)
                self._shown[game_id] = len(self._ids)
            return self._shown[game_id]

    def choose(self, db: Database, site: SiteState) -> None:
        """Pick the games that the bots' pages link to, and give them their public numbers.

        All bots are done at once, so that the numbers do not depend on which page is opened first.
        """
        if self._chosen_for == site.fingerprint:
            return
        for bot in site.bots:
            details = bot_details(db, site, bot, ())
            for game_id in (*(c.game for c in details.causes), *(id for _, id in details.examples)):
                self.shown(game_id)
        self._chosen_for = site.fingerprint

    def span(self, db: Database) -> tuple[int, int] | None:
        return (1, len(self._ids)) if self._ids else None

    def game(self, db: Database, number: int) -> StoredGame | None:
        return super().game(db, self._ids[number - 1]) if 0 < number <= len(self._ids) else None

    def next_to(
        self, db: Database, search: GameSearch, number: int, limit: int, *, newer: bool
    ) -> list[StoredGame]:
        side = self._ids[number:] if newer else self._ids[: max(number - 1, 0)][::-1]
        matching = matching_ids(db, structs.replace(search, ids=side))
        nearest = [id for id in side if id in matching][:limit]
        games = games_by_id(db, nearest)
        return [games[id] for id in nearest]


def game_numbers(settings: SiteSettings) -> GameNumbers:
    return FreshNumbers() if settings.pseudonyms else GameNumbers()
