"""Measures how many more processes, how much memory and how much disk this host will give us."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from arena import system
from arena.errors import HarnessError
from arena.sandbox.confine import MEGABYTE, TEMPORARY_BYTES, THREADS

_PROC: Final = Path("/proc")
# The limit, the use, and the part of the use that the kernel can drop: in cgroup v2, then v1.
_MEMORY_FILES: Final = (
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)
# How C libraries, shells and runtimes say that they were refused something.
_NO_PROCESS: Final = (
    r"temporarily unavailable|EAGAIN|can(no|')t fork|(pthread|uv_thread)_create"
    r"|(create|start|spawn) (\w+ ){0,3}thread"
)
_NO_MEMORY: Final = r"\bKilled\b|cannot allocate|out of memory"
_NO_SPACE: Final = r"no space left|ENOSPC|disk (is )?full"


class Room(NamedTuple):
    """How much memory, disk space or how many processes the computer has left to give.

    `left` is the amount, and `limit` names the system limit that the user could raise.
    """

    left: int
    limit: str  # fits a sentence such as "Raise {limit}."


def process_room() -> Room:
    """Return how many more processes and threads may start. The kernel counts both alike."""
    rooms = [Room(1 << 22, "the kernel's limit on processes")]
    most = system.most_processes()
    if most is not None and not _is_the_hosts_root():
        limit = f"this user's limit of {most} processes and threads (ulimit -u)"
        rooms.append(Room(max(0, most - _threads_of_this_user()), limit))
    for group in _control_groups("pids"):
        with suppress(OSError, ValueError):  # "max" is no limit
            most, used = _number(group / "pids.max"), _number(group / "pids.current")
            limit = f"the limit of {most} processes and threads in {group / 'pids.max'}"
            rooms.append(Room(max(0, most - used), limit))
    return min(rooms)


def memory_room() -> Room:
    """Return how many more bytes can be used before the host swaps or kills a process."""
    total, free = system.host_memory()
    rooms = [Room(free, f"the host's {total >> 20:,} MB of memory")]
    for group in _control_groups("memory"):
        for limit_file, use_file, droppable in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                most, used = _number(group / limit_file), _number(group / use_file)
                figures = _figures(group / "memory.stat")
                used -= sum(figures.get(name, 0) for name in droppable)
                limit = f"the limit of {most >> 20:,} MB in {group / limit_file}"
                rooms.append(Room(max(0, most - used), limit))
    return min(rooms)


def disk_room(folder: str) -> Room:
    """Return how many more bytes can be written in the folder."""
    return Room(shutil.disk_usage(folder).free, f"the free space on the disk that holds {folder}")


def blame_host(
    last_words: str, folder: str, memory: int, threads: int = THREADS, disk: int = TEMPORARY_BYTES
) -> None:
    """Raise `HarnessError` if a bot's process failed because the computer lacked a resource.

    `last_words` is the end of the process's output. A bot can print anything, so that text is
    believed only if the computer really has less left than `memory` megabytes, `threads` threads,
    or `disk` bytes in `folder`.
    """
    for signs, room, entitled in (
        (_NO_PROCESS, process_room, threads),
        (_NO_MEMORY, memory_room, memory * MEGABYTE),
        (_NO_SPACE, lambda: disk_room(folder), disk),
    ):
        sign = re.search(signs, last_words, re.IGNORECASE)
        if sign and (found := room()).left < entitled:
            raise HarnessError(
                f"This computer has too few resources left to build or start a bot ({sign[0]}). "
                f"Raise {found.limit}, or use fewer --workers."
            )


def _is_the_hosts_root() -> bool:
    """Return whether we are the real root user, to whom the limit on processes does not apply.

    The limit does apply to the root user of a rootless container.
    """
    mapping = _text(_PROC / "self/uid_map").split()
    return os.getuid() == 0 and mapping[:2] in ([], ["0", "0"])


def _threads_of_this_user() -> int:
    processes = (_figures(folder / "status") for folder in _PROC.glob("[0-9]*"))
    return sum(one.get("Threads", 1) for one in processes if one.get("Uid") == os.getuid())


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's Linux control group and its parents.

    The limits of all of them apply. `controller` names the resource, such as "memory".
    """
    mounts = re.findall(
        r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$",
        _text(_PROC / "self/mountinfo"),
        re.MULTILINE,
    )
    for line in _text(_PROC / "self/cgroup").splitlines():
        _, controllers, own = line.split(":", 2)
        for root, mounted, kind, options in mounts:
            in_v1 = controller in controllers.split(",") and controller in options.split(",")
            if (in_v1 or (kind == "cgroup2" and not controllers)) and Path(own).is_relative_to(
                root
            ):
                below = Path(own).relative_to(root)
                yield from (mounted / group for group in (below, *below.parents))


def _number(path: Path) -> int:
    return int(path.read_bytes())


def _figures(path: Path) -> dict[str, int]:
    """Read a file of "name number" lines, such as /proc/meminfo, into a dict."""
    lines = re.findall(r"^(\w+):?[ \t]+([0-9]+)", _text(path), re.MULTILINE)
    return {name: int(number) for name, number in lines}


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
