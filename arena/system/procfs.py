"""Measures processes on Linux. One that has ended seems to be asleep and to use nothing."""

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
    """The CPU time of the children that the process has waited for, and of theirs."""
    fields = _read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
    return sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")


def kept_waiting(pid: int) -> float | None:
    """A running total of the seconds by which the host has delayed the process, or us.

    None while a delay may be under way: the kernel adds one to its total only when it is over.
    """
    pids = (pid, os.getpid())  # our own ZeroMQ thread may hold the answer
    if any(map(wants_core, pids)):
        return None
    return sum(map(_queued_seconds, pids)) + _stolen_seconds()


def _queued_seconds(pid: int) -> float:
    """How long the process's living threads have been ready to run and waited for a core."""
    nanoseconds = 0
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            nanoseconds += sum(map(int, _read(f"/proc/{pid}/task/{thread}/schedstat").split()[1:2]))
    return nanoseconds / 1e9


def _stolen_seconds() -> float:
    """How long a hypervisor has kept this host's cores from it, summed over the cores."""
    ticks = _read("/proc/stat").partition(b"\n")[0].split()[8:9]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def group(leader: int) -> Iterator[int]:
    """The processes of a build. The sandbox lets none of them leave the group."""
    for name in os.listdir("/proc"):
        with suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == leader:
                yield int(name)


def wants_core(pid: int) -> bool:
    """Whether any thread of the process, other than the caller, is running or ready to."""
    caller = str(threading.get_native_id())
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            stat = _read(f"/proc/{pid}/task/{thread}/stat")
            if thread != caller and stat.rpartition(b") ")[2].startswith(b"R"):
                return True
    return False


def footprint(pid: int) -> Footprint:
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
    """Size by inode. A file that is only mapped cannot be measured, and counts as `mapped_size`."""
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
    """The bytes that the host has, and those that can be used without swapping."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    available = re.search(rb"MemAvailable: *(\d+)", _read("/proc/meminfo"))
    return total, int(available[1]) << 10 if available else total


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
