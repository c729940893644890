"""The referee's clock for one process. It charges only time that the bot could use. No I/O.

Computing counts, by the process's CPU time. Sleeping counts too, and has to be inferred: it is the
time in which we sat listening and the bot did not compute, less all that the host kept either of us
waiting. So a crowded host, a hypervisor, a suspended run and our own work charge it nothing.
"""

from typing import Final, NamedTuple

from arena import system

TICK: Final = 0.02
"""Seconds between looks at the processes that owe an answer."""
_STALL: Final = 5 * TICK  # a longer gap between looks means that we were suspended, or starved
_NOTABLE: Final = 0.002  # seconds of sleep a decision, below which the costly question is not asked
_NOTABLE_SHARE: Final = 0.05  # of the limit, the most that a batch gets by that


class Reading(NamedTuple):
    now: float
    cpu: float  # the process's, since it began
    listened: float  # seconds that the pool has spent blocked, waiting for any message


class Clock:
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
        """Whether the wait has been longer than one for a core usually is."""
        return self._watched > _STALL

    def advance(self, reading: Reading) -> bool:
        """True if it may have slept, which `explain` then settles."""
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
        """Since the last reading it may have been waiting for us."""
        self._last = self._last._replace(listened=listened)

    def explain(self, kept_waiting: float) -> None:
        """`kept_waiting` is a running total of the host's delays, with none of them under way."""
        delay, self._kept_waiting = max(0.0, kept_waiting - self._kept_waiting), kept_waiting
        self._slept += max(0.0, self._unexplained - delay)
        self._unexplained = 0.0
        self.stalled |= delay > _NOTABLE

    def past(self, limit: float) -> bool:
        """The second test ends the wait on a host so crowded that the first never would."""
        return self.used > limit or self._watched > 50 * limit + 10
