"""What the site calls each bot. Every name on a page, in an address or in data comes from here."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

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
    """Shorten labels to `width` characters, so that different labels still look different.

    A label keeps its start and its end. If two labels then look the same, they keep the part in
    which they differ instead, and if even that fails, they keep their full length.
    """
    short = {label: _start_and_end(label, width) for label in labels}
    for label in _clashing(short):
        short[label] = _differing_part(label, labels, width)
    while clashing := [label for label in _clashing(short) if short[label] != label]:
        short |= {label: label for label in clashing}
    return [short[label] for label in labels]


def _clashing(short: Mapping[str, str]) -> list[str]:
    uses = Counter(short.values())
    return [label for label, text in short.items() if uses[text] > 1]


def _start_and_end(label: str, width: int) -> str:
    end = (width - 1) // 2
    return label if len(label) <= width else f"{label[: width - 1 - end]}…{label[-end:]}"


def _differing_part(label: str, labels: Sequence[str], width: int) -> str:
    shared = max(len(os.path.commonprefix([label, other])) for other in labels if other != label)  # noqa: RUF071
    if shared > width - 4:
        label = f"{label[:4]}…{label[max(4, shared - 3) :]}"
    return label if len(label) <= width else f"{label[: width - 1]}…"
