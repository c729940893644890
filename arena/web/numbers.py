"""The numbers under which games are shown where bots have pseudonyms.

Games are stored in an order that follows the bots' real names, down to the rotations of one deal.
With a class list, their numbers or their order would tell whom each pseudonym stands for.
"""

from threading import Lock

from sqlite_utils import Database

from arena.web.botpage import bot_details
from arena.web.state import SiteState


class FreshNumbers:
    """Each game gets the next number when it is first shown, and no other game can be asked for."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._shown: dict[int, int] = {}  # by stored number
        self._stored: dict[int, int] = {}  # by shown number
        self.chosen: list[int] = []
        """The stored numbers of the games on the bots' pages, as of the last `choose`."""

    def shown(self, stored: int) -> int:
        with self._lock:
            number = self._shown.setdefault(stored, len(self._shown) + 1)
            self._stored[number] = stored
            return number

    def stored(self, shown: int) -> int | None:
        return self._stored.get(shown)

    def choose(self, db: Database, site: SiteState) -> None:
        """All at once, so that the numbers do not depend on which page is visited first."""
        chosen = []
        for bot in site.bots:
            details = bot_details(db, site, bot, ())
            chosen += [cause.game for cause in details.causes]
            chosen += [id for _, id in details.examples]
        self.chosen = sorted(dict.fromkeys(chosen), key=self.shown)
