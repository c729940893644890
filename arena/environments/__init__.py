"""The Gymnasium and PettingZoo environments. Users import them from `arena.rl`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.environments.arguments import Opponents, OpponentSpec, PathLike, RulesSpec, rules_of
from arena.errors import ArenaError
from arena.search import new_game

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode
    from pettingzoo import AECEnv  # type: ignore[import-untyped]

    from arena.environments.vector import PageOneVectorEnv


def env(
    *,
    players: int = 2,
    rules: RulesSpec = "classic",
    trick_limit: int | None = None,
    version: int = 1,
    render_mode: str | None = None,
) -> "AECEnv[str, Any, Any]":
    """Return a PettingZoo environment of one game, in which agent `seat_0` plays first."""
    with _needing("PettingZoo"):
        from pettingzoo.utils import OrderEnforcingWrapper  # type: ignore[import-untyped]
    from arena.environments.every_seat import EverySeatEnv

    return OrderEnforcingWrapper(
        EverySeatEnv(players, rules_of(rules, trick_limit), version, render_mode)
    )


def vector_env(
    n: int,
    *,
    players: int = 2,
    rules: RulesSpec = "classic",
    trick_limit: int | None = None,
    opponent: OpponentSpec | Sequence[OpponentSpec] = "chance",
    bots: PathLike = "bots",
    version: int = 1,
    autoreset_mode: "AutoresetMode | str" = "NextStep",
) -> "PageOneVectorEnv":
    """Return a Gymnasium vector environment of `n` games. The learner takes each seat in turn.

    `opponent` is a bot's name or path, a function, or a list of these. Names are looked up in the
    folder `bots` and among the samples. Your own bots run in the sandbox until `close` is called.
    """
    with _needing("Gymnasium"):
        from arena.environments.vector import PageOneVectorEnv
    if not hasattr(n, "__index__") or n < 1:
        raise ArenaError(f"n must be a whole number of games, 1 or more, not {n!r}.")
    game = new_game(players=players, rules=rules_of(rules, trick_limit))
    opponents = Opponents(opponent, Path(bots), game.rules, game.players, version)
    return PageOneVectorEnv(index(n), game.rules, game.players, opponents, version, autoreset_mode)


@contextmanager
def _needing(package: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ArenaError(
            f"The environment needs {package} ({error}). "
            f"Install the arena with its rl extra, or run: pip install {package.lower()}"
        ) from None
