# cython: infer_types=True
"""Plays like the simple sample bots inside the engine, where a move needs no Python call."""

from typing import Final

from arena.errors import ArenaError
from arena.game import native
from arena.game.cardsets import CLUBS, JOKER_NUMBER, NONE, ONE, ONE_JOKER, PLAIN
from arena.game.engine import Engine
from arena.game.native import Dice

RANDOM: Final = 0
COUNTER: Final = 1
HIGHEST: Final = 2
LOWEST: Final = 3
NAMED: Final = {
    "random": RANDOM,
    "chance": RANDOM,
    "counter": COUNTER,
    "highest": HIGHEST,
    "lowest": LOWEST,
}


def policy_named(name: object) -> int:
    if not isinstance(name, str) or name not in NAMED:
        raise ArenaError(f"No policy is named {name!r}. Use one of: {', '.join(NAMED)}.")
    return NAMED[name]


def play_out(game: Engine, policy: int, dice: Dice, last_trick: int) -> None:
    while game.end is None and game.tricks < last_trick:
        game.advance(choose(game, policy, dice), True)


def choose(game: Engine, policy: int, dice: Dice) -> int:
    """Return the number of the card that the built-in strategy `policy` plays now in `game`.

    `dice` supplies random numbers. No strategy draws when it could play.
    """
    cards = game.choices
    if policy == RANDOM:
        for _ in range(dice.below(native.count(cards))):
            cards &= cards - 1
        return native.lowest(cards)
    if policy == COUNTER:
        lacking = 0
        for seat in range(game.players):
            if seat != game.turn and game.voids[seat] != NONE:
                lacking += 1 << 4 * game.voids[seat]
        return as_counter(game, lacking)
    return native.highest(cards) if policy == HIGHEST else native.lowest(cards)


def as_counter(game: Engine, lacking: int) -> int:
    """Return the number of the card that bots/counter.py would play. That file explains why.

    `lacking` has four bits for each suit, which count the other seats that lack that suit.
    """
    cards = game.choices & PLAIN
    if not cards or (game.choices & ONE_JOKER and game.counts[game.turn] == 2):
        return JOKER_NUMBER
    if game.led == NONE:
        return _most_promising_lead(game, cards, lacking)
    winners = cards >> (game.best + 1) << (game.best + 1)
    if not winners:
        return native.lowest(cards)
    last_to_play = game.played == game.seats_taken - 1
    return native.lowest(winners) if last_to_play else native.highest(winners)


def _most_promising_lead(game: Engine, cards: int, lacking: int) -> int:
    unseen = PLAIN & ~(game.cards[game.turn] | game.discarded)
    lead = most = 0
    first = True
    for suit in range(4):
        held, out = cards & CLUBS << suit, unseen & CLUBS << suit
        if not held:
            continue
        # Of the cards with the fewest unseen above them, the lowest.
        higher = out >> native.highest(held)
        beneath = out & ((ONE << native.highest(held)) - 1)
        floor = native.highest(beneath) if beneath else 0
        card = native.lowest(held >> floor << floor)
        promise = -2 * native.count(out) - native.count(higher)
        promise += 20 * (lacking >> 4 * suit & 15)
        if first or promise > most or (promise == most and card < lead):
            lead, most, first = card, promise, False
    return lead
