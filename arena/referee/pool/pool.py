"""Keeps bot processes alive between matches, within this worker's share of the host."""

import logging
import os
import resource
import selectors
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, Final

import zmq

from arena.errors import HarnessError
from arena.records.bots import Entrant
from arena.referee.pool.child import Child
from arena.referee.pool.clock import TICK
from arena.referee.pool.failure import BotFailure
from arena.referee.pool.process import BotProcess
from arena.referee.pool.setup import Conduct, Setup
from arena.roster.programs import Programs
from arena.sandbox.launcher import Launcher

log = logging.getLogger(__name__)

HOST_PROCESSES: Final = 720
"""Bot processes that all workers of one host keep, at most: 60 bots at 6 seats on 2 workers."""
_FILES_PER_PROCESS: Final = 3
_SPARE_FILES: Final = 100
_IDLE_LOOK: Final = 0.2  # seconds


class Cancelled(Exception):
    """The caller of `wait` asked for it to stop."""


class Pool:
    """A process is found by a key of the caller's choice, and belongs to that key alone."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.conduct: defaultdict[Entrant, Conduct] = defaultdict(Conduct)
        self.launcher = Launcher(setup.policy)
        self.programs = Programs(self.launcher, setup.bundles, setup.limits)
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._selector = selectors.DefaultSelector()
        self._processes: dict[Hashable, BotProcess] = {}  # least recently used first
        self._most_processes = min(HOST_PROCESSES // setup.workers, _processes_that_files_allow())
        host_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._most_memory = host_memory // 2 // setup.workers
        self._next_look = self._next_idle_look = self._next_weighing = 0.0

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def process(self, key: Hashable, bot: Entrant) -> BotProcess:
        """The key's process, started anew if it has none. Raises `UnusableBot`."""
        process = self._processes.pop(key, None)
        if process is None or process.failure:
            process = self._start(bot)
        self._processes[key] = process
        return process

    def make_room(self, wanted: Collection[Hashable], in_use: Callable[[Hashable], bool]) -> bool:
        """Stop unused processes until the wanted ones fit. False if they still do not."""
        missing = sum(key not in self._processes for key in wanted)
        if not missing and monotonic() < self._next_weighing:
            return True
        self._next_weighing = monotonic() + _IDLE_LOOK
        memory = sum(process.memory for process in self._processes.values())
        unused = (key for key in list(self._processes) if key not in wanted and not in_use(key))
        while len(self._processes) + missing > self._most_processes or memory > self._most_memory:
            key = next(unused, None)
            if key is None:
                return not missing
            memory -= self._processes[key].memory
            self.discard(key)
        return True

    def discard(self, key: Hashable) -> None:
        process = self._processes.pop(key, None)
        if process and not process.failure:
            self._forget(process)
            process.child.stop()

    def keep_only(self, wanted: Callable[[Any], bool]) -> None:
        for key in [key for key in self._processes if not wanted(key)]:
            self.discard(key)

    def clear(self, bot: Entrant | None = None) -> None:
        """Stop all processes, or one bot's."""
        for key, process in list(self._processes.items()):
            if bot in (None, process.bot):
                self.discard(key)

    def wait(
        self, processes: list[BotProcess], cancelled: Callable[[], bool] = lambda: False
    ) -> Iterator[BotProcess]:
        """Yield each process when it is no longer busy, until all are idle.

        A process that is asked again, or added to the list, before the next turn of the loop
        is waited for too.
        """
        fresh = processes.copy()
        while processes:
            for process in fresh:
                if process.busy and process.child.channel.needs_attention():
                    self._attend(process, process.receive)
            if all(process.busy for process in processes):
                self._listen(TICK)
            now = monotonic()
            if now >= self._next_look:
                self._look(processes, now, cancelled)
            fresh = []
            for process in [process for process in processes if not process.busy]:
                processes.remove(process)
                before = len(processes)
                yield process
                fresh += processes[before:]

    def idle(self) -> None:
        """Call now and then between matches, so that no process runs unwatched."""
        self._listen(0)
        self._look([], monotonic(), lambda: False)

    def close(self) -> None:
        self.launcher.close()  # kills them all at once
        for process in self._processes.values():
            if not process.failure:
                process.child.release()
        self._selector.close()
        self._context.destroy(linger=0)

    def _start(self, bot: Entrant) -> BotProcess:
        try:
            child = Child(self.programs.program(bot), self.setup, self.launcher, self._context)
        except (OSError, zmq.ZMQError) as error:
            raise HarnessError(
                f"Could not start {bot.name}: {error}. Check that the temporary folder has room, "
                "or try fewer --workers."
            ) from None
        log.debug("started %s as process %d", bot, child.pid)
        process = BotProcess(bot, child, self.setup, self.conduct[bot])
        self._selector.register(child.channel.fileno(), selectors.EVENT_READ, process)
        self._selector.register(child.output, selectors.EVENT_READ, process)
        return process

    def _listen(self, timeout: float) -> None:
        for key, _ in self._selector.select(timeout):
            process: BotProcess = key.data
            child = process.child
            if process.failure:
                continue
            if key.fd == child.output:
                child.read_output()
                ended = child.output_ended
            else:
                self._attend(process, process.receive)
                ended = child.channel.hung_up
            if ended and not process.failure:
                self._selector.unregister(key.fd)  # or it would be readable for ever

    def _look(self, busy: list[BotProcess], now: float, cancelled: Callable[[], bool]) -> None:
        if cancelled():
            raise Cancelled
        for process in busy:
            if process.busy:
                self._attend(process, process.look)
        if now >= self._next_idle_look:
            self._next_idle_look = now + _IDLE_LOOK
            for process in self._processes.values():
                if not (process.busy or process.failure):
                    self._attend(process, process.look_idle)
        self._next_look = now + TICK

    def _attend(self, process: BotProcess, step: Callable[[], None]) -> None:
        try:
            step()
        except BotFailure as failure:
            self._forget(process)
            process.fail(failure)
            log.info("%s: %s: %r", process.bot, failure.kind, failure.detail[:200])

    def _forget(self, process: BotProcess) -> None:
        for descriptor in (process.child.channel.fileno(), process.child.output):
            with suppress(KeyError):
                self._selector.unregister(descriptor)


def _processes_that_files_allow() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = HOST_PROCESSES * _FILES_PER_PROCESS + _SPARE_FILES
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
    return HOST_PROCESSES if soft < 0 else (soft - _SPARE_FILES) // _FILES_PER_PROCESS
