"""Measures a bot's thinking time, leaving out the time in which it waited for a free CPU."""

from time import process_time, thread_time

from arena import system

_OTHER_THREADS_WORKED = 0.002  # CPU seconds; ZeroMQ's own thread uses less


class Stopwatch:
    """Times a bot's decisions. Create it before the sandbox blocks access to /proc."""

    def __init__(self) -> None:
        self._waits = system.OwnWaits()
        self._queued: float | None = None
        self._all_threads, self._this_thread = process_time(), thread_time()
        self._sleeps = 0
        self._credit = system.CpuCredit(system.CPU_STEP)
        self._charged = 0.0  # for the last span, which covers all decisions since `mark`

    def mark(self) -> None:
        """Record this process's CPU time and its waits for a CPU so far, for `own_time` to use."""
        if self._credit.step:
            self._credit.settle(process_time() - self._all_threads, self._charged)
        self._queued, self._sleeps = self._waits.queued(), self._waits.sleeps()
        self._all_threads, self._this_thread = process_time(), thread_time()

    def own_time(self, began: float, ended: float) -> float:
        """Return the seconds from `began` to `ended` that this process spent computing or sleeping.

        Call `mark` before `began`.
        """
        if self._waits.continued >= began:
            return 0.0  # it was suspended; the referee's own clock still runs
        span, this_thread = ended - began, thread_time() - self._this_thread
        if self._queued is not None and self._waits.sleeps() == self._sleeps:
            return min(span, this_thread)  # it never slept, so the rest was waiting for a CPU
        computed, queued = process_time() - self._all_threads, self._waits.queued()
        if queued is None or self._queued is None:
            self._charged = min(span, self._credit.allowance(computed))
            return self._charged  # only the referee can tell whether it slept
        span = max(0.0, span - (queued - self._queued))
        if computed - this_thread > _OTHER_THREADS_WORKED:
            return min(span, computed)  # other threads' waits for a CPU cannot be measured
        return span
