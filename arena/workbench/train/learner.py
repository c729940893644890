"""Improves a network by playing: advantage actor-critic, in NumPy."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from arena.rl.batch import Batch
from arena.rl.features import SHAPES
from arena.rl.network import ENCODING, Array, Network, Pass, Weights, mean_of_suits
from arena.workbench.train.optimiser import Optimiser

WIDTH: Final = 96
LAYER_SHAPES: Final = {
    "suit": (SHAPES["suits"][1], WIDTH),
    "table": (SHAPES["table"][0], WIDTH),
    "own": (WIDTH, WIDTH),
    "all": (WIDTH, WIDTH),
    "cards": (WIDTH, 13 + SHAPES["cards"][1]),
    "rest": (WIDTH, 3),
}
GAMES: Final = 256
"""The number of games in a batch."""
TRICKS: Final = 60
"""A training game that lasts this long counts as a tie.

Good players stall, which teaches little.
"""
_MOVES: Final = 8  # that a step plays in each game
_TRACE: Final = 0.7  # how far back a surprise reaches: the lambda of generalised advantages
_CURIOSITY: Final = 0.004  # the weight of the policy's entropy
_CRITIC: Final = 2.0  # the weight of the error in the expected points
_RATE: Final = 0.002
_SETTLING: Final = 4_000_000  # moves after which the learning rate falls noticeably
_AVERAGED: Final = 0.08  # the share of all its moves so far that the averaged network remembers


class _Move(NamedTuple):
    """The record of one move in each of many training games, kept for computing gradients."""

    network: Pass
    chances: Array
    actions: Array
    over: Array
    points: Array


class Learner:
    """Trains `weights`, which have learnt from `moves` moves already.

    `average` is a running average of the weights. It plays better than the latest weights, which
    carry the noise of the last steps, so it is what gets saved, and training can stop at any time.
    """

    def __init__(self, weights: Weights, moves: int, rng: np.random.Generator) -> None:
        self.average = Network({name: part.astype(np.float32) for name, part in weights.items()})
        self.moves = moves
        self._network = Network({name: part.copy() for name, part in self.average.weights.items()})
        self._optimiser = Optimiser(self._network.weights)
        self._first_moves = moves
        self._rng = rng

    def step(self, batches: Sequence[Batch]) -> list[list[float]]:
        """Play a few moves in every game of `batches`, and update the network's weights once.

        Return, for each batch, the network's points in the games that ended.
        """
        gradient = {name: np.zeros_like(part) for name, part in self._network.weights.items()}
        points, before = [], self.moves
        for batch in batches:
            moves = [self._move(batch) for _ in range(_MOVES)]
            self._add_gradient(gradient, batch, moves)
            points.append([point for move in moves for point in move.points[move.over].tolist()])
            self.moves += _MOVES * len(batch.rows)
        self._optimiser.climb(gradient, _RATE / (1 + self.moves / _SETTLING) ** 0.6)
        # After a start from stored weights, the average has to leave them behind quickly.
        remembered = min(_AVERAGED * self.moves, 0.2 * (self.moves - self._first_moves) + 200_000)
        share = min((self.moves - before) / remembered, 1)
        for name, part in self.average.weights.items():
            part += (self._network.weights[name] - part) * share
        return points

    def _move(self, batch: Batch) -> _Move:
        seen = batch.games.observe(ENCODING)
        network, legal = self._network.forward(seen["observation"]), seen["action_mask"].view(bool)
        scores = np.where(legal, network.scores, np.float32(-1e4))
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(np.maximum(scores, -30)) * legal
        sums = chances.cumsum(axis=1)
        actions = (sums > self._rng.random((len(sums), 1)) * sums[:, -1:]).argmax(axis=1)
        batch.play(batch.rows, actions.tolist())

        ended = batch.games.over(batch.rows, TRICKS)
        over, points = np.zeros(len(sums), bool), np.zeros(len(sums), np.float32)
        over[ended], points[ended] = True, batch.games.results(ended)[0]
        batch.begin(ended)
        return _Move(network, chances / sums[:, -1:], actions, over, points)

    def _add_gradient(self, total: Weights, batch: Batch, moves: list[_Move]) -> None:
        ahead = self._network.forward(batch.games.observe(ENCODING)["observation"]).points
        for move in reversed(moves):
            scores, expected = move.network.scores, move.network.points
            advantage = np.where(move.over, move.points, ahead) - expected
            ahead = expected + _TRACE * advantage
            above_mean = scores - (move.chances * scores).sum(axis=1, keepdims=True)
            d_scores = -move.chances * (advantage[:, None] + _CURIOSITY * above_mean)
            d_scores[batch.rows, move.actions] += advantage
            slopes = backward(self._network.weights, move.network, d_scores, _CRITIC * advantage)
            for name, slope in slopes.items():
                total[name] += slope


def backward(weights: Weights, at: Pass, d_scores: Array, d_points: Array) -> Weights:
    """Return the gradient of each weight matrix, by backpropagation through the forward pass `at`.

    `d_scores` and `d_points` are the gradients of the action scores and of the estimated points."""
    rows, _, width = at.first.shape
    d_ranks = d_scores[:, :52].reshape(rows, 13, 4).transpose(0, 2, 1).copy()
    d_traits = np.einsum("nsr,nstr->nst", d_ranks, at.traits)
    d_cards = np.concatenate([d_ranks, d_traits], axis=2).reshape(rows * 4, -1)
    d_rest = np.concatenate([d_scores[:, 52:], d_points[:, None]], axis=1)
    d_second = (d_cards @ weights["cards"].T).reshape(at.second.shape)
    d_second += (d_rest @ weights["rest"].T / 4)[:, None]
    d_second *= at.second > 0
    d_second_mean = mean_of_suits(d_second)
    d_first = (d_second.reshape(-1, width) @ weights["own"].T).reshape(at.first.shape)
    d_first += (d_second_mean @ weights["all"].T)[:, None]
    d_first *= at.first > 0
    return {
        "suit": at.suits.T @ d_first.reshape(-1, width),
        "table": at.table.T @ mean_of_suits(d_first) * 4,
        "own": at.first.reshape(-1, width).T @ d_second.reshape(-1, width),
        "all": at.first_mean.T @ d_second_mean * 4,
        "cards": at.second.reshape(-1, width).T @ d_cards,
        "rest": at.second_mean.T @ d_rest,
    }


def new_weights(rng: np.random.Generator, start: Weights | None = None) -> Weights:
    """Return random weights, or the weights `start` of a smaller network, enlarged to full size.

    The added inputs and units have no effect on the network's moves until they are trained."""
    weights = {}
    for name, shape in LAYER_SHAPES.items():
        part = rng.standard_normal(shape, np.float32) * (0.1 if shape[1] == WIDTH else 0.01)
        if name == "table":
            part[18:] = 0  # at most table sizes, many of these inputs are never trained
        if start is not None:
            rows, columns = start[name].shape
            part[:, : columns if shape[1] == WIDTH else None] = 0
            part[:rows, :columns] = start[name]
        weights[name] = part
    return weights
