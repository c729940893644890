"""Types that identify the bots in a run, and the names under which they are shown."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct


class Entrant(Struct, frozen=True, order=True):
    """Identifies one version of one bot that takes part in games."""

    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


def labels(
    bots: Iterable[Entrant], names: Mapping[Entrant, str] | None = None
) -> dict[Entrant, str]:
    """Return the name to show for each bot. The version is added only if two bots share a name.

    `names` gives other names for some bots, such as mybot:void=3 for a version with set parameters.
    """
    called = {bot: (names or {}).get(bot, bot.name) for bot in bots}
    uses = Counter(called.values())
    return {bot: str(bot) if uses[name] > 1 else name for bot, name in called.items()}


Lineup = tuple[Entrant, ...]
"""The bots at one table, sorted. In `compare` and `grade`, a bot can appear several times."""
