# cython: infer_types=True
"""Guesses hidden cards that agree with all that a seat has seen, and plays those games out."""

from collections.abc import Iterable, Iterator
from functools import partial
from random import Random
from typing import Final

from arena.compiled import warn_if_plain
from arena.game import native
from arena.game.cards import DRAW, ORDER, Move
from arena.game.cardsets import NONE, ONE
from arena.game.deal import reshuffle_by, shuffled
from arena.game.native import Dice, Numbers
from arena.game.state import State
from arena.game.view import View, state_of
from arena.search import policies
from arena.search.evidence import Evidence
from arena.search.game import Game, PositionError, card_from
from arena.search.matching import Matching, NoMatching

_FIRST_WALKS: Final = 30  # enough to forget the first solution, which is far from typical
_WALKS: Final = 3
_BATCH: Final = 1024  # samples between two checks for Ctrl-C


def sample(view: View, *, rng: Random | None = None) -> Game:
    """Return a game in which the cards hidden from `view` are guessed at random to fit it.

    Randomness is from `rng` or `view.rng`. To get many games, `samples` is much faster.
    """
    return next(samples(view, 1, rng=rng))


def samples(view: View, count: int, *, rng: Random | None = None) -> Iterator[Game]:
    """Return `count` games in which the cards hidden from `view` are guessed at random to fit it.

    Randomness is from `rng` or `view.rng`.
    """
    _check_view(view)
    _check_number("count", count, 0)
    return Sampler(view).games(count, rng or view.rng)


def playouts(
    view: View,
    count: int,
    *,
    moves: Iterable[str | Move] | None = None,
    policy: str = "random",
    tricks: int | None = None,
    rng: Random | None = None,
) -> dict[str | Move, float]:
    """Return the viewer's mean points after each move, over the same `count` sampled games.

    `policy` plays every seat to the end, or until `tricks` more have been collected. A game that
    is stopped counts as a tie, as at the trick limit.
    """
    _check_view(view)
    _check_number("count", count, 1)
    if tricks is not None:
        _check_number("tricks", tricks, 0)
    if isinstance(moves, str | Move):
        raise PositionError(f"moves must be a list, as in [{moves!r}].")
    if moves is None:
        moves = [*view.legal, DRAW] if view.can_draw else view.legal
    trials = {move: _Trial(view, move) for move in moves}
    sampler, number = Sampler(view), policies.policy_named(policy)
    warn_if_plain("playouts")
    dice = Dice((rng or view.rng).getrandbits(64))
    last = view.rules.trick_limit
    if tricks is not None:
        last = min(last, sampler.known.tricks + tricks)
    sampler.matching.stir(dice, _FIRST_WALKS)
    for done in range(0, count, _BATCH):
        sampler.try_out([*trials.values()], min(_BATCH, count - done), number, dice, last)
        native.check_signals()
    return {move: trial.points / count for move, trial in trials.items()}


class _Trial:
    """One candidate move, and the total points that it has earned in simulated games so far."""

    __slots__ = ("announce", "card", "points")

    def __init__(self, view: View, move: str | Move) -> None:
        self.points = 0.0
        self.announce = move.announce if isinstance(move, Move) else True
        chosen = DRAW if move == DRAW else card_from(move.card if isinstance(move, Move) else move)
        allowed = [*view.legal, DRAW] if view.can_draw else view.legal
        if chosen not in allowed:
            raise PositionError(f"Cannot play {move!r}. Choose from {' '.join(allowed)}.")
        self.card = ORDER.get(chosen, NONE)


class Sampler:
    __slots__ = ("_cards", "_evidence", "_first_hidden", "_owners", "known", "matching")

    def __init__(self, view: View) -> None:
        try:
            self.known = state_of(view)
            self._evidence = evidence = Evidence(view)
            if len(evidence.owners) != len(evidence.cards) or not {*view.legal} <= {*view.hand}:
                raise NoMatching
            self.matching = Matching(evidence.options, evidence.long_shots, evidence.rivals)
        except (NoMatching, LookupError, ValueError):
            raise PositionError(
                "No deal agrees with this view and its history. "
                "Pass the view without changing it, or build a view with make_view."
            ) from None
        self._owners, self._cards = Numbers(evidence.owners), Numbers(evidence.cards)
        self._first_hidden = evidence.first_hidden
        self.matching.loosen(range(self._first_hidden, len(evidence.cards)), evidence.regions)

    def games(self, count: int, rng: Random) -> Iterator[Game]:
        early_discards = self._evidence.view._memory.early_discards
        dice = Dice(0, rng.random)
        self.matching.stir(dice, _FIRST_WALKS)
        for _ in range(count):
            state = self.known.copy()
            self._guess(state, dice)
            key = rng.randbytes(12)
            state.stack(shuffled(sorted(state.undrawn), key))
            state.reshuffle = reshuffle_by(key)
            pieces = Numbers()
            pieces.assign(self.matching.pieces)
            yield Game(state, rng, partial(self._evidence.log, pieces), early_discards)

    def try_out(
        self, trials: list[_Trial], count: int, policy: int, dice: Dice, last_trick: int
    ) -> None:
        seat, guess, game, luck = self.known.turn, self.known.copy(), self.known.copy(), Dice(0)
        game.dice = luck
        for _ in range(count):
            guess.match(self.known)
            self._guess(guess, dice)
            guess.shuffle(dice)
            seed = dice.bits()
            for trial in trials:
                game.match(guess)
                game.events.clear()
                luck.state = seed  # so that a move's figure does not depend on the other moves
                if trial.card == NONE:
                    game.draw_by_choice()
                else:
                    game.advance(trial.card, trial.announce)
                policies.play_out(game, policy, luck, last_trick)
                trial.points += game.share(seat)

    def _guess(self, state: State, dice: Dice) -> None:
        """Deal the hidden cards at random into `state`, which must be a copy of `self.known`.

        The caller still has to shuffle the stock.
        """
        self.matching.stir(dice, _WALKS)
        pieces, owners, cards = self.matching.pieces.items, self._owners.items, self._cards.items
        state.stock_size = 0
        for place in range(self._owners.size):
            piece = pieces[place]
            if owners[place] == state.players:
                state.put_on_stock(cards[piece])
            elif piece >= self._first_hidden:
                state.cards[owners[place]] += ONE << cards[piece]


def _check_view(view: View) -> None:
    if not isinstance(view, View):
        raise PositionError(
            f"Sampling needs a view, not a {type(view).__name__}. For a game, pass game.view()."
        )
    if not view.legal:
        raise PositionError(
            "This view has no move to make. Use the view of the seat whose turn it is."
        )


def _check_number(name: str, number: object, least: int) -> None:
    if not isinstance(number, int) or number < least:
        raise PositionError(f"{name} must be a whole number, {least} or more, not {number!r}.")
