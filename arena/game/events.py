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
    """One thing that happened in a game, as listed in `view.history`.

    `type` says what happened, and `seat` says to whom. A "play" has `card`, and `announce` if "Page
    One" was called. A "draw" has `card` only if you drew it. A "penalty" is for a missed call, and
    a "trick" names the seat that took it. A "fault" has its `kind`, and the `cards` that the seat
    left behind. A field that does not apply, or is hidden from you, is None.
    """

    type: Literal["play", "draw", "penalty", "reshuffle", "trick", "fault"]
    seat: int | None = None
    card: Card | None = None
    announce: bool | None = None
    kind: FaultKind | None = None
    cards: tuple[Card, ...] | None = None
    detail: str | None = None


# A code is letter << 9 | seat << 6 | card or fault kind. Stored games fix this order for good.
_LETTERS: Final = "pcdnrtfxu"
PLAYED, CALLED, DREW, PENALISED, RESHUFFLED, TOOK_TRICK, FAULTED, LEFT_BEHIND, TURNED_UP = (
    number << 9 for number in range(len(_LETTERS))
)
HIDDEN: Final = 63
"""Stands for the card that another seat drew. It never appears in a log."""

_SEATS: Final = range(MAX_PLAYERS)
_DETAILS: Final = {**dict.fromkeys("pcdxu", TEXTS), **dict.fromkeys("nrt", ("",)), "f": FAULT_KINDS}
CODE_OF: Final = {
    f"{letter}{'' if letter in 'ru' else seat}{text}": number << 9 | seat << 6 | index
    for number, letter in enumerate(_LETTERS)
    for seat in (_SEATS[:1] if letter in "ru" else _SEATS)
    for index, text in enumerate(_DETAILS[letter])
} | {f"d{seat}": DREW | seat << 6 | HIDDEN for seat in _SEATS}


def _tokens_for(viewer: int | None) -> list[str]:
    tokens = [""] * (len(_LETTERS) << 9)
    for token, code in CODE_OF.items():
        tokens[code] = token
    for seat in _SEATS:
        if viewer not in (seat, None):
            first = DREW | seat << 6
            tokens[first : first + HIDDEN] = [tokens[first | HIDDEN]] * HIDDEN
    return tokens


_TOKENS: Final = _tokens_for(None)
SEEN_BY: Final = [_tokens_for(seat) for seat in _SEATS]
"""Per seat, the token that it may be shown for each code."""


def tokens(log: Iterable[int], seat: int | None = None) -> list[str]:
    """Return each event code in `log` as a short text, showing only the cards that `seat` saw.

    For example, "p0QS" means that seat 0 played the queen of spades. Without a seat, every card is
    shown.
    """
    table = _TOKENS if seat is None else SEEN_BY[seat]
    return [table[code] for code in log]


def extended(history: tuple[Event, ...], heard: Sequence[str]) -> tuple[Event, ...]:
    """Return a game's `history` followed by the new events that are encoded in `heard`.

    Each is a short text such as "p0QS", which means that seat 0 played the queen of spades.
    """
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
    """Decode a game's event codes, `log`, into the events that the player in `seat` saw.

    Without a seat, every card is shown.
    """
    return list(extended((), tokens(log, seat)))


def tokens_of(event: Event) -> list[str]:
    """Encode `event` as short texts, such as "p0QS" (seat 0 played the queen of spades).

    This is needed when code has assigned its own list of events to `view.history`.
    """
    if event.type == "reshuffle":
        return ["r"]
    if event.type == "fault":
        left = [f"x{event.seat}{card}" for card in event.cards or ()]
        return [f"f{event.seat}{event.kind}", *left]
    letter = {"play": "c" if event.announce else "p", "draw": "d", "penalty": "n", "trick": "t"}
    return [f"{letter[event.type]}{event.seat}{event.card or ''}"]


@cache
def _event(token: str) -> Event | None:
    """Return the `Event` for a short text such as "p0QS" (seat 0 played the queen of spades).

    Return None for the texts that have no `Event` of their own: the card turned up at the deal, and
    the cards that a player left behind after a fault.
    """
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
