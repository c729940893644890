"""Reinforcement learning. Only `env` needs PettingZoo; a sandboxed bot can import the rest."""

from typing import TYPE_CHECKING, Any

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.rl.actions import ACTIONS, action_mask, action_of, move_of
from arena.rl.encoding import encode, layout

if TYPE_CHECKING:
    from pettingzoo import AECEnv  # type: ignore[import-untyped]

__all__ = ["ACTIONS", "action_mask", "action_of", "encode", "env", "layout", "move_of"]


def env(
    *,
    players: int = 2,
    rules: Rules | str = "classic",
    version: int = 1,
    render_mode: str | None = None,
) -> "AECEnv[str, Any, Any]":
    """A PettingZoo environment, in which agent `seat_0` plays first."""
    try:
        from pettingzoo.utils import OrderEnforcingWrapper  # type: ignore[import-untyped]
    except ImportError as error:
        raise ArenaError(
            f"The environment needs PettingZoo ({error}). "
            "Install the arena with its rl extra, or run: pip install pettingzoo"
        ) from None
    from arena.rl.environment import PageOneEnv

    return OrderEnforcingWrapper(PageOneEnv(players, rules, version, render_mode))
