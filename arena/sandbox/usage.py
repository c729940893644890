"""Checks a running process against the limits that the kernel cannot enforce by itself."""

from collections.abc import Iterable

from arena import system
from arena.sandbox import scratch
from arena.sandbox.confine import MEGABYTE, TEMPORARY_BYTES, TEMPORARY_FILES, THREADS


def excess(pid: int, used: system.Footprint, memory: int, tmpdir: str) -> str | None:
    """Return a message about a limit that process `pid` has exceeded, or None if there is none.

    `used` is its measured memory and threads, `memory` is its limit in megabytes, and `tmpdir` is
    its temporary folder.
    """
    if used.memory > memory * MEGABYTE:
        return (
            f"The bot used {used.memory // MEGABYTE} MB of memory, and the limit is {memory} MB. "
            "Make it store less data."
        )
    if used.threads > THREADS:
        return f"The bot ran {used.threads} threads, and the limit is {THREADS}."
    if overfull(tmpdir, [pid]):
        return (
            f"The bot kept more than {TEMPORARY_BYTES // MEGABYTE} MB or {TEMPORARY_FILES:,} files "
            "in TMPDIR. Make it delete files that it no longer needs."
        )
    return None


def overfull(
    folder: str, pids: Iterable[int], size: int = TEMPORARY_BYTES, files: int = TEMPORARY_FILES
) -> bool:
    """Return whether `folder` holds more than `size` bytes or more than `files` files.

    Files that the processes `pids` have deleted but still hold open count too.
    """
    sizes: dict[int | str, int] = {}
    for pid in pids:
        sizes |= system.deleted_but_held(pid, folder, TEMPORARY_BYTES // 2).items()
    try:
        for path, status in scratch.entries_under(folder):
            sizes[status.st_ino or path] = status.st_size
            if len(sizes) > files:
                return True
    except OSError:
        return True  # a folder that cannot be searched could hold anything
    return sum(sizes.values()) > size
