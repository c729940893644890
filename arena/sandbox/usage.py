"""What a running process uses, for the limits that the kernel cannot enforce by itself.

Without /proc, as on macOS, every process seems to be asleep and to use nothing.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from arena.sandbox import scratch
from arena.sandbox.confine import MEGABYTE, TEMPORARY_BYTES, TEMPORARY_FILES, THREADS
from arena.sandbox.linux.kernel import LINUX


class Footprint(NamedTuple):
    memory: int  # bytes, with the shared mappings that RLIMIT_DATA misses
    threads: int
    reserved: int  # bytes that RLIMIT_DATA counts, touched or not


def cpu_seconds(pid: int) -> float:
    try:
        return time.clock_gettime(~pid << 3 | 2) if LINUX else 0.0  # clock_getcpuclockid(3)
    except OSError:
        return 0.0


def reaped_cpu_seconds(pid: int) -> float:
    """The CPU time of the children that the process has waited for, and of theirs."""
    fields = _read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
    return sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")


def queued_seconds(pid: int) -> float:
    """How long the process's living threads have been ready to run and waited for a core."""
    nanoseconds = 0
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            nanoseconds += sum(map(int, _read(f"/proc/{pid}/task/{thread}/schedstat").split()[1:2]))
    return nanoseconds / 1e9


def stolen_seconds() -> float:
    """How long a hypervisor has kept this host's cores from it, summed over the cores."""
    ticks = _read("/proc/stat").partition(b"\n")[0].split()[8:9]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def group(leader: int) -> Iterator[int]:
    """The processes of a build. The sandbox lets none of them leave the group."""
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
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


def excess(pid: int, used: Footprint, memory: int, tmpdir: str) -> str | None:
    """The limit that the process is past, in words, if there is one."""
    if used.memory > memory * MEGABYTE:
        return (
            f"It used {used.memory // MEGABYTE} MB of memory, and the limit is {memory} MB. "
            "Keep less, or raise --memory."
        )
    if used.threads > THREADS:
        return f"It ran {used.threads} threads, and the limit is {THREADS}."
    if overfull(tmpdir, [pid]):
        return (
            f"It kept more than {TEMPORARY_BYTES // MEGABYTE} MB or {TEMPORARY_FILES:,} files "
            "in TMPDIR. Delete what it no longer needs."
        )
    return None


def overfull(
    folder: str, pids: Iterable[int], size: int = TEMPORARY_BYTES, files: int = TEMPORARY_FILES
) -> bool:
    """Files that these processes have deleted but still hold count too."""
    sizes: dict[int, int] = {}
    for pid in pids:
        sizes |= _deleted_but_held(pid, folder)
    try:
        for _, status in scratch.entries_under(folder):
            sizes[status.st_ino] = status.st_size
            if len(sizes) > files:
                return True
    except OSError:
        return True  # a folder that cannot be searched could hold anything
    return sum(sizes.values()) > size


def _deleted_but_held(pid: int, folder: str) -> dict[int, int]:
    """Size by inode. A file that is only mapped cannot be measured, and counts as half full."""
    sizes, maps = {}, _read(f"/proc/{pid}/maps")
    for line in maps.split(b"\n") if b" (deleted)" in maps else ():
        if line.endswith(b" (deleted)") and os.fsencode(folder) in line:
            sizes[int(line.split()[4])] = TEMPORARY_BYTES // 2
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                status = os.stat(f"/proc/{pid}/fd/{number}")
                if not status.st_nlink:
                    sizes[status.st_ino] = status.st_size
    return sizes


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
