"""Who plays."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct


class Entrant(Struct, frozen=True, order=True):
    """One version of one bot."""

    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


def labels(
    bots: Iterable[Entrant], names: Mapping[Entrant, str] | None = None
) -> dict[Entrant, str]:
    """What to call each bot: its name, with the version only where two share a name.

    `names` are those of versions that go by their parameters.
    """
    called = {bot: (names or {}).get(bot, bot.name) for bot in bots}
    uses = Counter(called.values())
    return {bot: str(bot) if uses[name] > 1 else name for bot, name in called.items()}


Lineup = tuple[Entrant, ...]
"""The bots of one table, sorted. In `compare` and `grade` a bot may stand in it several times."""
