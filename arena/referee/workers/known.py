"""Shares facts about bots between workers: what was measured at startup, and which bots left."""

from collections import deque
from itertools import count
from typing import Final

from msgspec import structs

from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Trial

_DISMISSALS_TOLD: Final = 256  # a worker that misses more drops those bots when it needs room


class KnownBots:
    """Remembers what starting each bot revealed, such as its memory use, and which bots left.

    These facts are added to each new batch of deals, so that every worker learns them.
    """

    def __init__(self) -> None:
        self.trials: dict[Entrant, Trial] = {}
        self._dismissals: deque[tuple[int, Entrant]] = deque(maxlen=_DISMISSALS_TOLD)
        self._numbers = count(1)

    def note(self, result: MatchResult) -> None:
        self.trials = dict(result.trials) | self.trials

    def dismiss(self, bot: Entrant) -> None:
        self.trials.pop(bot, None)
        self._dismissals.append((next(self._numbers), bot))

    def added_to(self, spec: MatchSpec) -> MatchSpec:
        trials = [(bot, self.trials[bot]) for bot in spec.bots if bot in self.trials]
        return structs.replace(spec, trials=trials, dismissed=list(self._dismissals))
