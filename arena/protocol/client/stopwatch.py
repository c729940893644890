"""Tells a slow decision from one that was only kept waiting."""

import os
import resource
import signal
from contextlib import suppress
from time import perf_counter, process_time, thread_time

_OTHER_THREADS_WORKED = 0.002  # CPU seconds; ZeroMQ's own thread uses less
_THIS_THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)


class Stopwatch:
    """Open it before the sandbox closes /proc."""

    def __init__(self) -> None:
        self._schedstat: int | None = None
        with suppress(OSError):
            self._schedstat = os.open("/proc/self/schedstat", os.O_RDONLY)
        self._waited = self._all_threads = self._this_thread = 0.0
        self._sleeps = 0
        self._continued = -1.0
        signal.signal(signal.SIGCONT, self._note_continued)

    def mark(self) -> None:
        self._waited, self._sleeps = self._waited_for_core(), _sleeps()
        self._all_threads, self._this_thread = process_time(), thread_time()

    def own_time(self, began: float, ended: float) -> float:
        """Of a span that lies after `mark`, at most what this process computed or slept."""
        if self._continued >= began:
            return 0.0  # it was suspended; the referee's own clock still runs
        span, this_thread = ended - began, thread_time() - self._this_thread
        if _sleeps() == self._sleeps:
            return min(span, this_thread)  # all else was the host's or its hypervisor's
        span = max(0.0, span - (self._waited_for_core() - self._waited))
        computed = process_time() - self._all_threads
        if computed - this_thread > _OTHER_THREADS_WORKED:
            return min(span, computed)  # they may have queued too, and that cannot be seen
        return span

    def _waited_for_core(self) -> float:
        if self._schedstat is None:
            return 0.0
        try:
            return int(os.pread(self._schedstat, 80, 0).split()[1]) / 1e9
        except (OSError, ValueError, IndexError):
            return 0.0

    def _note_continued(self, *_: object) -> None:
        self._continued = perf_counter()


def _sleeps() -> int:
    """How often this thread has given up its core of its own accord."""
    return resource.getrusage(_THIS_THREAD).ru_nvcsw
