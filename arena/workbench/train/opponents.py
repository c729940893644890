"""Turns bots into opponents for a batch of games, each in the fastest way that is safe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from msgspec import structs

from arena.game.view import View
from arena.records.bots import Entrant
from arena.referee.pool.pool import Pool
from arena.rl.actions import action_of
from arena.rl.batch import Batch, Opponent
from arena.rl.network import ENCODING, Network, padded
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.roster.discover import SAMPLE_DIGESTS
from arena.roster.samples import load_sample
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener
from arena.search.policies import NAMED
from arena.workbench.train.sandboxed import SandboxedOpponent
from arena.workbench.train.saved import BOT_SOURCE, WEIGHTS_FILE, trained_in

OpponentMaker = Callable[[], Opponent | int]
"""Makes an opponent for one batch."""


class NetworkOpponent:
    """A training opponent that plays the move that a bot's neural network scores highest.

    Only the bot's weights are read, so none of the user's code runs outside the sandbox.
    """

    def __init__(self, network: Network) -> None:
        self._network = network

    def move(self, batch: Batch, rows: list[int]) -> None:
        seen = batch.games.observe_on_turn(rows, ENCODING)
        batch.games.play(rows, self._network.best_actions(seen))


class SampleOpponent:
    """A training opponent that runs a bundled sample bot in this process, without a sandbox.

    The sample must be unchanged, and must remember nothing between moves.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def move(self, batch: Batch, rows: list[int]) -> None:
        play, states = _play_function(self._name), batch.games.states
        batch.games.play(rows, [action_of(play(batch.view(row, states[row].turn))) for row in rows])


@cache
def _play_function(name: str) -> Callable[[View], Any]:
    return load_sample(name)()


@contextmanager
def open_opponents(
    conditions: Conditions,
    field: Field,
    bots: Sequence[Entrant],
    listener: Listener,
    *,
    cancelled: Callable[[], bool] = lambda: False,
    precision: str = "float64",
) -> Iterator[list[OpponentMaker]]:
    """Yield a list with a function for each of `bots` that creates it as a training opponent.

    Any sandboxed processes stop at the end of the `with` block. `cancelled` returns True to stop
    waiting for a bot's move. With a `precision` of float32, networks are twice as fast, but may
    decide near ties differently."""
    with ExitStack() as stack:

        @cache
        def pool() -> Pool:
            setup = local_setup(conditions, field, listener)
            return stack.enter_context(Pool(structs.replace(setup, workers=1)))

        def maker(bot: Entrant) -> OpponentMaker:
            local = _in_this_process(field.bundles[bot], precision)
            if local is not None:
                return lambda: local
            its_pool = pool()
            return lambda: SandboxedOpponent(its_pool, bot, cancelled)

        yield [maker(bot) for bot in bots]


def _in_this_process(bundle: Bundle, precision: str) -> Opponent | int | None:
    """Return an opponent that plays like this bot, or None if the bot needs the sandbox.

    An integer is a policy that the engine plays itself. `precision` is a network's NumPy dtype."""
    sample = next((name for name, d in SAMPLE_DIGESTS.items() if d == bundle.digest), None)
    if sample in NAMED:
        return NAMED[sample]
    is_plain_network = bundle.files.keys() == {MAIN_FILE, WEIGHTS_FILE} and (
        bundle.files[MAIN_FILE] == BOT_SOURCE
    )
    if (sample or is_plain_network) and (trained := trained_in(bundle)):
        weights = padded(trained.weights)
        return NetworkOpponent(Network({k: part.astype(precision) for k, part in weights.items()}))
    return SampleOpponent(sample) if sample else None
