"""Positions written by hand, for tests."""

from collections.abc import Iterable, Sequence
from random import Random

from arena.game.cards import ORDER, Card
from arena.game.deal import reshuffle_by
from arena.game.events import CALLED, DREW, PLAYED, TURNED_UP, history_of
from arena.game.rules import RULE_SETS, Rules
from arena.game.state import State
from arena.game.view import Memory, View
from arena.search.game import Game, PositionError, card_from, cards_besides

Cards = str | Iterable[str]
"""Text such as "2C 9H JK", or the cards one by one."""


def new_game(
    hands: Sequence[Cards] | None = None,
    *,
    stock: Cards = (),
    upcard: str | None = None,
    players: int | None = None,
    rules: Rules | str = "classic",
    seed: int | str = 0,
) -> Game:
    """Return a new game at its first choice, with any cards that you name in place.

    `hands` has each seat's cards, `stock` has the top cards of the stock, and `upcard` is the card
    that is turned up. All other cards are shuffled, with `seed` as the random seed.
    """
    rules = _rules(rules)
    if isinstance(hands, str):
        raise PositionError('hands needs one entry for each seat, as in ["2C 9H", "4D AS"].')
    dealt: list[list[Card]] = [sorted(_cards(hand)) for hand in hands or ()]
    players = _table_size(rules, players, None if hands is None else len(dealt))
    if not all(dealt):
        raise PositionError("A hand is empty. Give every seat at least one card.")
    top, turned = _cards(stock), _upcard(rules, upcard)
    rest = cards_besides(rules, [card for pile in (*dealt, top, turned) for card in pile])
    rng = Random(seed)
    rng.shuffle(rest)
    if len(rest) < (0 if dealt else players * rules.hand_size) + (rules.upcard and not turned):
        raise PositionError(
            "Too few cards are left to deal. List fewer cards in `stock` or `hands`."
        )
    while len(dealt) < players:
        dealt.append(sorted(rest.pop() for _ in range(rules.hand_size)))
    if rules.upcard and not turned:
        turned.append(rest.pop())
    reshuffle = reshuffle_by(rng.randbytes(12))
    state = State.of_cards(rules, dealt, rest + top[::-1], next(iter(turned), None), reshuffle)
    return Game(state, rng)


def make_view(
    hand: Cards,
    *,
    trick: Cards = (),
    drawn: Cards = (),
    discards: Cards = (),
    upcard: str | None = None,
    hand_sizes: Sequence[int] | None = None,
    seat: int | None = None,
    players: int | None = None,
    rules: Rules | str = "classic",
    seed: int | str = 0,
) -> View:
    """Return the view of a seat that holds `hand`, after earlier seats have played `trick`.

    `drawn` names the cards of `hand` that came in this turn, in order. The history holds only
    this trick. For a longer history, play the moves in a `new_game`.
    """
    rules = _rules(rules)
    held, played, new = sorted(_cards(hand)), _cards(trick), _cards(drawn)
    pile, turned = _cards(discards), _upcard(rules, upcard)
    if not held:
        raise PositionError("hand is empty. Give it at least one card.")
    if players is None and hand_sizes is None:
        players = max(2, len(played) + 1, seat + 1 if isinstance(seat, int) else 0)
    players = _table_size(rules, players, None if hand_sizes is None else len(hand_sizes))
    seat = len(played) % players if seat is None else seat
    if not isinstance(seat, int) or not 0 <= seat < players:
        raise PositionError(f"seat must be from 0 to {players - 1}, not {seat!r}.")
    if hand_sizes is None:
        hand_sizes = [len(held) if other == seat else rules.hand_size for other in range(players)]
    unseen = cards_besides(rules, [*held, *played, *pile, *turned])

    _check_sizes(hand_sizes, seat, len(held), len(unseen))
    suit = next((card.suit for card in turned + played if card.suit), None)
    log = [TURNED_UP | ORDER[card] for card in turned]
    log += _plays(played, suit, hand_sizes, seat)
    _check_draws(rules, suit, held, new)
    log += [DREW | seat << 6 | ORDER[card] for card in new]
    memory = Memory(0)
    memory.early_discards = tuple(pile)
    position = memory.first_position()
    for code in log:
        position.follow(code)

    # Which unseen card goes where does not matter, since the view shows none of them.
    hands = [
        held if other == seat else [unseen.pop() for _ in range(size)]
        for other, size in enumerate(hand_sizes)
    ]
    state = State(rules, players, reshuffle_by(b""))
    state.resume(position, hands, seat)
    state.stock, state.log = unseen, log
    _find_legal_cards(state)
    return Game(state, Random(seed), early_discards=tuple(pile)).view()


