"""Loads an unchanged sample bot into this process. Any other bot runs only in the sandbox."""

import runpy
from collections.abc import Callable
from typing import Any

from arena.errors import ArenaError
from arena.game.view import View
from arena.roster.bundle import MAIN_FILE, freeze
from arena.roster.discover import is_unchanged_sample, sample_paths


def load_sample(name: str) -> Callable[[], Callable[[View], Any]]:
    """Load the bundled sample bot `name`, and return a factory for its `play` function.

    Call the factory once for each game. Raise `ArenaError` if the sample's files have been edited,
    since they are then not trusted.
    """
    path = sample_paths()[name]
    if not is_unchanged_sample(freeze(name, path)):
        raise ArenaError(f"The sample {name} has been edited, so it cannot be played here.")
    names = runpy.run_path(str(path / MAIN_FILE if path.is_dir() else path))
    if "play_batch" in names:
        return lambda: lambda view: names["play_batch"]([view])[0]
    return (lambda: names["Bot"]().play) if "Bot" in names else lambda: names["play"]
