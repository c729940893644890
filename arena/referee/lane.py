"""The games that one bot process plays side by side, and what happens when that process fails.

A bot has one lane for each rotation, so that no process meets a deal twice.

When a process fails, its games stand as they are, and nobody gets a second try at a deal.
A new process takes over, and is put each game's earlier decisions again, so that it has the same
notes and the same chance. It is asked one decision at a time, so that the guilty game shows.
"""

from collections.abc import Hashable
from typing import Final

from arena.game.cards import ORDER
from arena.game.cardsets import BIT
from arena.game.engine import NO_CARD
from arena.protocol.messages import Answer
from arena.records.bots import Entrant
from arena.referee import bench
from arena.referee.live import LiveGame
from arena.referee.pool.failure import BotFailure
from arena.referee.pool.pool import Pool
from arena.referee.pool.process import BotProcess
from arena.referee.prefetch import prefetching
from arena.referee.queue import Queue
from arena.roster.bundle import UnusableBot

_TURN_SECONDS: Final = 0.1  # how long one pass over a lane's games should take
_SLOW: Final = 0.002  # seconds a decision
_FEW_GAMES: Final = 64
_MOST_GAMES: Final = 2048
_NUMBERS: Final[dict[str | Answer, int]] = dict(ORDER.items())
ANSWERED_TWICE: Final = Answer(fault="protocol", detail="It broke the protocol: it answered twice.")


class Lane:
    def __init__(self, key: Hashable, bot: Entrant, pool: Pool) -> None:
        self.key = key
        self.bot = bot
        self.queue = Queue()  # where it is this bot's turn
        self.games: set[LiveGame] = set()
        self.process: BotProcess | None = None
        self._pool = pool
        self.conduct = pool.conduct[bot]
        self.is_slow = self.conduct.time.mean > _SLOW  # kept, since each pass asks every lane
        self._due = Queue()  # the part of the queue that this pass serves
        self._asked = Queue()
        self._answered: list[LiveGame] = []
        self._behind: set[LiveGame] = set()  # games that the present process does not know
        self._catching_up: list[bytes] = []  # for the first of `_due`, last first
        self._doomed: dict[LiveGame, Answer] = {}  # the fault that its next decision gets
        self._excused: set[LiveGame] = set()
        self._start_excused = False

    @property
    def room(self) -> int:
        """How many more games it can take. A slow or unknown bot gets few, so that they finish."""
        time = self.conduct.time
        at_its_pace = int(_TURN_SECONDS / max(time.mean, 1e-9))
        limit = _FEW_GAMES if self.conduct.few_games or self.conduct.one_at_a_time else _MOST_GAMES
        return min(limit, 1 + time.decisions, 1 + at_its_pace) - len(self.games)

    def release(self, game: LiveGame) -> None:
        self.games.remove(game)
        self._doomed.pop(game, None)
        if self.process:
            self.process.finished_games.append(game.id)
        if not self.games:
            self.process = None  # from now on the pool may stop it

    def drop_abandoned(self) -> None:
        self.queue.keep_only(self.games)

    def begin_pass(self) -> None:
        self._due, self.queue = self.queue, Queue()

    def proceed(self) -> BotProcess | None:
        """Put the next request, and give the process to wait for. None ends this pass.

        Raises `UnusableBot`.
        """
        if not self._due:
            return None
        if self.process and self.process.failure:
            self._blame(self.process, self.process.failure, suspects=0)
        if self.process is None:
            self.process = self._pool.process(self.key, self.bot)
        process = self.process
        if not process.ready:
            return process
        if self._behind and (first := self._due.games[0]) in self._behind:
            self._behind.remove(first)
            self._catching_up = first.ask_afresh()[::-1]
        if self._catching_up:
            process.ask(self._catching_up.pop())
            if not self._catching_up:  # that was the present decision
                self._asked = self._due.take(1)
        else:
            self._asked = self._due.take(process.batch)
            process.ask(self._asked.lines)
        return process

    def settle(self, process: BotProcess) -> None:
        """Carry out the answers of a process that is no longer busy. Raises `UnusableBot`."""
        self.is_slow = self.conduct.time.mean > _SLOW
        was_catching_up = not self._asked
        answers = [] if was_catching_up else process.answers
        answered = self._asked.take(len(answers)).games
        unanswered, self._asked = self._asked, Queue()
        if 0 < process.repeated < process.request:
            self._doomed |= dict.fromkeys(self._answered, ANSWERED_TWICE)
        if self._doomed:
            answers = [self._doomed.pop(g, a) for g, a in zip(answered, answers, strict=True)]
        if process.repeated and process.repeated == process.request:
            self._doomed |= dict.fromkeys(answered, ANSWERED_TWICE)
        self._answered, process.repeated = answered, 0
        for game, answer in zip(prefetching(answered), answers, strict=True):
            state, card = game.state, _NUMBERS.get(answer, NO_CARD)
            if card != NO_CARD and state.choices & BIT[card]:
                state.advance(card)
            else:
                game.answer(answer)
            game.move_on()
        if process.failure and not process.ready:
            self._failed_to_start(process.failure)
        elif process.failure:
            suspects = 1 if was_catching_up else len(unanswered)
            unanswered.extend(self._due)
            self._due = unanswered
            self._blame(process, process.failure, suspects)

    def _blame(self, process: BotProcess, failure: BotFailure, suspects: int) -> None:
        """Charge the first game that is due, if it must be the guilty one."""
        if not (suspects or failure.maybe_ours) and len(self._answered) == 1:
            self._doomed[self._answered[0]] = Answer(fault=failure.kind, detail=failure.detail)
        self._start_over()
        if suspects != 1 and not failure.at_next_answer:
            self._count_uncharged(failure)
            return
        game = self._due.games[0]
        if failure.maybe_ours and game not in self._excused:
            self._excused.add(game)
            return
        self._due.take(1)
        game.keep_output(process.printed)
        game.fault(failure.kind, failure.detail, strike=True)
        game.move_on()

    def _count_uncharged(self, failure: BotFailure) -> None:
        """A bot that always dies just after it has answered never gets a strike."""
        conduct = self.conduct
        conduct.uncharged += not failure.maybe_ours
        if conduct.uncharged >= bench.strikes_allowed(conduct.games):
            raise UnusableBot(bench.reason(failure.kind, failure.detail))

    def _failed_to_start(self, failure: BotFailure) -> None:
        if not failure.maybe_ours or self._start_excused:
            raise UnusableBot(failure.detail, "load_failed")
        self._start_excused = True
        self.process = None

    def _start_over(self) -> None:
        self.conduct.one_at_a_time = True
        self._behind = self.games.copy()
        self._catching_up, self._answered, self.process = [], [], None
