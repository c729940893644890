"""What the site calls each bot. Every name on a page, in an address or in data comes from here."""

import os
from collections.abc import Iterable, Sequence

from arena.classroom.pseudonyms import pseudonyms
from arena.records.bots import Entrant, labels
from arena.records.games import StoredGame
from arena.roster.discover import sample_paths
from arena.web.settings import SiteSettings


class PublicNames:
    def __init__(self, settings: SiteSettings) -> None:
        self._pseudonym = pseudonyms(settings.bots) if settings.pseudonyms else None
        self._samples = set(sample_paths())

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


def short_labels(labels: Sequence[str], width: int) -> list[str]:
    """Shorten labels to about `width` characters, keeping the part in which similar ones differ."""
    short = []
    for label in labels:
        others = (len(os.path.commonprefix([label, other])) for other in labels if other != label)  # noqa: RUF071
        shared = max(others, default=0)
        if len(label) > width and shared > width - 4:
            label = f"{label[:4]}…{label[max(4, shared - 3) :]}"
        short.append(label if len(label) <= width else f"{label[: width - 1]}…")
    return short
