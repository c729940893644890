"""Fits the bots' processes to the host, so that its limits never show as a bot's fault."""

from collections.abc import Callable, Iterable
from typing import Final

from arena import system
from arena.errors import ArenaError, HarnessError
from arena.referee.setup import Share
from arena.sandbox import capacity
from arena.sandbox.confine import MEGABYTE
from arena.text import counted

HOST_PROCESSES: Final = 720
"""Bot processes that all workers of one host keep, at most: 60 bots at 6 seats on 2 workers."""
MEMORY_SHARE: Final = 0.75
"""Of the memory that is available at the start, what the bots may take."""
_NOTABLE_MEMORY: Final = 1024 * MEGABYTE
_THREADS_PER_PROCESS: Final = 3  # a Python bot's own, and ZeroMQ's two
_THREADS_PER_WORKER: Final = 12  # its own, its fork server, and bots on trial
_FILES_PER_PROCESS: Final = 3
_SPARE_FILES: Final = 100


def of_host(workers: int) -> Share:
    """For each of that many workers, from what is free now."""
    threads = capacity.process_room().left // workers - _THREADS_PER_WORKER
    limits = (HOST_PROCESSES // workers, threads // _THREADS_PER_PROCESS, _allowed_by_files())
    return Share(min(limits), int(capacity.memory_room().left * MEMORY_SHARE) // workers)


def workers_with_processes(wanted: int, players: int, warn: Callable[[str], None]) -> int:
    """As many as can each hold one table. Raises `ArenaError` if that is none."""
    room, each = capacity.process_room(), players**2 * _THREADS_PER_PROCESS + _THREADS_PER_WORKER
    why = (
        f"a worker needs {each} processes and threads at {players} seats, and {room.left} are free"
    )
    if room.left < each:
        raise ArenaError(f"This host cannot seat a table: {why}. Raise {room.limit}.")
    if (workers := room.left // each) < wanted:
        warn(f"Playing with {counted(workers, 'worker')}: {why}. For more, raise {room.limit}.")
    return min(wanted, workers)


def table_memory(sizes: Iterable[int], players: int) -> int:
    """Bytes that one worker needs for the largest bots' table: a process for each rotation."""
    return players * sum(sorted(sizes)[-players:])


def workers_with_memory(wanted: int, each: int, room: capacity.Room) -> int:
    """As many as can have `each` bytes. Raises `ArenaError` if that is none."""
    if not (workers := int(room.left * MEMORY_SHARE) // max(each, 1)):
        raise ArenaError(
            f"These bots do not fit: a table of them takes {each // MEGABYTE:,} MB, and "
            f"{room.left // MEGABYTE:,} MB are free. Use fewer --players, or raise {room.limit}."
        )
    return min(wanted, workers)


def memory_notice(wanted: int, workers: int, each: int, room: capacity.Room) -> str | None:
    if workers == wanted and each * workers < _NOTABLE_MEMORY:
        return None
    fitted = f", so only {counted(workers, 'worker')} can play" if workers < wanted else ""
    return (
        f"A table of these bots takes {each // MEGABYTE:,} MB of memory on each of "
        f"{counted(wanted, 'worker')}, and {room.left // MEGABYTE:,} MB are free{fitted}."
    )


def check_memory(needed: int) -> None:
    if needed > (room := capacity.memory_room()).left:
        raise HarnessError(
            f"A table's bots need {needed // MEGABYTE:,} MB more, and {room.left // MEGABYTE:,} MB "
            f"are free. Try fewer --workers or --players, or raise {room.limit}."
        )


def _allowed_by_files() -> int:
    allowed = system.allow_descriptors(HOST_PROCESSES * _FILES_PER_PROCESS + _SPARE_FILES)
    return (allowed - _SPARE_FILES) // _FILES_PER_PROCESS
