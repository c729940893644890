"""Who plays."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct


class Entrant(Struct, frozen=True, order=True):
    """One version of one bot."""

    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


def labels(bots: Iterable[Entrant]) -> dict[Entrant, str]:
    """What to call each bot: its name, with the version only where two share a name."""
    distinct = dict.fromkeys(bots)
    uses = Counter(bot.name for bot in distinct)
    return {bot: str(bot) if uses[bot.name] > 1 else bot.name for bot in distinct}


Lineup = tuple[Entrant, ...]
"""The bots of one table, sorted. In `compare` and `grade` a bot may stand in it several times."""
