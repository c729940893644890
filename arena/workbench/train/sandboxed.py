"""Lets a bot in the sandbox play the opponents' seats in a batch of training games."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import cast

from msgspec import structs

from arena.errors import ArenaError
from arena.game.state import State
from arena.protocol import compact
from arena.records.bots import Entrant
from arena.referee import bench
from arena.referee.games import Queue
from arena.referee.instance import Instance
from arena.referee.pool.pool import Pool
from arena.referee.referee import Referee
from arena.referee.rulings import Forfeit, Response, carry_out
from arena.rl.batch import Batch
from arena.runs.conditions import BROKEN_SHARE, FEWEST_TO_CALL_BROKEN


class SandboxedOpponent:
    """An opponent in one batch of training games, whose bot runs in the sandbox.

    The bot has the same limits as in a tournament, and a fault costs it that game. It has a process
    for each seat, counted from the learning agent's seat, so no process sees two players' cards in
    one game.
    """

    def __init__(self, pool: Pool, bot: Entrant, cancelled: Callable[[], bool]) -> None:
        self._pool, self._bot, self._cancelled = pool, bot, cancelled
        self._referee: Referee | None = None
        self._seats: dict[int, tuple[Instance, _Decisions]] = {}
        self._games = self._faults = self._strikes = 0

    def move(self, batch: Batch, rows: list[int]) -> None:
        """Make the bot's move in each game of `batch` that is listed in `rows`.

        Raise `ArenaError` if the bot fails too often to train against.
        """
        if self._referee is None:
            setup = structs.replace(self._pool.setup, rules=batch.rules, players=batch.players)
            self._referee = Referee(self._pool, setup, self._cancelled)
        bot_state = self._referee.bot_states[self._bot]
        states, learners = batch.games.states, batch.games.seats
        rows_by_seat = defaultdict(list)
        for row in rows:
            rows_by_seat[(states[row].turn - learners[row]) % batch.players].append(row)
        for seat, its_rows in rows_by_seat.items():
            if seat not in self._seats:
                queue = _Decisions(self._count_fault)
                instance = Instance(self._bot, cast(Queue, queue), bot_state, self._referee.setup)
                self._seats[seat] = instance, queue
            self._games += self._seats[seat][1].add(batch, its_rows)
        self._referee.serve([self._seats[seat][0] for seat in rows_by_seat])
        if bot_state.benched:
            raise ArenaError(f"The opponent {self._bot.name} cannot play: {bot_state.benched}")

    def _count_fault(self, fault: Forfeit) -> None:
        self._faults += 1
        self._strikes += fault.strike
        broken = self._faults >= max(BROKEN_SHARE * self._games, FEWEST_TO_CALL_BROKEN)
        if broken or self._strikes >= bench.strike_limit(self._games):
            raise ArenaError(
                f"The opponent {self._bot.name} keeps failing, so there is nothing to learn from "
                f"it. Fix it first: `arena check` helps. Its last fault:\n{fault.cause}"
            )


class _Game:
    """The events of one training game that have been sent to an opponent bot's process."""

    def __init__(self, number: int, batch_id: int, state: State, seed: int) -> None:
        self.number, self.batch_id, self.state, self.seed = number, batch_id, state, seed
        self.events_sent = 0
        self.lines: list[bytes] = []  # its decisions so far


class _Decisions:
    """The requests for moves that are waiting to be answered by one opponent bot's process.

    This class has the same methods as the referee's `Queue`.
    """

    def __init__(self, on_fault: Callable[[Forfeit], None]) -> None:
        self._on_fault = on_fault
        self._numbers = count(1)
        self._by_row: dict[int, _Game] = {}
        self._waiting: list[_Game] = []
        self._ended: list[int] = []

    def add(self, batch: Batch, rows: list[int]) -> int:
        """Queue a request for the next move in each game of `batch` that is listed in `rows`.

        Return how many of these games the bot's process has not seen before.
        """
        new, states = 0, batch.games.states
        for row in rows:
            game, batch_id = self._by_row.get(row), batch.game_id(row)
            if game is None or game.batch_id != batch_id:
                if game is not None:
                    self._ended.append(game.number)
                game = _Game(next(self._numbers), batch_id, states[row], batch.games.seed_of(row))
                self._by_row[row] = game
                new += 1
            line = bytearray()
            compact.add_decision(line, game.state, game.number, game.seed, game.events_sent)
            game.events_sent = game.state.log_size
            game.lines.append(bytes(line))
            self._waiting.append(game)
        return new

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def seated(self) -> int:
        return len(self._by_row)

    def pending(self, most: int) -> tuple[list[int], bytes]:
        games = self._waiting[:most]
        return [game.number for game in games], b"".join([game.lines[-1] for game in games])

    def apply(self, responses: Sequence[Response]) -> None:
        games, self._waiting = self._waiting[: len(responses)], self._waiting[len(responses) :]
        for game, response in zip(games, responses, strict=True):
            if isinstance(ruling := carry_out(game.state, response), Forfeit):
                self._on_fault(ruling)

    def earlier(self, number: int) -> list[bytes]:
        return next(game.lines[:-1] for game in self._waiting if game.number == number)

    def ended(self) -> list[int]:
        ended, self._ended = self._ended, []
        return ended
