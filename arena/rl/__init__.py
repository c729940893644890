"""Reinforcement learning. The environments need the rl extra, and a bot can import the rest."""

from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

from arena.rl.actions import ACTIONS, action_mask, action_of, move_of
from arena.rl.encoding import encode, encode_batch, layout
from arena.rl.network import Network

if TYPE_CHECKING:
    from arena.environments import env, vector_env

__all__ = [
    "ACTIONS",
    "Network",
    "action_mask",
    "action_of",
    "encode",
    "encode_batch",
    "env",
    "layout",
    "move_of",
    "vector_env",
]


def __getattr__(name: str) -> Any:
    """Import the training environment `name` on first use, because bots do not need that code."""
    if name not in ("env", "vector_env"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from arena import environments

    return getattr(environments, name)


def _register(gymnasium: Any) -> None:
    gymnasium.register("PageOne-v0", entry_point="arena.environments.single:PageOneEnv")


# Gymnasium may be imported before or after this package. A bot should not wait for it to load.
register_post_import_hook(_register, "gymnasium")