def _rules(rules: Rules | str) -> Rules:
    if isinstance(rules, Rules):
        return rules
    if not isinstance(rules, str) or rules.lower() not in RULE_SETS:
        raise PositionError(f'rules must be "classic", "family" or a Rules, not {rules!r}.')
    return RULE_SETS[rules.lower()]


def _cards(cards: Cards) -> list[Card]:
    if isinstance(cards, str):
        cards = cards.replace(",", " ").split()
    elif not isinstance(cards, Iterable):
        raise PositionError(f'Write cards as text, as in "2C 9H JK", not {cards!r}.')
    return [card_from(card) for card in cards]


def _upcard(rules: Rules, upcard: str | None) -> list[Card]:
    if upcard is not None and not rules.upcard:
        raise PositionError(f'The {rules.name} rules have no upcard. Try rules="family".')
    return [] if upcard is None else [card_from(upcard)]


def _table_size(rules: Rules, players: int | None, listed: int | None) -> int:
    if players is None:
        players = 2 if listed is None else listed
    if not isinstance(players, int):
        raise PositionError(f"players must be a whole number, not {players!r}.")
    if listed not in (None, players):
        raise PositionError(
            f"players is {players}, but {listed} hands are given. Leave out the `players` argument."
        )
    rules.check_table(players)
    return players


def _check_sizes(sizes: Sequence[int], seat: int, held: int, unseen: int) -> None:
    if not all(isinstance(size, int) and size >= 0 for size in sizes):
        raise PositionError(f"hand_sizes must be whole numbers, 0 or more, not {sizes!r}.")
    if sizes[seat] != held:
        raise PositionError(
            f"hand_sizes gives seat {seat} {sizes[seat]} cards, but hand has {held}. "
            "Change `hand_sizes`, `hand` or `seat` so that they agree."
        )
    others = sum(sizes) - held
    if not others:
        raise PositionError("No other seat has cards, so the game is over. Increase `hand_sizes`.")
    if others > unseen:
        raise PositionError(
            f"The other seats hold {others} cards, but only {unseen} are unseen. "
            "Lower `hand_sizes`, or list fewer `discards`."
        )


def _plays(played: list[Card], suit: str | None, sizes: Sequence[int], turn: int) -> list[int]:
    """Return the event codes for the cards `played` to the current trick before seat `turn`.

    `suit` is the suit to follow, and `sizes` has each seat's number of cards.
    """
    others = [seat for seat in (*range(turn + 1, len(sizes)), *range(turn)) if sizes[seat]]
    if len(played) > len(others):
        raise PositionError(
            f"trick has {len(played)} cards, but only {len(others)} can come before yours. "
            "Shorten the trick, or increase `players`."
        )
    for card in played:
        if card.suit not in (suit, None):
            raise PositionError(
                f"{card} does not follow the suit of the trick, {suit}. Use another card."
            )
    return [
        (CALLED if sizes[seat] == 1 else PLAYED) | seat << 6 | ORDER[card]
        for seat, card in zip(others[len(others) - len(played) :], played, strict=True)
    ]


def _check_draws(rules: Rules, suit: str | None, held: list[Card], drawn: list[Card]) -> None:
    if not drawn:
        return
    before = held.copy()
    for card in drawn:
        if card not in before:
            raise PositionError(f"{card} is in `drawn` but not in `hand`. Put it in both.")
        before.remove(card)
    if not before:
        raise PositionError("The seat held nothing before it drew. Add a card to hand.")
    if suit is None or any(card.suit == suit for card in before):
        raise PositionError(
            "Only a seat that cannot follow suit draws. Leave out the `drawn` argument."
        )
    passed_over = [card for card in drawn[:-1] if card.suit == suit]
    if len(passed_over) > rules.keep_drawing:
        raise PositionError(
            f"Drawing stops at {passed_over[-1]}. Make it the last card in `drawn`."
        )


def _find_legal_cards(state: State) -> None:
    """Set which cards the current player may play in `state`, a position built for a test.

    If the rules force one card, it becomes the only legal card.
    """
    hand = state.hands[state.turn]
    if state.suit and all(card.suit not in (state.suit, None) for card in hand):
        raise PositionError(
            f"hand has no card of suit {state.suit} and no joker, so the referee would draw "
            "cards before it asks the bot. Add such a card to `hand`, and also to `drawn` if it "
            "was just drawn."
        )
    trial = state.copy()
    trial.settle()
    forced = history_of(trial.log[state.log_size :])
    if forced and forced[0].card:
        state.offer([forced[0].card], False)
    else:
        state.offer(trial.legal, trial.can_draw)
