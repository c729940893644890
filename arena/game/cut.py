"""The cut for the deal, which opens a casual game."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Final, NamedTuple

from arena.game.cards import JOKER_TEXT, TEXTS

_DECK: Final = tuple(card for card in TEXTS if card != JOKER_TEXT)
_VALUE: Final = {rank: value for value, rank in enumerate("A23456789TJQK", 1)}


class Cut(NamedTuple):
    rounds: list[dict[int, str]]  # the card that each player drew
    seating: tuple[int, ...]  # the player in each seat; the last one deals


def cut_for_deal(players: int, shuffle: Callable[[Sequence[str], int], Sequence[str]]) -> Cut:
    """Choose the dealer: each player draws a card, and those tied for highest draw again.

    Players are numbered clockwise. `shuffle` is called with the deck and the number of the round.
    """
    rounds: list[dict[int, str]] = []
    drawing = list(range(players))
    for number in count():
        drawn = dict(zip(drawing, shuffle(_DECK, number), strict=False))
        rounds.append(drawn)
        highest = max(_VALUE[card[0]] for card in drawn.values())
        drawing = [player for player, card in drawn.items() if _VALUE[card[0]] == highest]
        if len(drawing) == 1:
            break
    return Cut(rounds, tuple((drawing[0] + 1 + seat) % players for seat in range(players)))
