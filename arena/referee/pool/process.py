"""The conversation with one bot process, and the limits that it is held to."""

import logging
from time import monotonic
from typing import Final

from msgspec import structs

from arena.protocol import messages
from arena.protocol.messages import Answer
from arena.protocol.transport.channel import Violation
from arena.records.bots import Entrant
from arena.records.causes import DETAIL_LIMIT
from arena.records.limits import TimeUsed
from arena.referee.pool.child import Child
from arena.referee.pool.clock import Clock
from arena.referee.pool.failure import BotFailure, death, split_stack
from arena.referee.pool.setup import Conduct, Setup
from arena.sandbox import usage
from arena.sandbox.confine import MEGABYTE
from arena.text import clipped

log = logging.getLogger(__name__)

DELIVERY: Final = 0.025
"""Seconds past the move time and the hold time that a message may spend on its way."""
OFF_TURN_ALLOWANCE: Final = 0.25
"""CPU seconds that a process may use while it owes no answer."""
_OFF_TURN_PER_REQUEST: Final = 0.0005  # tidying up after each answer is not thinking
_INSPECT_EVERY: Final = 0.05  # CPU seconds; a process cannot grow without computing
_DYING: Final = 0.5  # seconds that a process may live on after it closed its channel


class BotProcess:
    """`ask`, then let the pool wait until `busy` is false; `answers` and `failure` tell the rest.

    After a failure, `answers` holds the ones that came before it, in order.
    """

    def __init__(self, bot: Entrant, child: Child, setup: Setup, conduct: Conduct) -> None:
        self.bot = bot
        self.child = child
        self.conduct = conduct
        self.ready = False
        self.busy = True
        self.failure: BotFailure | None = None
        self.answers: list[str | Answer] = []
        self.repeated = 0  # the request that it answered a second time, if any
        self.printed = ""  # while it loaded, or just before it failed
        self.finished_games: list[int] = []
        self.memory = 0  # bytes, when last inspected
        self._setup = setup
        self._limited = "rlimits" in setup.policy.layers
        self._batch, self._compact = 1, False
        self.request = self._asked = 0
        self._last_message: bytes | None = None
        self._last_answered = 0
        self._cpu = self._inspected = self._off_turn = 0.0
        self._held = False
        self._clock = Clock(child.pid)
        self._clock.restart(monotonic(), 0.0)
        batch = 1 if conduct.one_at_a_time else messages.MAX_BATCH
        start = messages.Start(
            messages.PROTOCOL,
            setup.rules,
            setup.players,
            setup.limits.move_time,
            batch,
            setup.timed,
        )
        child.channel.send(messages.encode(start))

    @property
    def batch(self) -> int:
        return 1 if self.conduct.one_at_a_time else self._batch

    def ask(self, lines: bytes | bytearray) -> None:
        """Each line is an encoded `messages.CompactDecision`."""
        self.count_off_turn()
        if self._held:
            self._held = False
            self.child.leash(held=False)
        self.request += 1
        self._asked, self.answers, self.busy = lines.count(b"\n"), [], True
        finished, self.finished_games = self.finished_games, []
        request = messages.encode_decide(self.request, lines, finished, compact=self._compact)
        self._clock.restart(monotonic(), self._cpu)
        self.child.channel.send(request)

    def receive(self) -> None:
        """Take in what has arrived. Raises `BotFailure`."""
        try:
            for message in self.child.channel.receive():
                self._hear(message)
        except Violation as error:
            raise BotFailure("protocol", f"It broke the protocol: {error}.") from None
        if self.child.channel.hung_up:
            self._check_alive()

    def look(self) -> None:
        """Hold a busy process to its limits. Raises `BotFailure`."""
        self.receive()
        if not self.busy:
            return
        cpu = usage.cpu_seconds(self.child.pid)
        if not self._clock.kept_computing(monotonic(), cpu):
            self._check_alive()
        self._inspect(cpu)
        self._clock.look(monotonic(), cpu, held_up=self.child.waited_for_us())
        limits = self._setup.limits
        limit = limits.move_time if self.ready else limits.start_time
        if self.child.channel.hung_up and self._clock.past(min(_DYING, limit)):
            raise BotFailure("protocol", "It closed its connection without answering.")
        held = messages.hold_time(limit) if self._asked > 1 else 0.0
        if self._setup.timed and self._clock.past(limit + held + DELIVERY):
            self._check_alive()
            self.child.ask_for_stack()
            raise BotFailure("timeout", self._too_slow(limit))

    def look_idle(self) -> None:
        """Raises `BotFailure`."""
        self.count_off_turn()
        self._hold_if_leashed()
        self._inspect(self._cpu)

    def count_off_turn(self) -> None:
        cpu = usage.cpu_seconds(self.child.pid)
        self._off_turn += max(0.0, cpu - self._cpu)
        self._cpu = cpu
        allowed = OFF_TURN_ALLOWANCE + _OFF_TURN_PER_REQUEST * self.request
        if self._limited and self._off_turn > allowed and not self.conduct.leashed:
            log.warning("%s computes off its turn; it is now frozen between turns", self.bot)
            self.conduct.leashed = True

    def fail(self, failure: BotFailure) -> None:
        """End the process, and complete the failure with its last words."""
        self.child.stop()
        self.printed, stack = split_stack(self.child.take_output(), self.child.program.folder)
        if not stack and self.printed and (failure.kind != "timeout" or not self.ready):
            stack = f"Its last output:\n{self.printed[-1000:].rstrip()}"
        stack = stack.replace(self.child.program.folder + "/", "")
        failure.detail = clipped(f"{failure.detail}\n{stack}".rstrip(), DETAIL_LIMIT)
        self.failure, self.busy = failure, False

    def _hear(self, message: bytes) -> None:
        if message == self._last_message:
            self._last_message, self.repeated = None, self._last_answered
            return
        try:
            reply = messages.decode_reply(message)
        except messages.Malformed as error:
            raise Violation(self._not_a_message(message, error)) from None
        if not self.busy:
            raise Violation("it sent a message that nobody had asked for")
        now, cpu = monotonic(), usage.cpu_seconds(self.child.pid)
        if self.ready:
            heard = len(self.answers)
            self._hear_moves(reply, cpu)
            if self._clock.may_have_stood_still(now, cpu, self._setup.limits.move_time):
                self._doubt_timeouts(heard)
            self._last_message, self._last_answered = message, self.request
        else:
            self._hear_ready(reply, cpu)
        self._cpu = cpu
        self._clock.heard(now, cpu)
        if not self.busy:
            self._hold_if_leashed()

    def _hear_ready(self, reply: messages.Reply, cpu: float) -> None:
        if isinstance(reply, messages.Failed):
            raise BotFailure("crash", reply.detail)
        if not isinstance(reply, messages.Ready):
            raise Violation('it must answer "start" with "ready"')
        if reply.protocol != messages.PROTOCOL:
            raise Violation(f"it speaks version {reply.protocol}, and this is {messages.PROTOCOL}")
        self._inspect(cpu, due=True)
        self.child.read_output()
        self.printed = self.child.take_output() + reply.output
        self._compact = reply.compact
        self._batch = min(reply.batch, messages.MAX_BATCH)
        self.conduct.few_games |= self._batch == 1
        self.ready, self.busy = True, False

    def _hear_moves(self, reply: messages.Reply, cpu: float) -> None:
        if not isinstance(reply, messages.Moves):
            raise Violation('it must answer "decide" with "moves"')
        if reply.id != self.request:
            raise Violation(f"it answered with id {reply.id}, and the request has {self.request}")
        if reply.at != len(self.answers) or reply.at + len(reply.moves) > self._asked:
            raise Violation(
                f"it sent {len(reply.moves)} moves from position {reply.at}, having answered "
                f"{len(self.answers)} of {self._asked} decisions"
            )
        self._inspect(cpu, due=self.request == 1)
        moves = reply.moves
        if self._asked == 1:
            self.child.read_output()  # whatever it printed before it answered is in the pipe
        if self.child.has_output:
            self.conduct.one_at_a_time = True
            first = moves[0] if isinstance(moves[0], Answer) else Answer(moves[0])
            moves[0] = structs.replace(first, output=self.child.take_output() + first.output)
        seconds = max(self._clock.used, cpu - self._cpu if reply.seconds is None else reply.seconds)
        used = TimeUsed(len(moves), seconds, max(seconds / len(moves), reply.slowest or 0.0))
        self.conduct.time.add(used)
        self.conduct.time_in_match.add(used)
        self.answers += moves
        last = moves[-1]
        if isinstance(last, Answer) and last.fault == "memory":
            self.answers.pop()
            raise BotFailure("memory", last.detail, at_next_answer=True)
        self.busy = len(self.answers) < self._asked

    def _doubt_timeouts(self, first: int) -> None:
        """A paused container sends no signal, so the bot's own clock counts the pause."""
        for place in range(first, len(self.answers)):
            answer = self.answers[place]
            if isinstance(answer, Answer) and answer.fault == "timeout":
                del self.answers[place:]
                raise BotFailure("timeout", answer.detail, maybe_ours=True, at_next_answer=True)

    def _hold_if_leashed(self) -> None:
        if self.conduct.leashed and not self._held:
            self._held = True
            self.child.leash(held=True)

    def _inspect(self, cpu: float, *, due: bool = False) -> None:
        if due or cpu - self._inspected >= _INSPECT_EVERY:
            self._inspected = cpu
            child = self.child
            used = usage.footprint(child.pid)
            self.memory = used.memory
            self.conduct.peak_memory = max(self.conduct.peak_memory, used.memory)
            allowed = self._setup.limits.memory * MEGABYTE
            self.conduct.few_games |= max(used.memory, used.reserved) > allowed / 2
            if self._limited and (
                excess := usage.excess(child.pid, used, self._setup.limits.memory, child.tmpdir)
            ):
                raise BotFailure("memory", excess)

    def _check_alive(self) -> None:
        exit_code = self.child.exit_code()
        if exit_code is not None:
            raise death(exit_code, self.child.last_words())

    def _too_slow(self, limit: float) -> str:
        if not self.ready:
            return f"It was not ready within {limit:g} s. Load less, or raise --start-time."
        advice = "Look for a loop that never ends, or raise --move-time."
        if self.child.program.transport == "stdio":
            advice += " Does it flush its output after every line?"
        return f"It gave no answer within {limit:g} s. {advice}"

    def _not_a_message(self, message: bytes, error: messages.Malformed) -> str:
        text = f"{message[:80].decode(errors='replace')!r} is not a message ({error})"
        if self.child.program.transport == "stdio":
            text += ". Standard output is for messages alone: print other text to standard error"
        return text
