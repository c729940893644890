"""Passes messages to and from one bot process, and enforces its time and memory limits."""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Final

from arena import system
from arena.protocol.transport.channel import Violation
from arena.records.causes import Cause
from arena.referee.failure import BotFailure, broke_protocol, death
from arena.referee.instance import Instance, Phase, Timing
from arena.referee.pool.child import Child
from arena.referee.pool.clock import Clock, Reading
from arena.referee.setup import Setup
from arena.roster.bundle import MANIFEST
from arena.sandbox import capacity, usage
from arena.sandbox.confine import MEGABYTE

log = logging.getLogger(__name__)

OFF_TURN_ALLOWANCE: Final = 0.25
"""The CPU seconds that a bot process may use in total while it is not its turn."""
_OFF_TURN_PER_REQUEST: Final = 0.0005  # tidying up after each answer is not thinking
_INSPECT_EVERY: Final = 0.05  # CPU seconds; a process cannot grow without computing
_DYING: Final = 0.5  # seconds that a process may live on after it closed its channel


class BotUsage:
    """The memory and CPU use that has been observed for the processes of one bot."""

    def __init__(self) -> None:
        self.memory = 0  # the most bytes that any of its processes has used
        self.near_limit = False  # a process has used or reserved half of the memory limit
        self.frozen = False  # paused between turns, because it used the CPU out of turn


