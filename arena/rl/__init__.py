"""Reinforcement learning. The environments need the rl extra; a bot can import the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import index
from typing import TYPE_CHECKING, Any

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.rl.actions import ACTIONS, action_mask, action_of, move_of
from arena.rl.encoding import encode, encode_batch, layout
from arena.search import new_game

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode
    from pettingzoo import AECEnv  # type: ignore[import-untyped]

    from arena.rl.vector import Opponent, PageOneVectorEnv

__all__ = [
    "ACTIONS",
    "action_mask",
    "action_of",
    "encode",
    "encode_batch",
    "env",
    "layout",
    "move_of",
    "vector_env",
]


def env(
    *,
    players: int = 2,
    rules: Rules | str = "classic",
    version: int = 1,
    render_mode: str | None = None,
) -> "AECEnv[str, Any, Any]":
    """A PettingZoo environment, in which agent `seat_0` plays first."""
    with _needing("PettingZoo"):
        from pettingzoo.utils import OrderEnforcingWrapper  # type: ignore[import-untyped]
    from arena.rl.environment import PageOneEnv

    return OrderEnforcingWrapper(PageOneEnv(players, rules, version, render_mode))


def vector_env(
    n: int,
    *,
    players: int = 2,
    rules: Rules | str = "classic",
    opponent: "str | Opponent" = "chance",
    version: int = 1,
    autoreset_mode: "AutoresetMode | str" = "NextStep",
) -> "PageOneVectorEnv":
    """A Gymnasium vector environment of `n` games, in which the learner takes each seat in turn."""
    with _needing("Gymnasium"):
        from arena.rl.vector import PageOneVectorEnv
    if not hasattr(n, "__index__") or n < 1:
        raise ArenaError(f"n must be a whole number of games, 1 or more, not {n!r}.")
    game = new_game(players=players, rules=rules)
    return PageOneVectorEnv(index(n), game.rules, game.players, opponent, version, autoreset_mode)


@contextmanager
def _needing(package: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ArenaError(
            f"The environment needs {package} ({error}). "
            f"Install the arena with its rl extra, or run: pip install {package.lower()}"
        ) from None
