"""Turns the `rules` and `opponent` arguments of the environments into rules and opponents."""

import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.api.arguments import PathLike as PathLike
from arena.api.arguments import Warnings
from arena.errors import ArenaError
from arena.game.rules import Rules, house_rules
from arena.records.options import with_trick_limit
from arena.records.tomlfile import load_rules
from arena.results.store.database import open_if_any
from arena.rl.batch import Batch, Opponent
from arena.rl.encoding import Observation, check_version
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.workbench.train.opponents import open_opponents
from arena.workbench.train.sandboxed import SandboxedOpponent

RulesSpec = Rules | PathLike | Mapping[str, Any]
OpponentFunction = Callable[[Observation], ArrayLike]
"""Takes a batch of observations, each from the seat on turn, and returns an action for each."""
OpponentSpec = PathLike | OpponentFunction


def rules_of(rules: RulesSpec, trick_limit: int | None) -> Rules:
    """Return the card game's rules that `rules` describes.

    `rules` is a name, a file, a `Rules` object, or a dictionary of changes to the classic rules.
    `trick_limit`, if given, replaces their limit on the tricks in one game.
    """
    if isinstance(rules, Mapping):
        rules = house_rules({"base": "classic", **rules})
    elif isinstance(rules, str | os.PathLike):
        rules = load_rules(os.fspath(rules))
    elif not isinstance(rules, Rules):
        raise ArenaError(
            f'rules must be "classic", "family", a file, a dictionary or a Rules, not {rules!r}.'
        )
    return rules if trick_limit is None else with_trick_limit(rules, trick_limit)


class Opponents:
    """The bots that a learning agent plays against, and the sandboxed processes that they need."""

    def __init__(
        self,
        specs: OpponentSpec | Sequence[OpponentSpec],
        bots: Path,
        rules: Rules,
        players: int,
        version: int,
    ) -> None:
        check_version(version)
        listed: list[Any] = list(specs) if isinstance(specs, list | tuple) else [specs]
        if not listed or not all(map(_is_opponent, listed)):
            raise ArenaError(
                "opponent must be a bot's name or path, a function, or a list of these, "
                f"not {specs!r}."
            )
        conditions, stack = Conditions(rules=rules, players=players, bots=bots), ExitStack()
        self.close: Callable[[], object] = weakref.finalize(self, stack.close)
        names = [os.fspath(spec) for spec in listed if not callable(spec)]
        # The database is needed only to find a stored version.
        with (
            open_if_any(conditions.db)
            if any("@" in name for name in names)
            else nullcontext() as db
        ):
            field = Field(bots, db)
            found = [field.add("chance" if name == "random" else name) for name in names]
            makers = iter(stack.enter_context(open_opponents(conditions, field, found, Warnings())))
        self.all: list[Opponent | int] = [
            _FunctionOpponent(spec, version) if callable(spec) else next(makers)()
            for spec in listed
        ]

    def __getstate__(self) -> dict[str, Any]:
        if any(isinstance(opponent, SandboxedOpponent) for opponent in self.all):
            raise ArenaError(
                "An environment with a sandboxed opponent cannot be pickled or copied. "
                "Make a new environment instead."
            )
        return {"all": self.all, "close": ExitStack().close}


def _is_opponent(spec: object) -> bool:
    return callable(spec) or isinstance(spec, str | os.PathLike)


class _FunctionOpponent:
    def __init__(self, function: OpponentFunction, version: int) -> None:
        self._function, self._version = function, version

    def move(self, batch: Batch, rows: list[int]) -> None:
        states = batch.games.states
        seen = batch.games.observe_on_turn(rows, self._version)
        seen["rows"] = np.array(rows)
        seen["games"] = np.array([batch.game_id(row) for row in rows])
        seen["seats"] = np.array([states[row].turn for row in rows])
        actions = np.asarray(self._function(seen))
        if actions.shape != (len(rows),):
            raise ArenaError(
                f"The opponent was shown {len(rows)} games, and must return an action for each, "
                f"not an array of shape {actions.shape}."
            )
        batch.games.play(rows, whole_numbers(actions))


def whole_numbers(actions: NDArray[Any]) -> list[int]:
    if actions.dtype.kind not in "iu":
        raise ArenaError(
            f"Actions must be whole numbers, not {actions.dtype}. "
            "To turn a card into an action, use arena.rl.action_of."
        )
    numbers: list[int] = actions.tolist()
    return numbers
