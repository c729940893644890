"""The neural network of trained bots. Stored weights depend on this arithmetic, so it is fixed.

All four suits go through the same weights, so what is learnt about one suit holds for the others.
Stored weights and inputs are short binary fractions, which 64-bit floats add and multiply exactly.
A move therefore never depends on the machine, or on which views share a batch.
"""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.game.view import View
from arena.rl.actions import ACTIONS
from arena.rl.encoding import Observation, encode_batch, layout
from arena.rl.features import SHAPES

Array = NDArray[Any]
Weights = dict[str, Array]

ENCODING: Final = 2
UNIT: Final = 1024
"""Weights are stored as whole multiples of 1 / UNIT."""
LAYERS: Final = ("suit", "table", "own", "all", "cards", "rest")
_PARTS: Final = layout(ENCODING)


class Pass(NamedTuple):
    """The inputs, hidden layers and outputs of the network for a batch of observations."""

    suits: Array
    traits: Array
    table: Array
    first: Array
    first_mean: Array
    second: Array
    second_mean: Array
    scores: Array  # for each action
    points: Array  # that the player can expect from the game


class Network:
    """A neural network that scores each move in a position, and estimates the game's points."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Network":
        """Read the `weights.npz` of a trained bot."""
        with np.load(path) as stored:
            return cls(padded({name: stored[name] / UNIT for name in LAYERS}))

    def play_batch(self, views: Iterable[View]) -> list[str]:
        """Return the legal move with the highest score for each view."""
        return [ACTIONS[best] for best in self.best_actions(encode_batch(views, ENCODING))]

    def best_actions(self, seen: Observation) -> list[int]:
        """Return the legal action with the highest score for each observation."""
        scores = self.forward(seen["observation"]).scores
        best: list[int] = np.where(seen["action_mask"], scores, -np.inf).argmax(axis=1).tolist()
        return best

    def forward(self, observations: Array) -> Pass:
        """Run the network on a batch of observations."""
        weights, rows = self.weights, len(observations)
        width = len(weights["own"])
        observations = observations.astype(weights["own"].dtype, copy=False)
        suits = observations[:, _PARTS["suits"]].reshape(rows * 4, SHAPES["suits"][1])
        traits = observations[:, _PARTS["cards"]].reshape(rows, *SHAPES["cards"])
        table = observations[:, _PARTS["table"]]

        first = (suits @ weights["suit"]).reshape(rows, 4, width)
        first += (table @ weights["table"])[:, None]
        first_mean = mean_of_suits(np.maximum(first, 0, out=first))
        second = (first.reshape(-1, width) @ weights["own"]).reshape(first.shape)
        second += (first_mean @ weights["all"])[:, None]
        second_mean = mean_of_suits(np.maximum(second, 0, out=second))

        # Each suit gives a score for each rank, and a weight for each trait of a card.
        outputs = (second.reshape(-1, width) @ weights["cards"]).reshape(
            rows, 4, 13 + traits.shape[2]
        )
        cards = outputs[..., :13] + np.einsum("nst,nstr->nsr", outputs[..., 13:], traits)
        rest = second_mean @ weights["rest"]  # the joker, drawing, and the points
        scores = np.concatenate([cards.transpose(0, 2, 1).reshape(rows, 52), rest[:, :2]], axis=1)
        hidden = first, first_mean, second, second_mean
        return Pass(suits, traits, table, *hidden, scores, rest[:, 2] + 0.5)


def mean_of_suits(layer: Array) -> Array:
    mean: Array = np.full(4, 0.25, layer.dtype) @ layer
    return mean


def padded(weights: Weights) -> Weights:
    """Return `weights` padded with zeros to the current number of inputs.

    A network with fewer inputs, such as the sample bot `learned`, then plays as it did before."""
    width = len(weights["own"])
    shapes = {
        "suit": (SHAPES["suits"][1], width),
        "table": (SHAPES["table"][0], width),
        "cards": (width, 13 + SHAPES["cards"][1]),
    }
    missing = {name: np.subtract(shape, weights[name].shape) for name, shape in shapes.items()}
    return weights | {
        name: np.pad(weights[name], [(0, rows), (0, columns)])
        for name, (rows, columns) in missing.items()
    }
