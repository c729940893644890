"""Guesses at the hidden cards that agree with everything a seat has seen."""

from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Final

from arena.game.cardsets import BIT, numbers_of, set_of
from arena.game.deal import shuffled
from arena.game.state import State
from arena.game.view import View
from arena.search.evidence import Evidence
from arena.search.game import Game, PositionError, blank_state, early_discards, reshuffle_by
from arena.search.matching import Matching, NoMatching

_FIRST_WALKS: Final = 30  # enough to forget the first solution, which is far from typical
_WALKS: Final = 3


def sample(view: View, *, rng: Random | None = None) -> Game:
    """One game that `view` could be a view of. For many, `samples` is far quicker."""
    return next(samples(view, 1, rng=rng))


def samples(view: View, count: int, *, rng: Random | None = None) -> Iterator[Game]:
    """`count` games that `view` could be a view of, by the chance of `view.rng` or `rng`."""
    if not isinstance(view, View):
        raise PositionError(
            f"Sampling needs a view, not a {type(view).__name__}. For a game, pass game.view()."
        )
    if not view.legal:
        raise PositionError("This view has no move to make. Sample from the seat on turn.")
    if not isinstance(count, int) or count < 0:
        raise PositionError(f"count must be a whole number, 0 or more, not {count!r}.")
    evidence = Evidence(view)
    return _games(evidence, _matching(evidence), count, rng or view.rng)


def _matching(evidence: Evidence) -> Matching:
    try:
        if len(evidence.owners) != len(evidence.cards):
            raise NoMatching
        matching = Matching(evidence.options, evidence.long_shots, evidence.rivals)
    except NoMatching:
        raise PositionError(
            "No deal agrees with this view and its history. "
            "Leave a view as it came, or build one with make_view."
        ) from None
    regions = [0] * (evidence.view.players + 1)
    for place, owner in enumerate(evidence.owners):
        regions[owner] |= 1 << place
    matching.loosen(range(evidence.first_hidden, len(evidence.cards)), regions)
    return matching


def _games(evidence: Evidence, matching: Matching, count: int, rng: Random) -> Iterator[Game]:
    view, owners, cards = evidence.view, evidence.owners, numbers_of(evidence.cards)
    public, first_hidden = _public_state(evidence), evidence.first_hidden
    matching.stir(rng, _FIRST_WALKS)
    for _ in range(count):
        matching.stir(rng, _WALKS)
        state, pieces = public.copy(), matching.pieces
        stock = []
        for owner, piece in zip(owners, pieces, strict=True):
            if owner == view.players:
                stock.append(cards[piece])
            elif piece >= first_hidden:
                state.held[owner] += BIT[cards[piece]]
        key = rng.randbytes(12)
        state.undrawn = bytearray(shuffled(sorted(stock), key))
        state.reshuffle = reshuffle_by(key)
        yield Game(state, rng, partial(evidence.log, pieces), early_discards(view))


def _public_state(evidence: Evidence) -> State:
    """All that the seat knows, with the other hands and the stock left empty."""
    view = evidence.view
    state = blank_state(view.rules, view.hand_sizes)
    state.hands = [view.hand if seat == view.seat else () for seat in range(view.players)]
    state.sizes, state.discards, state.trick = list(view.hand_sizes), view.discards, view.trick
    state.upcard, state.suit = view.upcard, view.suit
    state.turn, state.choices, state.can_draw = view.seat, set_of(view.legal), view.can_draw
    state.tricks, state.drawing = evidence.tricks, evidence.drawing
    return state
