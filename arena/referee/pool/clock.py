"""The referee's clock for one bot process. It counts only time that the bot could use.

Computing is measured by the process's CPU time. Sleeping counts too, but has to be inferred: it is
the time in which the referee waited and the bot did not compute, minus the time that either of them
waited for a CPU. So a bot is not charged for a busy computer, a hypervisor, a suspended run or the
referee's own work. This module does no I/O.
"""

from typing import Final, NamedTuple

from arena import system

TICK: Final = 0.02
"""The seconds between checks on the processes that have not answered yet."""
_STALL: Final = 5 * TICK  # a longer gap means that the referee was suspended or got no CPU
_NOTABLE: Final = 0.002  # sleep per decision (seconds) below which no costly check is made
_NOTABLE_SHARE: Final = 0.05  # the most that a batch can gain from that, as a share of the limit


class Reading(NamedTuple):
    now: float
    cpu: float  # the process's, since it began
    listened: float  # seconds that the pool has spent blocked, waiting for any message


class Clock:
    """Adds up the time that one bot process spends computing or sleeping on a request."""

    def __init__(self, reading: Reading, cpu_step: float = system.CPU_STEP) -> None:
        self._credit = system.CpuCredit(cpu_step)
        self._kept_waiting, self._notable = 0.0, _NOTABLE
        self.restart(reading)

    def expect(self, decisions: int, limit: float) -> None:
        self._notable = max(_NOTABLE, min(_NOTABLE * decisions, _NOTABLE_SHARE * limit))

    def restart(self, reading: Reading, *, stalled: bool = False) -> None:
        self.computed = self._slept = self._unexplained = self._watched = 0.0
        self.stalled = stalled
        self._last = reading

    @property
    def used(self) -> float:
        return self.computed + self._slept

    @property
    def overdue(self) -> bool:
        """Whether the bot has been silent for longer than a normal wait for a free CPU."""
        return self._watched > _STALL

    def advance(self, reading: Reading) -> bool:
        """Add the bot's time from the previous clock reading up to `reading`.

        Return whether the bot may have been sleeping. If so, call `explain` to find out how much of
        that time counts against it.
        """
        last, self._last = self._last, reading
        gap = reading.now - last.now
        measured = reading.cpu - last.cpu
        computed = min(gap, measured)  # its threads may run at once
        if self._credit.step:
            computed = min(gap, self._credit.allowance(measured))
            self._credit.settle(measured, computed)
        self.computed += computed
        self._unexplained += max(0.0, reading.listened - last.listened - computed)
        self._watched += min(gap, _STALL)
        self.stalled |= gap > _STALL
        return self._unexplained > self._notable

    def excuse(self, listened: float) -> None:
        """Do not charge the bot for its recent idle time, as it may have waited for the referee.

        That is the idle time since the clock was last read. `listened` is the total seconds that
        the referee has spent waiting for messages so far.
        """
        self._last = self._last._replace(listened=listened)

    def explain(self, kept_waiting: float) -> None:
        """Count the bot's idle time as sleep, except for the part that it waited for a CPU.

        `kept_waiting` is the total of such waits so far, read while no wait is in progress.
        """
        delay, self._kept_waiting = max(0.0, kept_waiting - self._kept_waiting), kept_waiting
        self._slept += max(0.0, self._unexplained - delay)
        self._unexplained = 0.0
        self.stalled |= delay > _NOTABLE

    def past(self, limit: float) -> bool:
        """Return whether the bot has used more than `limit` seconds.

        This is also true after a far longer time on the wall clock, so that the wait always ends,
        even on an overloaded computer.
        """
        return self.used > limit or self._watched > 50 * limit + 10
