"""The main loop of play: asks the bots for their moves, and applies the answers to the games."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from time import monotonic

from arena.records.bots import Entrant
from arena.referee.games import Games
from arena.referee.instance import BotState, Instance, Phase
from arena.referee.pool.pool import Pool
from arena.referee.rulings import Response
from arena.referee.setup import Setup


class Referee:
    """Asks bots for their moves in the games that are waiting for them."""

    def __init__(
        self, pool: Pool, setup: Setup | None = None, cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        """Create a referee whose bots run in `pool`.

        `setup` replaces the pool's rules and number of seats. Waiting for a bot is given up as soon
        as `cancelled()` returns True.
        """
        self.pool = pool
        self.setup = setup or pool.setup
        self.games = Games(self.setup.rules, self.setup.players)
        self.bot_states: defaultdict[Entrant, BotState] = defaultdict(BotState)
        self._cancelled = cancelled

    def instance(self, bot: Entrant) -> Instance:
        """Create a new copy of a bot. Its process is started when it is first needed."""
        return Instance(bot, self.games.queue(), self.bot_states[bot], self.setup)

    def serve(self, instances: Sequence[Instance], seconds: float = math.inf) -> None:
        """Ask these bots for all the moves that are waiting for them, and apply their answers.

        The bots think at the same time. A bot with no move to make is only started, and a bot that
        is removed for failing is not asked again. No new request is sent after `seconds`.
        """
        busy: list[Instance] = []
        deadline = monotonic() + seconds
        for instance in instances:
            instance.begin_pass()
            self._proceed(instance, busy)
        for instance in self.pool.wait(busy, self._cancelled):
            if responses := instance.take_responses():
                self._carry_out(instance, responses)
            if not instance.ready or (instance.due and monotonic() < deadline):
                self._proceed(instance, busy)

    def _proceed(self, instance: Instance, busy: list[Instance]) -> None:
        if instance.bot_state.benched:
            return
        if instance.phase is Phase.STOPPED:
            self.pool.start(instance)
        elif instance.due:
            self.pool.ask(instance)
        busy.append(instance)

    def _carry_out(self, instance: Instance, responses: list[Response]) -> None:
        instance.queue.apply(responses)
