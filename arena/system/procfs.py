"""Measures processes on Linux. A process that has ended seems to be asleep and to use nothing."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from arena.system.shared import Footprint, cpu_clock

cpu_seconds = cpu_clock


def is_there() -> bool:
    return sys.platform == "linux" and bool(_read("/proc/self/stat"))


def reaped_cpu_seconds(pid: int) -> float:
    """Return the CPU time of the process's finished children, including their descendants."""
    fields = _read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
    return sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")


def kept_waiting(pid: int) -> float | None:
    """Return the total seconds that process `pid` and this process have waited for a CPU core.

    Time that a hypervisor withheld the cores is included. Return None while a delay may be under
    way, because the kernel counts a delay only when it is over.
    """
    pids = (pid, os.getpid())  # our own ZeroMQ thread may hold the answer
    if any(map(wants_core, pids)):
        return None
    return sum(map(_queued_seconds, pids)) + _stolen_seconds()


def _queued_seconds(pid: int) -> float:
    """Return how long the process's threads have waited for a core while ready to run."""
    nanoseconds = 0
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            nanoseconds += sum(map(int, _read(f"/proc/{pid}/task/{thread}/schedstat").split()[1:2]))
    return nanoseconds / 1e9


def _stolen_seconds() -> float:
    """Return how long a hypervisor has withheld this host's cores, summed over the cores."""
    ticks = _read("/proc/stat").partition(b"\n")[0].split()[8:9]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def group(leader: int) -> Iterator[int]:
    """Yield the ids of the processes in the process group of `leader`, which builds a bot.

    The sandbox lets none of them leave that group.
    """
    for name in os.listdir("/proc"):
        with suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == leader:
                yield int(name)


def wants_core(pid: int) -> bool:
    """Return whether any thread of the process, other than the caller, is running or ready to."""
    caller = str(threading.get_native_id())
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            stat = _read(f"/proc/{pid}/task/{thread}/stat")
            if thread != caller and stat.rpartition(b") ")[2].startswith(b"R"):
                return True
    return False


def footprint(pid: int) -> Footprint:
    """Return the memory and the number of threads that a process is using."""
    kilobytes = threads = reserved = 0
    with suppress(OSError):
        # Any living thread shows the whole process. The first may have exited, and shows nothing.
        thread_ids = os.listdir(f"/proc/{pid}/task")
        threads = len(thread_ids)
        for thread in thread_ids:
            for line in _read(f"/proc/{pid}/task/{thread}/status").split(b"\n"):
                if line.startswith((b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:")):
                    kilobytes += int(line.split()[1])
                elif line.startswith(b"VmData:"):
                    reserved = int(line.split()[1]) * 1024
            if kilobytes:
                break
    return Footprint(kilobytes * 1024, threads, reserved)


def deleted_but_held(pid: int, folder: str, mapped_size: int) -> dict[int, int]:
    """Return the sizes, by inode, of files that process `pid` has deleted but still holds.

    A file that is only mapped into memory cannot be measured. It counts as `mapped_size` bytes if
    it was in `folder`.
    """
    sizes, maps = {}, _read(f"/proc/{pid}/maps")
    for line in maps.split(b"\n") if b" (deleted)" in maps else ():
        if line.endswith(b" (deleted)") and os.fsencode(folder) in line:
            sizes[int(line.split()[4])] = mapped_size
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                status = os.stat(f"/proc/{pid}/fd/{number}")
                if not status.st_nlink:
                    sizes[status.st_ino] = status.st_size
    return sizes


def host_memory() -> tuple[int, int]:
    """Return the host's total memory, and how much can be used without swapping, in bytes."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    available = re.search(rb"MemAvailable: *(\d+)", _read("/proc/meminfo"))
    return total, int(available[1]) << 10 if available else total


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