class BotProcess:
    """Connects an `Instance` to its process, and enforces the bot's time and memory limits.

    `receive`, `look` and `look_idle` raise `BotFailure` if the bot fails. The pool then calls
    `fail`.
    """

    def __init__(
        self,
        instance: Instance,
        child: Child,
        setup: Setup,
        bot_usage: BotUsage,
        listened: Callable[[], float],
    ) -> None:
        self.instance = instance
        self.child = child
        self.memory = bot_usage.memory  # bytes, when last inspected
        self._setup = setup
        self._usage = bot_usage
        self._listened = listened
        self._limited = "rlimits" in setup.policy.layers
        self._requests = 0
        self._cpu = self._inspected = self._off_turn = 0.0
        self._frozen = False
        self._clock = Clock(Reading(monotonic(), 0.0, listened()))
        child.channel.send(instance.start(child.program.params))

    def ask(self) -> None:
        self._count_off_turn()
        self._freeze(False)
        self._requests += 1
        request = self.instance.request()
        self._clock.expect(self.instance.asked, self._setup.limits.move_time)
        self._clock.restart(Reading(monotonic(), self._cpu, self._listened()))
        self.child.channel.send(request)

    def receive(self) -> None:
        """Handle all messages that have arrived from the bot."""
        try:
            for message in self.child.channel.receive():
                self._hear(message)
        except Violation as error:
            raise broke_protocol(error) from None
        if self.child.channel.hung_up:
            self._check_alive()

    def look(self) -> None:
        """Check the time and memory use of a bot's process that has not answered yet.

        Raise `BotFailure` if it is dead or late.
        """
        held_up = self.child.channel.needs_attention()  # its request or its answer is with us
        self.receive()
        if not self.instance.busy:
            return
        if held_up:
            self._clock.excuse(self._listened())
        before = self._clock.computed
        self._inspect(self._read_clock().cpu)
        if self._clock.computed == before and (self._clock.overdue or self.child.channel.hung_up):
            self._check_alive()
        limit = self.instance.limit
        if self.child.channel.hung_up and self._clock.past(min(_DYING, limit)):
            cause = Cause("protocol", "The bot closed its connection without answering.")
            raise BotFailure("protocol", cause)
        if self._setup.timed and self._clock.past(limit):
            self.receive()  # it may have answered while we read the clock
            if self.instance.busy and self._clock.past(limit):
                self._check_alive()
                self.child.ask_for_stack()
                raise self.instance.late(self._clock.used)

    def look_idle(self) -> None:
        """Check the CPU and memory use of a process that has no request to answer."""
        self._count_off_turn()
        self._freeze(self._usage.frozen)
        self._inspect(self._cpu)

    def fail(self, failure: BotFailure) -> None:
        """Stop the process, and add its last output and any advice to the failure's message."""
        self.child.stop()
        if advice := self._advice(failure):
            failure.explain(advice)
        ready = self.instance.phase is not Phase.STARTING
        failure.add_last_words(self.child.take_output(), self.child.program.folder, ready=ready)

    def _hear(self, message: bytes) -> None:
        instance, clock, reading = self.instance, self._clock, self._read_clock()
        if not instance.busy:
            instance.heard(message, Timing())
            return
        self._inspect(reading.cpu, due=self._requests <= 1)
        if instance.phase is Phase.STARTING or instance.asked == 1:
            self.child.read_output()  # whatever it printed before it answered is in the pipe
        printed = self.child.peek_output()
        instance.heard(message, Timing(clock.used, clock.stalled), printed)
        self.child.take_output()
        self._cpu = reading.cpu
        # The next reply may also be affected by a stall.
        clock.restart(reading, stalled=clock.stalled)
        if not instance.busy:
            self._freeze(self._usage.frozen)

    def _read_clock(self) -> Reading:
        pid = self.child.pid
        reading = Reading(monotonic(), system.cpu_seconds(pid), self._listened())
        if self._clock.advance(reading) and (delays := system.kept_waiting(pid)) is not None:
            self._clock.explain(delays)
        return reading

    def _count_off_turn(self) -> None:
        cpu = system.cpu_seconds(self.child.pid)
        self._off_turn += max(0.0, cpu - self._cpu)
        self._cpu = cpu
        allowed = OFF_TURN_ALLOWANCE + _OFF_TURN_PER_REQUEST * self._requests
        if self._limited and self._off_turn > allowed and not self._usage.frozen:
            log.warning("%s computes off its turn, so it is frozen between", self.instance.bot)
            self._usage.frozen = True

    def _freeze(self, frozen: bool) -> None:
        if frozen != self._frozen:
            self._frozen = frozen
            self.child.freeze(frozen)

    def _inspect(self, cpu: float, *, due: bool = False) -> None:
        if not due and cpu - self._inspected < _INSPECT_EVERY:
            return
        self._inspected = cpu
        child, allowed = self.child, self._setup.limits.memory
        used = system.footprint(child.pid)
        self.memory = used.memory
        self._usage.memory = max(self._usage.memory, used.memory)
        self._usage.near_limit |= max(used.memory, used.reserved) > allowed * MEGABYTE / 2
        if self._limited and (excess := usage.excess(child.pid, used, allowed, child.tmpdir)):
            raise BotFailure("memory", Cause("memory", excess))

    def _check_alive(self) -> None:
        exit_code = self.child.exit_code()
        if exit_code is not None:
            last_words = self.child.last_words()
            if self.instance.phase is Phase.STARTING:
                capacity.blame_host(last_words, self.child.tmpdir, self._setup.limits.memory)
            raise death(exit_code, last_words)

    def _advice(self, failure: BotFailure) -> str:
        """Return a hint about a common mistake that could explain this failure, or ""."""
        program, kind = self.child.program, failure.cause.kind
        if program.unmet and failure.cause.exception in ("ModuleNotFoundError", "ImportError"):
            return program.unmet
        if program.transport == "stdio" and kind in ("start_time", "move_time"):
            return (
                "Make sure that the bot flushes its output after every line, as fflush(stdout) "
                "does in C."
            )
        if program.transport == "stdio" and kind == "protocol":
            return (
                "Standard output is only for protocol messages. Print other text to standard error."
            )
        silent = self.instance.phase is Phase.STARTING and kind in ("start_time", "died")
        if silent and program.transport == "zmq" and program.profile != "python":
            return (
                f'If the bot uses standard input and output, add transport = "stdio" to {MANIFEST}.'
            )
        return ""
