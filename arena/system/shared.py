"""What the systems' modules have in common."""

import re
import sys
import time
from typing import Final, NamedTuple

PIPE_BYTES: Final = 1 << 16
_NOT_ON_WINDOWS: Final = re.compile(
    r'(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9]) *($|[./])|[ .]($|/)|[<>:"\\|?*\0-\x1f]',
    re.IGNORECASE,
)


class Footprint(NamedTuple):
    memory: int  # bytes, with the shared mappings that RLIMIT_DATA misses; 0 if it is not known
    threads: int
    reserved: int  # bytes that the kernel's limit counts, touched or not


def windows_name_problem(path: str) -> str | None:
    if _NOT_ON_WINDOWS.search(path):
        return f"Windows allows no file called {path[:200]!r}"
    return None


def cpu_clock(pid: int) -> float:
    """Linux tells any process's CPU time, exactly and without /proc. Elsewhere this is 0."""
    try:
        if sys.platform == "linux":
            return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(3)
    except OSError:
        pass
    return 0.0
