"""What the site calls each bot. Every name on a page, in an address or in data comes from here."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from arena.classroom.pseudonyms import pseudonyms
from arena.records.bots import Entrant, labels
from arena.records.games import StoredGame
from arena.roster.discover import sample_paths
from arena.web.settings import SiteSettings


class PublicNames:
    """Gives each bot the name that visitors see: its real name, or a pseudonym."""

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
        """Return the name for each seat of a game. Copies of one bot also get a seat number."""
        label = self.labels(game.seats)
        return [
            f"{label[bot]} (seat {seat})" if game.seats.count(bot) > 1 else label[bot]
            for seat, bot in enumerate(game.seats)
        ]


def short_labels(labels: Sequence[str], width: int) -> list[str]:
    """Shorten labels to `width` characters, and keep the part in which similar labels differ.

    Labels that would still look the same are left at their full length.
    """
    short = {label: _shortened(label, labels, width) for label in labels}
    uses = Counter(short.values())
    return [short[label] if uses[short[label]] == 1 else label for label in labels]


def _shortened(label: str, labels: Sequence[str], width: int) -> str:
    others = (len(os.path.commonprefix([label, other])) for other in labels if other != label)  # noqa: RUF071
    shared = max(others, default=0)
    if len(label) > width and shared > width - 4:
        label = f"{label[:4]}…{label[max(4, shared - 3) :]}"
    return label if len(label) <= width else f"{label[: width - 1]}…"
