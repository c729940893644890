"""The SOAP optimiser: Adam, run along the main axes of each weight matrix's past gradients.

The inputs of a layer are strongly correlated, which slows Adam down. Rotating the gradient first
costs little for matrices this small.
"""

from typing import Final

import numpy as np

from arena.rl.network import Array, Weights

_MOMENTUM: Final = 0.1  # the share of each running average that one step replaces
_SCALE_MEMORY: Final = 0.01
_STEPS_PER_ROTATION: Final = 20


class Optimiser:
    """The SOAP optimiser, a variant of Adam, which updates a network's `weights` in place.

    Its running averages start afresh in each training session, so they are never saved.
    """

    def __init__(self, weights: Weights) -> None:
        self._matrices = {name: _Matrix(matrix) for name, matrix in weights.items()}
        self._steps = 0

    def climb(self, gradient: Weights, rate: float) -> None:
        """Update the weights by one step of gradient ascent, with the learning rate `rate`.

        The first steps are shorter, while the optimiser estimates the gradient's scale.
        """
        self._steps += 1
        rate *= min(self._steps / (2 * _STEPS_PER_ROTATION), 1)
        for name, matrix in self._matrices.items():
            matrix.climb(gradient[name], rate, self._steps)


class _Matrix:
    def __init__(self, weights: Array) -> None:
        self._weights = weights
        self._mean, self._squares = np.zeros_like(weights), np.zeros_like(weights)
        self._covariances = [np.zeros((size, size), weights.dtype) for size in weights.shape]
        self._axes = [np.eye(size, dtype=weights.dtype) for size in weights.shape]

    def climb(self, slope: Array, rate: float, step: int) -> None:
        memory = max(_SCALE_MEMORY, 1 / step)
        for covariance, new in zip(
            self._covariances, (slope @ slope.T, slope.T @ slope), strict=True
        ):
            covariance += (new - covariance) * memory
        if step % _STEPS_PER_ROTATION == 1:
            self._rotate()
        left, right = self._axes
        self._mean += (slope - self._mean) * max(_MOMENTUM, 1 / step)
        self._squares += ((left.T @ slope @ right) ** 2 - self._squares) * memory
        # The floor keeps rounding errors from moving the weights of inputs that are always zero.
        scale = np.sqrt(self._squares + 1e-6 * self._squares.mean() + 1e-20)
        self._weights += rate * (left @ (left.T @ self._mean @ right / scale) @ right.T)

    def _rotate(self) -> None:
        """Recompute the eigenvectors of the covariances of this weight matrix's past gradients.

        The running average of the squared gradients is converted to the new basis.
        """
        axes = [np.linalg.eigh(covariance)[1] for covariance in self._covariances]
        left, right = ((old.T @ new) ** 2 for old, new in zip(self._axes, axes, strict=True))
        self._squares = left.T @ self._squares @ right
        self._axes = axes
