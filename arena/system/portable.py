"""Measures processes with psutil, on hosts without /proc. `procfs` documents each function.

These systems do not say whether a process is asleep or waiting for a core. So a process counts as
waiting while no core is idle, until it has used no CPU time for a whole second.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from time import monotonic
from typing import Final

import psutil

from arena.system.shared import Footprint, cpu_clock

_LONGEST_QUEUE: Final = 1.0  # seconds
_UNKNOWN: Final = (psutil.Error, OSError)  # it has ended, or the host does not tell


def _cpu_seconds(pid: int) -> float:
    with suppress(*_UNKNOWN):
        return sum(psutil.Process(pid).cpu_times()[:2])
    return 0.0


if sys.platform == "win32":
    from arena.system.windows.processes import cpu_seconds as cpu_seconds
else:
    cpu_seconds = cpu_clock if sys.platform == "linux" else _cpu_seconds


def reaped_cpu_seconds(pid: int) -> float:
    with suppress(*_UNKNOWN):
        return sum(psutil.Process(pid).cpu_times()[2:4])
    return 0.0


class _History:
    def __init__(self) -> None:
        self.cpu = self.idle = self.waited = 0.0
        self.moved = self.looked = monotonic()


@lru_cache(maxsize=4096)
def _history(pid: int) -> _History:
    return _History()


def wants_core(pid: int) -> bool:
    history, cpu = _history(pid), cpu_seconds(pid)
    if cpu != history.cpu:
        history.cpu, history.moved = cpu, monotonic()
    return monotonic() - history.moved < _LONGEST_QUEUE


def kept_waiting(pid: int) -> float | None:
    history, now, idle = _history(pid), monotonic(), _idle_seconds()
    if wants_core(pid):
        history.waited += max(0.0, now - history.looked - (idle - history.idle))
    history.looked, history.idle = now, idle
    return history.waited


def _idle_seconds() -> float:
    """Return the total idle time of the cores that we may use."""
    with suppress(*_UNKNOWN):
        cores = psutil.cpu_times(percpu=True)
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(cores))
        return sum(times.idle for core, times in enumerate(cores) if core in usable)
    return 0.0


def group(leader: int) -> Iterator[int]:
    """Yield the id of process `leader`, and the ids of its descendants.

    A process whose parent has ended is not found, but is still killed with the others.
    """
    yield leader
    with suppress(*_UNKNOWN):
        yield from (child.pid for child in psutil.Process(leader).children(recursive=True))


def footprint(pid: int) -> Footprint:
    with suppress(*_UNKNOWN):
        process = psutil.Process(pid)
        memory = process.memory_info()
        return Footprint(memory.rss, process.num_threads(), getattr(memory, "pagefile", 0))
    return Footprint(0, 0, 0)


def deleted_but_held(pid: int, folder: str, mapped_size: int) -> dict[int, int]:
    return {}


def host_memory() -> tuple[int, int]:
    try:
        memory = psutil.virtual_memory()
    except _UNKNOWN:
        total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return total, total
    return memory.total, memory.available
