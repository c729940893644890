"""Makes Python's `random` module repeatable, even when one process plays many games at once."""

import random
from collections.abc import Callable
from typing import Any

from arena.game.view import Memory


class Chance:
    """Redirects the functions of the `random` module to the generator of the current game."""

    __slots__ = ("memory",)

    def __init__(self) -> None:
        self.memory = Memory(0)  # used while the bot loads

    def install(self) -> None:
        """Replace the functions of the `random` module.

        Call this before the bot is imported, so that `from random import choice` gets the
        replacement.
        """
        for name in random.__all__:
            if isinstance(getattr(getattr(random, name), "__self__", None), random.Random):
                setattr(random, name, self._forward(name))
        seed = random.Random.seed

        def seed_from_game(rng: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                self.memory.spawned += 1
                a = self.memory.spawned << 64 | self.memory.seed
            seed(rng, a, version)

        random.Random.seed = seed_from_game  # type: ignore[method-assign,assignment]

    def _forward(self, name: str) -> Callable[..., Any]:
        def forwarded(*args: Any, **kwargs: Any) -> Any:
            return getattr(self.memory.rng(), name)(*args, **kwargs)

        forwarded.__name__ = forwarded.__qualname__ = name
        return forwarded
