"""One running copy of a bot, as a state machine without I/O. It alone says whom to blame.

    STOPPED --start--> STARTING --ready--> IDLE --request--> ASKED or CATCHING_UP
       ^                                    ^                          |
       |                                    +-------all answered-------+
       +------------------lost, from any state------------------------

The pool feeds it what its process does: `heard` for a message, and `lost` when the process has
died, broken the protocol or been silent past `limit`. The referee takes what it has to say from
`start` and `request`, and what came of that from `take_responses`.

An instance plays many games side by side, and outlives its processes. When one is lost, the games
stand as they are, and nobody gets a second try at a deal. The next process is put each game's
earlier decisions again, so that it has the same notes and the same chance. From then on the bot is
asked one decision at a time, so that the guilty game shows.
"""

from enum import Enum, auto
from typing import Final, NamedTuple

from msgspec import UNSET, structs

from arena.protocol import messages
from arena.protocol.messages import Answer, Moves, Ready
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.limits import TimeUsed
from arena.records.params import Values
from arena.referee import bench
from arena.referee.bank import TimeBank
from arena.referee.conversation import Conversation
from arena.referee.failure import BotFailure, GamesMixedUp, broke_protocol
from arena.referee.games import Queue
from arena.referee.rulings import Forfeit, Response, output_of, reported
from arena.referee.setup import Setup
from arena.text import clipped

DELIVERY: Final = 0.025
"""Seconds past its time that a message may spend on its way."""
_OVERDRAFT: Final = 1.0  # seconds past its bank for which a process is kept, for its other games
_ANSWERED_TWICE: Final = Forfeit("protocol", broke_protocol("it answered twice").cause)


class Phase(Enum):
    STOPPED = auto()
    STARTING = auto()
    IDLE = auto()
    ASKED = auto()
    CATCHING_UP = auto()  # asked an earlier decision, whose answer is ignored


class Timing(NamedTuple):
    """The referee's own measure of the time until a message."""

    used: float = 0.0  # seconds
    host_stalled: bool = False  # so the bot's own clock may have run on without it


class BotState:
    """What the referee knows about one bot. All instances of that bot share it."""

    def __init__(self, *, one_at_a_time: bool = False) -> None:
        self.time = TimeUsed()
        self.unreported = TimeUsed()  # see `take_time`
        self.games = 0  # ended so far
        self.uncharged = 0  # processes lost with no one game to blame
        self.one_at_a_time = one_at_a_time  # so that a failure or raw output points to one game
        self.benched: Cause | None = None
        self.shared_notes = ""  # where the bot keeps notes that outlive a game, if it does

    def add_time(self, used: TimeUsed) -> None:
        self.time.add(used)
        self.unreported.add(used)

    def take_time(self) -> TimeUsed:
        """Since the last call."""
        used, self.unreported = self.unreported, TimeUsed()
        return used


