"""Converts between moves and action numbers: the cards from lowest to highest, then drawing."""

from operator import index
from typing import Final, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from arena.errors import ArenaError
from arena.game.cards import CARDS, DRAW, Move
from arena.game.view import View

ACTIONS: Final[tuple[str, ...]] = (*CARDS.values(), DRAW)
"""The move for each action number. Trained bots depend on this order, so it never changes."""

_NUMBERS: Final = {move.upper(): number for number, move in enumerate(ACTIONS)}


def move_of(action: SupportsIndex) -> str:
    """Convert an action number to the move that a bot returns: a card's text, or `DRAW`."""
    try:
        number = index(action)
    except TypeError:
        number = -1
    if not 0 <= number < len(ACTIONS):
        raise ArenaError(
            f"An action is a whole number from 0 to {len(ACTIONS) - 1}, not {action!r}. "
            "To turn a move into an action, use action_of."
        )
    return ACTIONS[number]


def action_of(move: str | Move) -> int:
    """Return the number that stands for `move` in the training environments.

    Announcing "Page One" has no number of its own, because every action makes that call when it is
    due.
    """
    text = move.card if isinstance(move, Move) else move
    if not isinstance(text, str) or text.upper() not in _NUMBERS:
        raise ArenaError(f"{move!r} is not a move. Give a card, such as TH or JK, or DRAW.")
    return _NUMBERS[text.upper()]


def action_mask(view: View) -> NDArray[np.int8]:
    """Return an array with 1 for each legal action, and 0 for the others."""
    mask = np.zeros(len(ACTIONS), np.int8)
    for card in view.legal:
        mask[_NUMBERS[card]] = 1
    mask[-1] = view.can_draw
    return mask
