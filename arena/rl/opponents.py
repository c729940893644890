"""The sample bots that the engine cannot imitate, as opponents in training."""

import runpy
from functools import cache
from typing import Any

from arena.errors import ArenaError
from arena.game.view import View
from arena.rl.actions import action_of
from arena.search.sample_bots import sample_paths


class SampleOpponent:
    def __init__(self, name: object) -> None:
        if not isinstance(name, str) or name not in sample_paths():
            raise ArenaError(
                f"opponent must be a function or one of {', '.join(sample_paths())}, not {name!r}."
            )
        self._name = name

    def actions(self, views: list[View]) -> list[int]:
        bot = _loaded(self._name)
        moves = bot["play_batch"](views) if "play_batch" in bot else map(bot["play"], views)
        return [*map(action_of, moves)]


@cache
def _loaded(name: str) -> dict[str, Any]:
    path = sample_paths()[name]
    return runpy.run_path(str(path / "bot.py" if path.is_dir() else path))