class Instance:
    def __init__(self, bot: Entrant, queue: Queue, bot_state: BotState, setup: Setup) -> None:
        self.bot = bot
        self.queue = queue
        self.bot_state = bot_state
        self.phase = Phase.STOPPED
        self.ready: Ready | None = None  # as its latest process said it
        self.start_seconds = 0.0  # that it took
        self.failure: BotFailure | None = None  # the latest
        self.due = 0  # decisions at the front of the queue that this pass has yet to settle
        self._setup = setup
        limits = setup.limits
        self._bank = TimeBank(limits.game_time, limits.increment) if limits.game_time else None
        self._conversation = Conversation()
        self._asked: list[int] = []  # games
        self._responses: list[Response] = []
        self._last_answered: list[int] = []
        self._doomed: dict[int, Forfeit] = {}  # by game, what its next decision gets
        # For a replacement: by game, the decisions that it has yet to be put again, last first.
        self._earlier: dict[int, list[bytes]] | None = None
        self._excused: set[int] = set()  # games, and 0 for the start

    @property
    def busy(self) -> bool:
        return self.phase not in (Phase.STOPPED, Phase.IDLE)

    @property
    def asked(self) -> int:
        """How many decisions its last request had."""
        return len(self._asked)

    @property
    def batch(self) -> int:
        """Without a time for each move, a batch would charge one game's bank for another's."""
        if self.bot_state.one_at_a_time or not self.ready or (self._bank and not self.ready.times):
            return 1
        return min(self.ready.batch, messages.MAX_BATCH)

    @property
    def limit(self) -> float:
        """Seconds for which its process may be silent now."""
        if self.phase is Phase.STARTING:
            return self._setup.limits.start_time + DELIVERY
        move_time = self._setup.limits.move_time
        held = messages.hold_time(move_time) if self.asked > 1 else 0.0
        return min(move_time + held, self._left_in_bank()) + DELIVERY

    def begin_pass(self) -> None:
        self.due = len(self.queue)

    def start(self, params: Values | None = None) -> bytes:
        """The first message for a new process."""
        setup, limits = self._setup, self._setup.limits
        self.phase, self._conversation = Phase.STARTING, Conversation()
        self._finished()
        batch = 1 if self.bot_state.one_at_a_time else messages.MAX_BATCH
        terms = (limits.move_time, batch, setup.timed, limits.game_time, limits.increment)
        return messages.encode(
            messages.Start(messages.PROTOCOL, setup.rules, setup.players, *terms, params or UNSET)
        )

    def request(self) -> bytes:
        """The next message for an idle process, while a decision is due."""
        self._asked, lines = self.queue.pending(min(self.batch, self.due))
        self.phase, game = Phase.ASKED, self._asked[0]
        if self._earlier is not None:
            if game not in self._earlier:
                self._earlier[game] = self.queue.earlier(game)[::-1]
            if self._earlier[game]:
                self.phase, lines = Phase.CATCHING_UP, self._earlier[game].pop()
        if self._bank:
            lines = self._bank.stamp(self._asked, lines)
        return self._conversation.decide(lines, self.asked, self._finished())

    def heard(self, message: bytes, timing: Timing, printed: str = "") -> None:
        """`printed` came on its standard streams meanwhile. Raises `BotFailure`."""
        reply = self._conversation.hear(message)
        if reply is None:
            self._doomed |= dict.fromkeys(self._last_answered, _ANSWERED_TWICE)
        elif isinstance(reply, Ready):
            self.ready = structs.replace(reply, output=printed + reply.output)
            self.phase, self.start_seconds = Phase.IDLE, timing.used
        else:
            self._hear_moves(reply, timing, printed)
            if self._conversation.answered == self._conversation.asked:
                self.phase = Phase.IDLE

    def late(self, seconds: float) -> BotFailure:
        """The failure of a process that was silent past `limit`."""
        limits = self._setup.limits
        if self.phase is Phase.STARTING:
            advice = "Load less, or raise --start-time."
            cause = Cause(
                "start_time", f"It was not ready within {limits.start_time:g} s. {advice}"
            )
        elif self._bank and self._left_in_bank() < limits.move_time:
            cause = self._bank.used_up
        else:
            advice = "Look for a loop that never ends, or raise --move-time."
            cause = Cause("move_time", f"It gave no answer within {limits.move_time:g} s. {advice}")
        return BotFailure("timeout", cause, seconds=seconds)

    def lost(self, failure: BotFailure) -> None:
        """Its process is gone. A game is charged only if it must be the guilty one."""
        phase, last_answered = self.phase, self._last_answered
        self.phase, self.failure = Phase.STOPPED, failure
        if phase is Phase.STARTING:
            if not self._excuse(0, failure):
                self.bot_state.benched = failure.at_start()
            return
        self.bot_state.one_at_a_time = True
        self._earlier, self._last_answered = {}, []
        suspects = [] if phase is Phase.IDLE else self._asked[len(self._responses) :]
        if len(suspects) == 1 or failure.at_next_answer:
            if not self._excuse(suspects[0], failure):
                strike = failure.cause.kind != "game_time"  # a rival can make a game that long
                self._responses.append(
                    Forfeit(failure.kind, failure.cause, strike, failure.printed)
                )
                if failure.seconds:
                    self.bot_state.add_time(TimeUsed(1, failure.seconds, failure.seconds))
        elif not failure.maybe_ours:
            if not suspects and len(last_answered) == 1:
                strike = failure.kind in ("timeout", "memory")
                self._doomed[last_answered[0]] = Forfeit(failure.kind, failure.cause, strike)
            self._count_uncharged(failure)

    def cannot_start(self, cause: Cause) -> None:
        self.bot_state.benched = cause

    def stopped(self) -> None:
        """We have ended its process, which had no game in play."""
        self.phase = Phase.STOPPED

    def take_responses(self) -> list[Response]:
        """For the front of its queue, once it is no longer busy."""
        responses, self._responses = self._responses, []
        self.due -= len(responses)
        return responses

    def _hear_moves(self, reply: Moves, timing: Timing, printed: str) -> None:
        if reply.shared_notes:
            self.bot_state.shared_notes = clipped(reply.shared_notes, 200)
            if self.queue.seated > 1:
                raise GamesMixedUp
        moves: list[Response] = [*reply.moves]
        seconds = max(timing.used, reply.seconds or 0.0)
        failure = self._cut_at_failure(moves, timing)
        self.bot_state.one_at_a_time |= bool(printed)
        if self.phase is Phase.CATCHING_UP:
            self._last_answered = []
        elif moves:
            slowest = max(seconds / len(moves), reply.slowest or 0.0)
            if not failure:
                self.bot_state.add_time(TimeUsed(len(moves), seconds, slowest))
            games = self._last_answered = self._asked[reply.at : reply.at + len(moves)]
            if printed:
                first = Answer(moves[0]) if isinstance(moves[0], str) else moves[0]
                moves[0] = structs.replace(first, output=printed + first.output)
            if self._bank and self._setup.timed and not failure:
                used_up = Forfeit("timeout", self._bank.used_up)
                overdrawn = self._bank.charge(games, seconds, reply.times or [0.0] * len(games))
                self._doomed |= dict.fromkeys(overdrawn, used_up)
            self._responses += map(self._overruled, games, moves) if self._doomed else moves
        if failure:
            raise failure

    def _cut_at_failure(self, moves: list[Response], timing: Timing) -> BotFailure | None:
        """Two faults that a bot reports cost its process: memory, and a timeout that we doubt.

        A paused container sends no signal, so the bot's own clock counts the pause.
        """
        in_doubt = timing.host_stalled and timing.used < self._setup.limits.move_time
        for place in range(0 if in_doubt else len(moves) - 1, len(moves)):
            answer = moves[place]
            if isinstance(answer, Answer) and (
                answer.fault == "memory" or (in_doubt and answer.fault == "timeout")
            ):
                del moves[place:]
                doubted, cause = answer.fault == "timeout", reported(answer).cause
                seconds = self._setup.limits.move_time if doubted else 0.0
                return BotFailure(
                    answer.fault, cause, maybe_ours=doubted, at_next_answer=True, seconds=seconds
                )
        return None

    def _overruled(self, game: int, move: Response) -> Response:
        doom = self._doomed.pop(game, None)
        return structs.replace(doom, output=output_of(move)) if doom else move

    def _left_in_bank(self) -> float:
        """Only a single decision can be cut short, since a batch does not show whose time it is."""
        if self._bank and self.phase is Phase.ASKED and self.asked == 1:
            return self._bank.left(self._asked[0]) + _OVERDRAFT
        return float("inf")

    def _excuse(self, game: int, failure: BotFailure) -> bool:
        """What may have been the host's doing is tried once more."""
        if not failure.maybe_ours or game in self._excused:
            return False
        self._excused.add(game)
        return True

    def _count_uncharged(self, failure: BotFailure) -> None:
        """A bot that always dies just after it has answered never gets a strike."""
        bot_state = self.bot_state
        bot_state.uncharged += 1
        if bot_state.uncharged >= bench.strikes_allowed(bot_state.games):
            bot_state.benched = bench.reason(failure.kind, failure.cause.detail)

    def _finished(self) -> list[int]:
        games = self.queue.ended()
        self.bot_state.games += len(games)
        if self._bank:
            self._bank.forget(games)
        for game in games if self._earlier or self._doomed else ():
            self._doomed.pop(game, None)
            if self._earlier:
                self._earlier.pop(game, None)
        return games
