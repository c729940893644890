"""Limits the workers and bot processes to what the computer can hold.

Otherwise a shortage of memory or processes could look like a bot's own error.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Final

from arena import system
from arena.errors import ArenaError, HarnessError
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.referee.setup import Share
from arena.sandbox import capacity
from arena.sandbox.confine import MEGABYTE
from arena.text import counted

HOST_PROCESSES: Final = 720
"""The most bot processes on one computer. This is enough for 60 bots, 6 seats and 2 workers."""
MEMORY_SHARE: Final = 0.75
"""The share of the memory that is free at the start that the bots may use."""
_NOTABLE_MEMORY: Final = 1024 * MEGABYTE
_ORDINARY_BOT: Final = 64 * MEGABYTE
_THREADS_PER_PROCESS: Final = 3  # a Python bot's own, and ZeroMQ's two
_THREADS_PER_WORKER: Final = 12  # its own, its fork server, and bots on trial
_FILES_PER_PROCESS: Final = 3
_SPARE_FILES: Final = 100


class BotTooLarge(ArenaError):
    """A table does not fit in memory, because `bot` uses much more than an ordinary bot.

    `cause` explains that to the bot's author.
    """

    def __init__(self, message: str, bot: Entrant, cause: Cause) -> None:
        super().__init__(message)
        self.bot, self.cause = bot, cause


def of_host(workers: int) -> Share:
    """Divide this computer's free memory and spare processes among `workers` worker processes.

    Return what the bots of one worker may use.
    """
    threads = capacity.process_room().left // workers - _THREADS_PER_WORKER
    limits = (HOST_PROCESSES // workers, threads // _THREADS_PER_PROCESS, _allowed_by_files())
    return Share(min(limits), int(capacity.memory_room().left * MEMORY_SHARE) // workers)


def workers_with_processes(wanted: int, players: int, warn: Callable[[str], None]) -> int:
    """Return how many of the `wanted` workers fit within the computer's limit on processes.

    `players` is the number of seats in a game. Call `warn` with a message if fewer workers fit than
    were wanted, and raise `ArenaError` if none fits.
    """
    room, each = capacity.process_room(), players**2 * _THREADS_PER_PROCESS + _THREADS_PER_WORKER
    why = (
        f"a worker needs {each} processes and threads at {players} seats, and {room.left} are free"
    )
    if room.left < each:
        raise ArenaError(
            f"This computer does not allow enough processes to play a game: {why}. Raise "
            f"{room.limit}."
        )
    if (workers := room.left // each) < wanted:
        warn(f"Playing with {counted(workers, 'worker')}: {why}. For more, raise {room.limit}.")
    return min(wanted, workers)


def table_memory(sizes: Iterable[int], players: int) -> int:
    """Return the bytes that one worker needs for a table of the `players` largest bots.

    `sizes` has the bytes that one process of each bot uses. A bot has one process for each seat.
    """
    return players * sum(sorted(sizes)[-players:])


def workers_with_memory(
    wanted: int, sizes: Mapping[Entrant, int], players: int, room: capacity.Room
) -> int:
    """Return how many of the `wanted` worker processes fit in the free memory, `room`.

    `sizes` has the bytes that one process of each bot uses. Raise `ArenaError` if not even one
    worker fits. That error is `BotTooLarge` if ordinary bots would have fitted.
    """
    allowed, each = int(room.left * MEMORY_SHARE), table_memory(sizes.values(), players)
    if workers := allowed // max(each, 1):
        return min(wanted, workers)
    largest, per_process = max(sizes, key=sizes.__getitem__), allowed // players**2
    message = (
        f"These bots do not fit in memory: one table of them needs {each // MEGABYTE:,} MB, and "
        f"they may use {allowed // MEGABYTE:,} MB. The largest is {largest.name}, with "
        f"{sizes[largest] // MEGABYTE:,} MB for each seat. Leave it out, use fewer --players, or "
        f"raise {room.limit}."
    )
    if per_process < _ORDINARY_BOT:
        raise ArenaError(message)
    detail = (
        f"The bot uses {sizes[largest] // MEGABYTE:,} MB of memory after loading, but "
        "this computer "
        f"has room for only {per_process // MEGABYTE:,} MB for each bot. Make it store less data."
    )
    raise BotTooLarge(message, largest, Cause("memory", detail))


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
            f"The bots need {needed // MEGABYTE:,} MB more memory, but only "
            f"{room.left // MEGABYTE:,} MB are free. Try fewer --workers or --players, or raise "
            f"{room.limit}."
        )


def _allowed_by_files() -> int:
    allowed = system.allow_descriptors(HOST_PROCESSES * _FILES_PER_PROCESS + _SPARE_FILES)
    return (allowed - _SPARE_FILES) // _FILES_PER_PROCESS
