"""The referee's clock for one silent process. It charges only time that the bot could use."""

import os
from typing import Final

from arena.sandbox import usage

TICK: Final = 0.02
"""Seconds between looks at the processes that owe an answer."""
_AWAY: Final = 5 * TICK  # a longer gap between looks means that we were suspended, or starved
_BUSY: Final = 0.9  # of the time


class Clock:
    """Computing and sleeping count. Queueing for a core, and a suspended run, do not."""

    __slots__ = ("_cpu", "_looked", "_pid", "_was_away", "_watched", "used")

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self.used = self._watched = self._cpu = self._looked = 0.0
        self._was_away = False

    def restart(self, now: float, cpu: float) -> None:
        self.used = self._watched = 0.0
        self._looked, self._cpu, self._was_away = now, cpu, False

    def heard(self, now: float, cpu: float) -> None:
        """A part of an answer restarts the clock. It may have been sent before a pause."""
        was_away = self._was_away or now - self._looked > _AWAY
        self.restart(now, cpu)
        self._was_away = was_away

    def kept_computing(self, now: float, cpu: float) -> bool:
        """Since the last look. Then the costly questions, dead or asleep, can wait."""
        return cpu - self._cpu > _BUSY * (now - self._looked)

    def look(self, now: float, cpu: float, *, held_up: bool) -> None:
        gap, computed = now - self._looked, cpu - self._cpu
        may_sleep = gap < _AWAY and not self.kept_computing(now, cpu)
        self._looked, self._cpu = now, cpu
        # Our own ZeroMQ thread may be the one that is queueing, with the answer in its hands.
        asleep = may_sleep and not (usage.wants_core(self._pid) or usage.wants_core(os.getpid()))
        self.used += gap if asleep and not held_up else min(gap, computed)
        self._watched += min(gap, _AWAY)
        self._was_away |= gap > _AWAY

    def may_have_stood_still(self, now: float, cpu: float, limit: float) -> bool:
        """Whether the process can be past `limit` only by time in which we did not run either."""
        gap = now - self._looked
        unwatched = gap > _AWAY or self._was_away
        return (
            unwatched and max(self._watched + min(gap, _AWAY), self.used + cpu - self._cpu) < limit
        )

    def past(self, limit: float) -> bool:
        """The second test ends the wait on a host so crowded that the first never would."""
        return self.used > limit or self._watched > 50 * limit + 10
