"""What the systems' modules have in common."""

import re
import sys
import time
from typing import Final, NamedTuple

PIPE_BYTES: Final = 1 << 16
_MOST_STEPS: Final = 32
_NOT_ON_WINDOWS: Final = re.compile(
    r'(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9]) *($|[./])|[ .]($|/)|[<>:"\\|?*\0-\x1f]',
    re.IGNORECASE,
)


class Footprint(NamedTuple):
    memory: int  # bytes, with the shared mappings that RLIMIT_DATA misses; 0 if it is not known
    threads: int
    reserved: int  # bytes that the kernel's limit counts, touched or not


class CpuCredit:
    """Evens out a CPU clock that moves in steps, as Windows's does every 15.6 ms.

    Such a clock shows no time for most quick moves, and a whole step for a few. What a step shows
    beyond the length of its move is kept as credit, which later moves are charged from. So no move
    is charged more than it lasted, and the total follows the clock. With no steps, nothing changes.
    """

    def __init__(self, step: float) -> None:
        self.step = step
        self._credit = step

    def allowance(self, measured: float) -> float:
        """Return the most CPU seconds to charge for a move in which the clock rose by `measured`.

        The clock moves in steps, so up to one step of time not charged earlier is added.
        """
        return measured + min(self._credit, self.step)

    def settle(self, measured: float, charged: float) -> None:
        self._credit = min(max(0.0, self._credit + measured - charged), _MOST_STEPS * self.step)


def windows_name_problem(path: str) -> str | None:
    """Return why Windows cannot have a file with this path, or None if it can."""
    if _NOT_ON_WINDOWS.search(path):
        return f"Windows allows no file called {path[:200]!r}"
    return None


def cpu_clock(pid: int) -> float:
    """Return a process's exact CPU time on Linux, without using /proc.

    Return 0 on other systems.
    """
    try:
        if sys.platform == "linux":
            return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(3)
    except OSError:
        pass
    return 0.0
