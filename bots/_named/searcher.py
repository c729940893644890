"""Guesses the hidden cards many times over, and tries each move for a few tricks on every guess.

This is determinised Monte Carlo search. A rule of thumb plays all seats in the trials, and an
estimate of who is ahead scores the trials that do not reach the end.
"""

from functools import partial
from math import exp, inf

from arena import DRAW, JOKER, Card
from arena.search import samples, voids

PLAYOUTS = 120  # per decision: a count and not a clock, so that every game can be repeated
CLEAR_GAIN = 0.02  # a move must beat the rule of thumb by this much, since less is mostly noise
RESERVE = 0.4  # seconds of its time bank below which it stops searching, so that it never runs out

# A set of cards is the bits of one number, which is far quicker to intersect and count.
BIT = {card: 1 << place for place, card in enumerate(Card)}
SUIT = {suit: sum(BIT[card] for card in Card if card.suit == suit) for suit in "CDHS"}
ABOVE = {card: SUIT.get(card.suit, 0) & -2 * BIT[card] for card in Card}


def play(view):
    policy = partial(rule_of_thumb, voids(view))
    usual = policy(view)
    moves = worth_trying(view, usual)
    short_of_time = view.time_left is not None and view.time_left < RESERVE
    if len(moves) == 1 or short_of_time:
        return usual

    guesses = PLAYOUTS // len(moves)
    horizon = max(3, 10 // view.players)
    scores = dict.fromkeys(moves, 0.0)
    scores[usual] = CLEAR_GAIN * guesses
    for guess in samples(view, guesses):
        for move in moves:  # all moves meet the same cards, so that luck cancels
            game = guess.copy()
            game.play(move)
            game.play_out(policy, tricks=horizon - (game.tricks - guess.tricks))
            scores[move] += prospects(game, view.seat)
    return max(moves, key=scores.get)


def worth_trying(view, usual):
    """The lowest and highest card of each suit: those in between mostly waste playouts."""
    highest = {card.suit: card for card in view.legal}
    lowest = {card.suit: card for card in reversed(view.legal)}
    moves = {usual, *lowest.values(), *highest.values()}
    return sorted(moves) + [DRAW] * view.can_draw


def rule_of_thumb(lacking, game):
    """Plays much as `counter` does, from what the seat on turn can see of a game or a view."""
    cards = game.legal
    if cards[-1] is JOKER:
        if len(cards) == 1 or len(game.hand) == 2:
            return JOKER
        cards = cards[:-1]
    if len(cards) == 1:
        return cards[0]

    if game.suit is not None:
        trick = game.trick
        to_beat = max([card.rank for _, card in trick], default=0)
        winners = [card for card in cards if card.rank > to_beat]
        if not winners:
            return cards[0]
        return winners[0] if len(trick) == game.players - 1 else winners[-1]

    unseen = ~sum(map(BIT.get, game.hand + game.discards))
    mine, most = lacking[game.seat], -inf
    for suit, highest in {card.suit: card for card in cards}.items():
        others_lacking = lacking.count(suit) - (mine == suit)
        out, above = SUIT[suit] & unseen, ABOVE[highest] & unseen
        promise = 10 * others_lacking - out.bit_count() - above.bit_count() / 2
        if promise > most:
            most, best, threats = promise, suit, above
    # A lower card is as safe when nothing in between is out, and the rivals may draw it later.
    return next(card for card in cards if card.suit == best and ABOVE[card] & unseen == threats)


def prospects(game, seat):
    """The seat's points, or an estimate of them while the game goes on."""
    if game.end:
        return game.points[seat]
    hands = game.hands
    suits = [{card.suit for card in hand} for hand in hands if hand]
    held_by_all = set.intersection(*suits)

    def strength(owner):
        """A few high cards are good, and so are the lead, a joker and suits that others lack."""
        hand = hands[owner]
        if not hand:
            return 0.0
        total = 1.5 + 1.4 * (owner == game.seat) + 4 * (hand[-1] is JOKER)
        for card in hand:
            total += (card.rank - 8) / 3 + 0.5 * (card.suit not in held_by_all)
        return exp(total / len(hand))

    strengths = [strength(owner) for owner in range(game.players)]
    return strengths[seat] / sum(strengths)
