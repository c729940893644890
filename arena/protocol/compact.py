"""Encodes a game position as a `messages.CompactDecision`, and decodes that into a `View`.

Both happen for every decision of a run, so compact.pyx has a faster version in Cython.
"""

from collections.abc import Iterator, Sequence

from msgspec import Raw

from arena.game import native
from arena.game.cards import SUITS, TEXTS
from arena.game.cardsets import cards_in, trick_of
from arena.game.state import State
from arena.game.view import Memory, View
from arena.protocol.messages import Start, decode_decision, encode

_SUITS = (*SUITS, None)  # so that `NONE`, which is -1, gives None
_CARDS = (*TEXTS, None)


def add_decision(lines: bytearray, state: State, game: int, seed: int, first_event: int) -> None:
    """Append a line of JSON to `lines` that describes what the current player can see.

    The line includes the game's id `game`, the player's random `seed`, and the game's events from
    number `first_event` on.
    """
    seat = state.turn
    lines += encode(
        (
            game,
            seat,
            state.cards[seat],
            state.choices,
            state.can_draw,
            _SUITS[state.led],
            state.plays[: state.played],
            _CARDS[state.turned],
            state.counts[: state.players],
            state.stock_size,
            seed,
            native.tokens_for(state.events, first_event, seat),
        )
    )
    lines += b"\n"


def views(start: Start, memories: dict[int, Memory], decisions: Sequence[Raw]) -> Iterator[View]:
    """Yield a bot's `View` for each of the encoded `decisions` that the referee sent.

    `start` has the game's settings. Each decision's new events are added to `memories`, which holds
    the history of each game by id. The views are made one at a time, so that each can reuse the
    memory of the view before.
    """
    players, rules, move_time = start.players, start.rules, start.move_time
    for decision in map(decode_decision, decisions):
        game, held, choices, laid = decision.game, decision.hand, decision.legal, decision.trick
        memory = memories.get(game)
        if memory is None:
            memory = memories[game] = Memory(decision.seed)
        tokens = memory.tokens = f"{memory.tokens}{decision.events} "
        legal = cards_in(choices)
        yield View(
            decision.seat,
            players,
            legal if held == choices else cards_in(held),
            legal,
            decision.can_draw,
            decision.suit,
            trick_of(laid) if laid else (),
            decision.upcard,
            decision.hand_sizes,
            decision.stock_size,
            rules,
            move_time,
            memory,
            len(tokens),
            game,
            decision.time_left,
            start.increment,
        )
