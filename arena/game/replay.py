"""Plays a logged game again on the real engine."""

from collections.abc import Iterator, Sequence

from arena.game.cards import CARDS, DRAW, JOKER_TEXT, TEXTS, Move
from arena.game.cardsets import numbers_of
from arena.game.events import FAULT_KINDS, tokens
from arena.game.rules import Rules
from arena.game.state import IllegalMove, State


class BrokenLog(ValueError):
    """A game's log of events describes something that the game's rules do not allow."""


def replay(
    rules: Rules, hands: Sequence[Sequence[str]], upcard: str | None, log: Sequence[int]
) -> Iterator[State]:
    """Replay a logged game, and yield its state before each decision and at the end of `log`.

    `hands` and `upcard` are the cards as dealt. The same `State` object is yielded each time, so
    `copy` it to keep a position. No seed is needed, because the log names every card drawn. Cards
    that were never drawn lie in an arbitrary order.
    """
    logged = tokens(log)
    draws = _draws_per_stock(logged)
    deck = [*TEXTS[:52], *[JOKER_TEXT] * rules.jokers]
    dealt = [card for hand in hands for card in hand] + ([upcard] if upcard else [])

    def stack(cards: list[str], earlier_stocks: int) -> list[str]:
        drawn = draws[earlier_stocks] if earlier_stocks < len(draws) else []
        return _without(cards, drawn) + drawn[::-1]

    def reshuffle(discards: list[int], earlier: int) -> list[int]:
        return numbers_of(stack([TEXTS[number] for number in discards], earlier + 1))

    state = State.of_cards(rules, hands, stack(_without(deck, dealt), 0), upcard, reshuffle)
    while state.log_size < len(logged):
        yield state
        _act(state, logged[state.log_size])
    if state.log != list(log):
        raise BrokenLog("the engine gives other events than the log")
    yield state


def choices(
    rules: Rules, hands: Sequence[Sequence[str]], upcard: str | None, log: Sequence[int]
) -> Iterator[tuple[State, str | Move | None]]:
    """Replay a logged game, and yield the state before each decision with the move that was made.

    `hands` and `upcard` are the cards as dealt. The move is None if the player had a fault.
    """
    logged = tokens(log)
    for state in replay(rules, hands, upcard, log):
        if state.log_size < len(logged):
            token = logged[state.log_size]
            if token[0] in "pc" and token[2:] in CARDS:
                card, missed = CARDS[token[2:]], token[0] == "p" and state.sizes[state.turn] == 2
                yield state, Move(card, announce=False) if missed else card
            else:
                yield state, None if token[0] == "f" else DRAW


def _act(state: State, token: str) -> None:
    letter, rest = token[0], token[2:]
    try:
        if letter in "pc":
            state.play(rest, announce=letter == "c")
        elif letter in "dr":
            state.draw()
        elif letter == "f":
            state.fault(next(kind for kind in FAULT_KINDS if kind == rest))
        else:
            raise IllegalMove("no seat can choose that")
    except IllegalMove as error:
        raise BrokenLog(f"{token}: {error}") from None


def _draws_per_stock(logged: list[str]) -> list[list[str]]:
    draws: list[list[str]] = [[]]
    for token in logged:
        if token[0] == "r":
            draws.append([])
        elif token[0] == "d":
            draws[-1].append(token[2:])
    return draws


def _without(cards: list[str], taken: list[str]) -> list[str]:
    rest = cards.copy()
    for card in taken:
        if card not in rest:
            raise BrokenLog(f"{card} comes from nowhere")
        rest.remove(card)
    return rest
