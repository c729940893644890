"""Tracks the state of one running copy of a bot, and decides which game a failure loses.

    STOPPED --start--> STARTING --ready--> IDLE --request--> ASKED or CATCHING_UP
       ^                                    ^                          |
       |                                    +-------all answered-------+
       +------------------lost, from any state------------------------

An `Instance` does no I/O. The pool calls `heard` when the process sends a message, and `lost` when
it dies, breaks the protocol or is silent for longer than `limit`. `start` and `request` build the
messages to send, and `take_responses` returns the bot's answers.

An instance plays many games at once, and continues them if its process is lost, so no bot gets a
second try at a deal. The new process is first sent each game's earlier decisions again, to rebuild
its data and its random state. From then on the bot gets one decision at a time, so that it is clear
which game causes a failure.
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
"""The extra seconds that are allowed for a message to travel, beyond the time limit."""
_OVERDRAFT: Final = 1.0  # seconds past a time bank before the process is killed
_ANSWERED_TWICE: Final = Forfeit("protocol", broke_protocol("it answered twice").cause)


class Phase(Enum):
    STOPPED = auto()
    STARTING = auto()
    IDLE = auto()
    ASKED = auto()
    CATCHING_UP = auto()  # asked an earlier decision, whose answer is ignored


class Timing(NamedTuple):
    """The time that a bot took to send a message, as measured by the referee."""

    used: float = 0.0  # seconds
    host_stalled: bool = False  # the computer paused, so the bot's own clock may read too high


class BotState:
    """A bot's thinking time, game count and failures, shared by all running copies of that bot."""

    def __init__(self, *, one_at_a_time: bool = False) -> None:
        self.time = TimeUsed()
        self.unreported = TimeUsed()  # see `take_time`
        self.games = 0  # ended so far
        self.uncharged = 0  # lost processes that could not be blamed on one game
        self.one_at_a_time = one_at_a_time  # so that a failure or raw output points to one game
        self.benched: Cause | None = None
        self.shared_notes = ""  # where the bot keeps notes that outlive a game, if it does

    def add_time(self, used: TimeUsed) -> None:
        self.time.add(used)
        self.unreported.add(used)

    def take_time(self) -> TimeUsed:
        """Return the thinking time that the bot has used since the last call."""
        used, self.unreported = self.unreported, TimeUsed()
        return used


class Instance:
    """One running copy of a bot, which plays many games at once."""

    def __init__(self, bot: Entrant, queue: Queue, bot_state: BotState, setup: Setup) -> None:
        self.bot = bot
        self.queue = queue
        self.bot_state = bot_state
        self.phase = Phase.STOPPED
        self.ready: Ready | None = None  # the `ready` message of its latest process
        self.start_seconds = 0.0  # how long its latest process took to load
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
        # After a restart: for each game, the earlier decisions still to be sent again, last first.
        self._earlier: dict[int, list[bytes]] | None = None
        self._excused: set[int] = set()  # games, and 0 for the start

    @property
    def busy(self) -> bool:
        return self.phase not in (Phase.STOPPED, Phase.IDLE)

    @property
    def asked(self) -> int:
        """The number of moves that the referee asked this bot for in its last request."""
        return len(self._asked)

    @property
    def batch(self) -> int:
        """The most moves to ask this bot for in one request.

        If each game has a total time limit, a bot that does not report each move's time is asked
        for only one, so that no game is charged for another game's thinking.
        """
        if self.bot_state.one_at_a_time or not self.ready or (self._bank and not self.ready.times):
            return 1
        return min(self.ready.batch, messages.MAX_BATCH)

    @property
    def limit(self) -> float:
        """The seconds to wait for the bot's next message before it counts as a timeout."""
        if self.phase is Phase.STARTING:
            return self._setup.limits.start_time + DELIVERY
        move_time = self._setup.limits.move_time
        held = messages.hold_time(move_time) if self.asked > 1 else 0.0
        return min(move_time + held, self._left_in_bank()) + DELIVERY

    def begin_pass(self) -> None:
        self.due = len(self.queue)

    def start(self, params: Values | None = None) -> bytes:
        """Prepare for a new process, and return the `start` message to send to it.

        `params` gives values for the bot's tunable parameters.
        """
        setup, limits = self._setup, self._setup.limits
        self.phase, self._conversation = Phase.STARTING, Conversation()
        self._finished()
        batch = 1 if self.bot_state.one_at_a_time else messages.MAX_BATCH
        terms = (limits.move_time, batch, setup.timed, limits.game_time, limits.increment)
        return messages.encode(
            messages.Start(messages.PROTOCOL, setup.rules, setup.players, *terms, params or UNSET)
        )

    def request(self) -> bytes:
        """Return the next request for moves. The process must be idle, and a move must be due."""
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
        """Handle a message from the bot. Raise `BotFailure` if it is invalid or the process must
        end.

        `printed` is what the bot has printed since its last message.
        """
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
        """Return the timeout failure for a process that has used `seconds` without answering."""
        limits = self._setup.limits
        if self.phase is Phase.STARTING:
            advice = "Make the bot do less while it loads."
            cause = Cause(
                "start_time",
                f"The bot did not finish loading within {limits.start_time:g} s. {advice}",
            )
        elif self._bank and self._left_in_bank() < limits.move_time:
            cause = self._bank.used_up
        else:
            advice = "Look for a loop that never ends."
            cause = Cause(
                "move_time", f"The bot gave no answer within {limits.move_time:g} s. {advice}"
            )
        return BotFailure("timeout", cause, seconds=seconds)

    def lost(self, failure: BotFailure) -> None:
        """Handle a bot's process that has ended, or was stopped, because of `failure`.

        The bot loses a game only if that game certainly caused the failure.
        """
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
        """Record that the referee stopped this process on purpose, so no fault is charged."""
        self.phase = Phase.STOPPED

    def take_responses(self) -> list[Response]:
        """Return and clear the bot's moves or faults for the oldest games that wait for it.

        Call this only while `busy` is false, that is, while the bot owes no answer.
        """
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
        """Cut `moves` off at a reported fault that needs a new process, and return that failure.

        There are two such faults: running out of memory, and a timeout that a pause of the whole
        computer may have caused. A paused container gets no signal, so the bot's own clock counts
        the pause.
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
        """Return the seconds until the bot's total time for the current game runs out.

        Return infinity if there is no such limit, or if the bot was asked for several moves at
        once, because it is then unknown which game uses the time.
        """
        if self._bank and self.phase is Phase.ASKED and self.asked == 1:
            return self._bank.left(self._asked[0]) + _OVERDRAFT
        return float("inf")

    def _excuse(self, game: int, failure: BotFailure) -> bool:
        """Return whether to ask for the move in `game` again, instead of blaming the bot.

        That is done once per game, and only if the computer may have caused `failure`.
        """
        if not failure.maybe_ours or game in self._excused:
            return False
        self._excused.add(game)
        return True

    def _count_uncharged(self, failure: BotFailure) -> None:
        """Count a lost process that no game was blamed for, and remove a bot that loses too many.

        Without this count, a bot that always dies just after answering would never be removed from
        the run.
        """
        bot_state = self.bot_state
        bot_state.uncharged += 1
        if bot_state.uncharged >= bench.strike_limit(bot_state.games):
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
