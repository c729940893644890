"""A referee that records every decision, for commands such as `arena check` and `arena debug`."""

from collections.abc import Callable

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.cards import CARDS, DRAW
from arena.game.events import Event
from arena.game.state import State
from arena.game.view import View, view_of
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.referee.instance import BotState, Instance
from arena.referee.pool.pool import Pool
from arena.referee.referee import Referee
from arena.referee.rulings import Forfeit, Response, carry_out, output_of
from arena.referee.setup import Setup


class CannotPlay(ArenaError):
    def __init__(self, bot: Entrant, cause: Cause) -> None:
        super().__init__(f"{bot.name} cannot play: {cause}")
        self.cause = cause


class Turn(Struct, frozen=True):
    """One recorded decision: the position, the bot's move or fault, and what it printed."""

    game: int
    position: State
    action: Event
    output: str
    cause: Cause | None = None  # of a fault

    @property
    def view(self) -> View:
        return view_of(self.position, self.position.turn)

    @property
    def call_due(self) -> bool:
        """Whether the bot must call "Page One" if it plays a card now, because one card will be
        left.
        """
        return self.position.sizes[self.position.turn] == 2

    @property
    def choice(self) -> Event:
        """The bot's move or fault without any error text, so that two turns can be compared."""
        return structs.replace(self.action, detail=None)


class WatchedReferee(Referee):
    """A referee that records each of a bot's decisions as a `Turn`."""

    def __init__(
        self, pool: Pool, setup: Setup | None = None, cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        super().__init__(pool, setup, cancelled)
        self._instances: list[Instance] = []
        self._turns: list[Turn] = []
        self._instead: Response | None = None

    def __enter__(self) -> "WatchedReferee":
        return self

    def __exit__(self, *_: object) -> None:
        for instance in self._instances:
            self.pool.stop(instance)

    def seat(self, bot: Entrant, *, batches: bool = False) -> Instance:
        """Create a copy of the bot, which is stopped when this referee's `with` block ends.

        With `batches`, the copy may be asked for several moves in one request.
        """
        self.bot_states.setdefault(bot, BotState(one_at_a_time=not batches))
        self._instances.append(self.instance(bot))
        return self._instances[-1]

    def turns(self, instance: Instance, *, instead: Response | None = None) -> list[Turn]:
        """Ask the bot for all the moves that are waiting for it, and return the recorded turns.

        The bot is started if necessary, and `CannotPlay` is raised if it cannot run. With
        `instead`, the game continues with that move, whatever the bot answers.
        """
        self._turns, self._instead = [], instead
        self.serve([instance])
        if instance.bot_state.benched:
            raise CannotPlay(instance.bot, instance.bot_state.benched)
        return self._turns

    def _carry_out(self, instance: Instance, responses: list[Response]) -> None:
        games, _ = instance.queue.pending(len(responses))
        self._turns += map(self._turn, games, responses)
        super()._carry_out(instance, [self._instead] if self._instead else responses)

    def _turn(self, game: int, response: Response) -> Turn:
        position, output = self.games.position(game), output_of(response)
        seat, ruling = position.turn, carry_out(position.copy(), response)
        if isinstance(ruling, Forfeit):
            action = Event("fault", seat, kind=ruling.kind, cards=(), detail=ruling.cause.detail)
            told = output.rstrip() in ruling.cause.detail
            return Turn(game, position, action, "" if told else output, ruling.cause)
        if ruling.card == DRAW:
            action = Event("draw")
        else:
            called = ruling.announce and position.sizes[seat] == 2
            action = Event("play", seat, CARDS[ruling.card], announce=called)
        return Turn(game, position, action, output)
