"""What happens in a game, in its three forms.

A *code* is a 16-bit number: the engine logs codes, and the database stores them.
A *token* is a code's short text, such as `p0QS`: bots are sent tokens.
An `Event` is what people and Python bots read.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Final, Literal, get_args

from msgspec import Struct, structs

from arena.game.cards import CARDS, TEXTS, Card
from arena.game.rules import MAX_PLAYERS

FaultKind = Literal["crash", "timeout", "memory", "illegal", "protocol"]
FAULT_KINDS: Final[tuple[FaultKind, ...]] = get_args(FaultKind)


class Event(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """One step of a game. A key that does not apply, or that is hidden, is None."""

    type: Literal["play", "draw", "penalty", "reshuffle", "trick", "fault"]
    seat: int | None = None
    card: Card | None = None
    announce: bool | None = None
    kind: FaultKind | None = None
    cards: tuple[Card, ...] | None = None
    detail: str | None = None


# A code is letter << 9 | seat << 6 | card or fault kind. Stored games fix this order for good.
_LETTERS: Final = "pcdnrtfxu"
_SEATS: Final = range(MAX_PLAYERS)
_TOKENS: Final = [""] * (len(_LETTERS) << 9)


def _code(letter: str, seat: int | None = None, index: int = 0, text: str = "") -> int:
    code = _LETTERS.index(letter) << 9 | (seat or 0) << 6 | index
    _TOKENS[code] = f"{letter}{'' if seat is None else seat}{text}"
    return code


def _codes(letter: str, seat: int | None, texts: Iterable[str]) -> list[int]:
    return [_code(letter, seat, index, text) for index, text in enumerate(texts)]


# By seat, and then by the number of the card or of the fault kind.
PLAYED: Final = [_codes("p", seat, TEXTS) for seat in _SEATS]
CALLED: Final = [_codes("c", seat, TEXTS) for seat in _SEATS]
DREW: Final = [_codes("d", seat, TEXTS) for seat in _SEATS]
PENALISED: Final = [_code("n", seat) for seat in _SEATS]
RESHUFFLED: Final = _code("r")
TOOK_TRICK: Final = [_code("t", seat) for seat in _SEATS]
FAULTED: Final = [_codes("f", seat, FAULT_KINDS) for seat in _SEATS]
LEFT_BEHIND: Final = [_codes("x", seat, TEXTS) for seat in _SEATS]
TURNED_UP: Final = _codes("u", None, TEXTS)


def _tokens_for(viewer: int) -> list[str]:
    tokens = _TOKENS.copy()
    for seat in _SEATS:
        if seat != viewer:
            for code in DREW[seat]:
                tokens[code] = f"d{seat}"
    return tokens


SEEN_BY: Final = [_tokens_for(seat) for seat in _SEATS]
"""Per seat, the token that it may be shown for each code."""


def tokens(log: Iterable[int], seat: int | None = None) -> list[str]:
    """The log as `seat` saw it, or with every card showing."""
    table = _TOKENS if seat is None else SEEN_BY[seat]
    return [table[code] for code in log]


def extended(history: tuple[Event, ...], heard: Sequence[str]) -> tuple[Event, ...]:
    """The history with the events that some further tokens stand for."""
    found = [*map(_event, heard)]
    if all(found):
        return history + tuple(found)  # type: ignore[arg-type]
    events = list(history)
    for token, event in zip(heard, found, strict=True):
        if event is not None:
            events.append(event)
        elif token[0] == "x":
            fault = events[-1]
            events[-1] = structs.replace(fault, cards=(*(fault.cards or ()), CARDS[token[2:]]))
    return tuple(events)


def history_of(log: Iterable[int], seat: int | None = None) -> list[Event]:
    return list(extended((), tokens(log, seat)))


@cache
def _event(token: str) -> Event | None:
    """None for the upcard and for a faulted seat's cards, which are not events of their own."""
    letter = token[0]
    if letter in "ux":
        return None
    if letter == "r":
        return Event("reshuffle")
    seat, rest = int(token[1]), token[2:]
    if letter in "pc":
        return Event("play", seat, CARDS[rest], announce=letter == "c")
    if letter == "d":
        return Event("draw", seat, CARDS.get(rest))
    if letter == "f":
        return Event("fault", seat, kind=next(k for k in FAULT_KINDS if k == rest), cards=())
    return Event("penalty" if letter == "n" else "trick", seat)
