"""The one loop of play: put the pending decisions to their bots, and carry out what comes back."""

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
    def __init__(
        self, pool: Pool, setup: Setup | None = None, cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        """`setup` may have other rules or seats than the pool's. See `Pool.wait` for the rest."""
        self.pool = pool
        self.setup = setup or pool.setup
        self.games = Games(self.setup.rules, self.setup.players)
        self.bot_states: defaultdict[Entrant, BotState] = defaultdict(BotState)
        self._cancelled = cancelled

    def instance(self, bot: Entrant) -> Instance:
        """A new one. It gets a process when it first needs one."""
        return Instance(bot, self.games.queue(), self.bot_states[bot], self.setup)

    def serve(self, instances: Sequence[Instance], seconds: float = math.inf) -> None:
        """Settle every decision that waits for these now, unless its bot is benched meanwhile.

        They think at the same time. One with nothing to decide is only started. After `seconds`
        no further request is put.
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
