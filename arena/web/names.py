"""What the site calls each bot. Every name on a page, in an address or in data comes from here."""

from collections.abc import Iterable

from arena.classroom.pseudonyms import pseudonyms
from arena.records.bots import Entrant, labels
from arena.records.games import StoredGame
from arena.roster.discover import sample_paths
from arena.roster.handouts import STARTER
from arena.web.settings import SiteSettings


class PublicNames:
    def __init__(self, settings: SiteSettings) -> None:
        self._pseudonym = pseudonyms(settings.bots) if settings.pseudonyms else None
        self._samples = {*sample_paths(), STARTER}

    def of(self, name: str) -> str:
        return self._pseudonym(name) if self._pseudonym and name not in self._samples else name

    def entrant(self, bot: Entrant) -> Entrant:
        return Entrant(self.of(bot.name), bot.version)

    def labels(self, bots: Iterable[Entrant]) -> dict[Entrant, str]:
        shown = {bot: self.entrant(bot) for bot in bots}
        label = labels(shown.values())
        return {bot: label[public] for bot, public in shown.items()}

    def of_seats(self, game: StoredGame) -> list[str]:
        """Copies of one bot are told apart by their seats."""
        label = self.labels(game.seats)
        return [
            f"{label[bot]} (seat {seat})" if game.seats.count(bot) > 1 else label[bot]
            for seat, bot in enumerate(game.seats)
        ]
