"""Imports a bot's file and finds its `play`."""

import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from arena.game.view import View

Play = Callable[[View], Any]


class NotABot(Exception):
    pass


class NoPlay(NotABot):
    pass


class LoadedBot(NamedTuple):
    new_game: Callable[[], Play]
    play_batch: Callable[[list[View]], Any] | None


def load(path: str, *, with_folder: bool) -> LoadedBot:
    """Run a bot's file, and return its play functions. Raise `NotABot` if it has none.

    `with_folder` lets the bot import the modules next to its file. The bot's module is always
    called `bot`, so a file named random.py does not hide Python's `random`.
    """
    sys.argv = [os.path.basename(path)]
    module = sys.modules["bot"] = ModuleType("bot")
    module.__file__ = path
    if with_folder:
        sys.path.insert(0, os.path.dirname(path))
        module.__package__, module.__path__ = "bot", sys.path[:1]  # for `from .helper import x`
    with open(path, "rb") as source:  # as bytes, so that Python honours a BOM or a coding line
        code = source.read()
    if code.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise NotABot(
            "the bot's file is saved as UTF-16, which Python cannot read. Save it as UTF-8."
        )
    exec(compile(code, path, "exec", dont_inherit=True), vars(module))

    bot_class: Any = getattr(module, "Bot", None)
    play: Any = getattr(module, "play", None)
    play_batch: Any = getattr(module, "play_batch", None)
    if callable(play_batch):
        return LoadedBot(lambda: lambda view: _only(play_batch([view])), play_batch)
    if callable(getattr(bot_class, "play", None)):
        return LoadedBot(lambda: bot_class().play, None)
    if callable(play):
        return LoadedBot(lambda: play, None)
    raise NoPlay(
        "not a bot: it defines neither play(view) nor a class Bot with play(self, view). "
        "If it is a helper file, start its name with _ or move it into its bot's folder."
    )


def _only(moves: Any) -> Any:
    if len(moves) != 1:
        raise ValueError(f"play_batch must return one move for each view, not {len(moves)} for 1")
    return moves[0]
