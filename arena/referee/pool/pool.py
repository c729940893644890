"""Runs the bot processes of one worker, within its share of memory, and waits for their answers."""

import logging
import selectors
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import Final

import zmq

from arena.errors import HarnessError
from arena.records.bots import Entrant
from arena.referee.failure import BotFailure
from arena.referee.instance import Instance
from arena.referee.pool import share
from arena.referee.pool.child import Child
from arena.referee.pool.clock import TICK
from arena.referee.pool.process import BotProcess, BotUsage
from arena.referee.setup import Setup
from arena.roster.bundle import UnusableBot
from arena.roster.programs import Programs
from arena.sandbox.launcher import Launcher

log = logging.getLogger(__name__)

_IDLE_LOOK: Final = 0.2  # seconds


class Cancelled(Exception):
    """`Pool.wait` stopped early because its caller cancelled it."""


class Pool:
    """Starts, watches and stops the bot processes of one worker process.

    A bot's process is kept from one batch of deals to the next, until another bot needs its memory
    or its share of the limit on processes.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.usage: defaultdict[Entrant, BotUsage] = defaultdict(BotUsage)
        self._share = setup.share or share.of_host(setup.workers)
        self.launcher = Launcher(setup.policy)
        self.programs = Programs(self.launcher, setup.bundles, setup.limits)
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._selector = selectors.DefaultSelector()
        self._processes: dict[Instance, BotProcess] = {}  # least recently wanted first
        self._promised: set[Instance] = set()  # have room reserved, and start when next needed
        self._listened = self._next_look = self._next_idle_look = self._next_weighing = 0.0

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, instance: Instance) -> None:
        bot = instance.bot
        try:
            child = Child(self.programs.program(bot), self.setup, self.launcher, self._context)
        except UnusableBot as error:
            instance.cannot_start(error.cause)
            return
        except (OSError, zmq.ZMQError) as error:
            raise HarnessError(
                f"Could not start {bot.name}: {error}. Check that the temporary folder has room, "
                "or try fewer --workers."
            ) from None
        log.debug("started %s as process %d", bot, child.pid)
        process = BotProcess(instance, child, self.setup, self.usage[bot], lambda: self._listened)
        self._processes[instance] = process
        self._promised.discard(instance)
        self._selector.register(child.channel.fileno(), selectors.EVENT_READ, process)
        self._selector.register(child.output, selectors.EVENT_READ, process)

    def ask(self, instance: Instance) -> None:
        self._processes[instance].ask()

    def stop(self, instance: Instance) -> None:
        if instance in self._processes:
            self._take_out(instance).child.stop()
            instance.stopped()

    def clear(self) -> None:
        for instance in list(self._processes):
            self.stop(instance)

    def forget(self, bot: Entrant) -> None:
        """Drop the files and statistics of a stopped bot that will not play again soon."""
        self.programs.forget(bot)
        self.usage.pop(bot, None)

    def make_room(self, wanted: Collection[Instance], *, needed: bool = True) -> bool:
        """Stop unused processes to make room for the `wanted` bots, and return whether they fit.

        If `needed` is true, the bots may exceed this worker's allowance of processes and memory, as
        long as the computer has the memory.
        """
        missing = [instance for instance in wanted if instance not in self._processes]
        if not missing and monotonic() < self._next_weighing:
            return True
        self._next_weighing = monotonic() + _IDLE_LOOK
        for instance in self._processes.keys() & wanted:
            self._processes[instance] = self._processes.pop(instance)
        self._promised = {one for one in self._promised if one.queue.seated}
        coming = {*missing, *self._promised}
        more = sum(self.usage[instance.bot].memory for instance in coming)
        memory = more + sum(process.memory for process in self._processes.values())
        unused = (one for one in list(self._processes) if not (one in wanted or one.queue.seated))
        most = self._share
        while len(self._processes) + len(coming) > most.processes or memory > most.memory:
            if (spare := next(unused, None)) is None:
                if needed:
                    share.check_memory(more)
                elif not self._promised.issuperset(missing):
                    return False
                break
            memory -= self._processes[spare].memory
            self.stop(spare)
        self._promised = coming
        return True

    def wait(self, instances: list[Instance], cancelled: Callable[[], bool]) -> Iterator[Instance]:
        """Wait for the running bots to answer, and yield each one as soon as it has finished.

        The caller may append more instances to the list while it iterates. Raise `Cancelled` when
        `cancelled()` returns True.
        """
        fresh = instances.copy()
        while instances:
            for process in [self._processes[instance] for instance in fresh if instance.busy]:
                if process.child.channel.needs_attention():
                    self._attend(process, process.receive)
            if all(instance.busy for instance in instances):
                self._listen(TICK)
            if (now := monotonic()) >= self._next_look:
                if cancelled():
                    raise Cancelled
                self._look(instances, now)
            fresh = []
            for instance in [instance for instance in instances if not instance.busy]:
                instances.remove(instance)
                before = len(instances)
                yield instance
                fresh += instances[before:]

    def idle(self) -> None:
        """Check the bot processes that have no move to make, for failures and exceeded limits.

        Call this regularly between matches (batches of deals).
        """
        self._listen(0)
        self._look([], monotonic())

    def close(self) -> None:
        self.launcher.close()  # kills them all at once
        for process in self._processes.values():
            process.child.release()
        self._selector.close()
        self._context.destroy(linger=0)

    def _listen(self, timeout: float) -> None:
        began = monotonic()
        if not self._selector.get_map():  # Windows cannot select among none
            sleep(timeout)
        events = self._selector.select(timeout) if self._selector.get_map() else []
        self._listened += min(timeout, monotonic() - began)
        for key, _ in events:
            process: BotProcess = key.data
            child = process.child
            if process.instance not in self._processes:
                continue
            if key.fd == child.output:
                child.read_output()
                ended = child.output_ended
            else:
                self._attend(process, process.receive)
                ended = child.channel.hung_up
            if ended and process.instance in self._processes:
                self._selector.unregister(key.fd)  # or it would be readable for ever

    def _look(self, instances: list[Instance], now: float) -> None:
        for process in [self._processes[instance] for instance in instances if instance.busy]:
            self._attend(process, process.look)
        if now >= self._next_idle_look:
            self._next_idle_look = now + _IDLE_LOOK
            for process in [one for one in self._processes.values() if not one.instance.busy]:
                self._attend(process, process.look_idle)
        self._next_look = now + TICK

    def _attend(self, process: BotProcess, step: Callable[[], None]) -> None:
        try:
            step()
        except BotFailure as failure:
            instance = process.instance
            self._take_out(instance).fail(failure)
            log.info("%s: %s: %r", instance.bot, failure.kind, failure.cause.detail[:200])
            instance.lost(failure)
            self._promised.add(instance)

    def _take_out(self, instance: Instance) -> BotProcess:
        process = self._processes.pop(instance)
        for descriptor in (process.child.channel.fileno(), process.child.output):
            with suppress(KeyError):
                self._selector.unregister(descriptor)
        return process
