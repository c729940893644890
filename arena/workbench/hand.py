"""One game between a person in a browser and bots. The person's side learns no hidden card."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Final, Protocol

import msgspec

from arena.errors import ArenaError
from arena.game.cards import DRAW, JOKER_TEXT, ORDER, Move
from arena.game.cut import cut_for_deal
from arena.game.deal import Deal, shuffled
from arena.game.events import history_of
from arena.game.rules import Rules
from arena.game.state import State
from arena.game.view import View, view_of
from arena.protocol.messages import Answer
from arena.records.bots import Entrant
from arena.records.narration import SUIT_NAMES, card_text, ending_text
from arena.referee.pool.pool import Pool
from arena.referee.rulings import carry_out
from arena.referee.watched import WatchedReferee
from arena.roster.samples import load_sample

_YOU: Final = "You"


class NotAllowed(ArenaError):
    """The person chose a move that the rules do not allow. The message says why."""


class Opponents(Protocol):
    """The bots that a human plays against. Holds their game, and makes every bot's moves."""

    def move(self, answer: Answer | None) -> State:
        """Make the human's move `answer`, if any, and then the bots' moves.

        Return the game's state at the human's next turn, or at the end of the game.
        """

    def close(self) -> None: ...


class SampleOpponents:
    """Copies of one sample bot that play against a human.

    A sample is the arena's own code, so it runs in this process, without a sandbox.
    """

    def __init__(self, name: str, deal: Deal, own_seat: int) -> None:
        self._state, self._own_seat, self._seeds = deal.start(), own_seat, deal.seeds
        self._bots: list[Callable[[View], Any]] = [_sample(name)() for _ in deal.seeds]

    def move(self, answer: Answer | None) -> State:
        state = self._state
        if answer:
            carry_out(state, answer)
        while state.end is None and state.turn != self._own_seat:
            seed = self._seeds[state.turn] + state.log_size
            move = self._bots[state.turn](view_of(state, state.turn, seed=seed))
            carry_out(state, Answer(str(move.card if isinstance(move, Move) else move)))
        return state

    def close(self) -> None:
        """Do nothing, because sample bots run in this process and so need no stopping."""


class SandboxedOpponents:
    """The bots that a human plays against, run in the sandboxed processes of a `Pool`."""

    def __init__(self, pool: Pool, bots: Sequence[Entrant | None], deal: Deal) -> None:
        """Start a game of `deal` against `bots`, which run in the processes of `pool`.

        `bots` has a bot for each seat, and None for the human player's seat.
        """
        self._referee = referee = WatchedReferee(pool)
        self._own = referee.games.queue()
        self._rivals = [bot and referee.seat(bot) for bot in bots]
        queues = [rival.queue if rival else self._own for rival in self._rivals]
        self._game = referee.games.begin_game(deal.key, queues)

    def move(self, answer: Answer | None) -> State:
        if answer:
            self._own.apply([answer])
        while (state := self._referee.games.position(self._game)).end is None and (
            rival := self._rivals[state.turn]
        ):
            self._referee.turns(rival)
        return state

    def close(self) -> None:
        self._referee.__exit__()


class Hand:
    """One game in progress between a person and bots.

    `seat_opponents` creates the bots. It gets the deal, and the player in each seat, where player 0
    is the person.
    """

    def __init__(
        self,
        rules: Rules,
        names: Sequence[str],
        seat_opponents: Callable[[Deal, Sequence[int]], Opponents],
        key: bytes | None = None,
    ) -> None:
        key, players = key or secrets.token_bytes(32), len(names) + 1
        cut = cut_for_deal(players, lambda deck, number: shuffled(deck, b"cut %d " % number + key))
        self._deal, self._seat = Deal(rules, players, key), cut.seating.index(0)
        self._names = [(_YOU, *names)[player] for player in cut.seating]
        self._opponents = seat_opponents(self._deal, cut.seating)
        self._state = self._opponents.move(None)

    def play(self, move: str, *, called: bool) -> None:
        """Make the person's `move`, and then the bots' moves. Raise `NotAllowed` if it is illegal.

        `called` says whether the person called "Page One" with the move.
        """
        if problem := self._why_not(move):
            raise NotAllowed(problem)
        self._state = self._opponents.move(Answer(move, called))

    def close(self) -> None:
        self._opponents.close()

    def seen(self) -> dict[str, Any]:
        """Return everything that the person may know about the game, as data for the web page."""
        state, deal, seat = self._state, self._deal, self._seat
        view, rules = view_of(state, seat), deal.rules
        winners = (
            [other for other, points in enumerate(state.points) if points] if state.end else []
        )
        return {
            "names": self._names,
            "you": seat,
            "hands": [
                hand if s == seat else [None] * len(hand) for s, hand in enumerate(deal.hands)
            ],
            "upcard": deal.upcard,
            "stock": rules.deck_size - state.players * rules.hand_size - bool(deal.upcard),
            "penalty": rules.penalty,
            "keepDrawing": rules.keep_drawing,
            "events": msgspec.to_builtins(history_of(state.log, seat)),
            "legal": view.legal if state.end is None else [],
            "canDraw": state.end is None and view.can_draw,
            "prompt": _prompt(view) if state.end is None else "",
            "winners": winners,
            "ending": state.end and ending_text(state.end, [self._names[s] for s in winners], _YOU),
        }

    def _why_not(self, move: str) -> str:
        """Return why the human player may not make `move` (a card or a draw), or "" if they may."""
        if self._state.end is not None:
            return "The game is over."
        view = view_of(self._state, self._seat)
        suit = SUIT_NAMES.get(view.suit or "")
        if move in view.legal or (move == DRAW and view.can_draw):
            return ""
        if move == DRAW:
            return "You may draw only when you cannot follow suit. Play a card."
        if move not in ORDER or move not in view.hand:
            return "You do not hold that card."
        choices = " or ".join(
            [*("a joker" if card == JOKER_TEXT else card_text(card) for card in view.legal)]
        )
        return (
            f"You cannot play {card_text(move)}, because you must follow {suit}. "
            f"Play {choices}{', or draw' * view.can_draw}."
        )


def _prompt(view: View) -> str:
    suit = SUIT_NAMES.get(view.suit or "")
    if suit is None:
        return "Your turn. Play any card."
    if any(card.suit == view.suit for card in view.legal):
        return f"Your turn. Follow {suit}{', or draw another card' * view.can_draw}."
    return f"Your turn. You have no {suit}, so play the joker{' or draw' * view.can_draw}."


_sample: Final = cache(load_sample)
