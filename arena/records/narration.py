"""Cards, positions and whole games in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from wcwidth import ljust, width

from arena.game.cards import JOKER_TEXT, ORDER
from arena.game.events import Event
from arena.game.rules import Rules
from arena.game.view import View
from arena.text import SUIT_SYMBOLS, counted, printable

_SUIT_NAMES: Final = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
_ACTION_WIDTH: Final = 24


def card_text(card: str) -> str:
    return str(card) if card == JOKER_TEXT else card[0] + SUIT_SYMBOLS[card[1]]


def cards_text(cards: Iterable[str]) -> str:
    return " ".join(map(card_text, cards))


def action_text(action: Event, *, call_due: bool) -> str:
    if action.type == "fault":
        return f"faults ({action.kind})"
    if action.card is None:
        return "draws"
    call = ' "Page One!"' if action.announce else " without the call" if call_due else ""
    return f"plays {card_text(action.card)}{call}"


def quoted(text: str, indent: int) -> list[str]:
    """Each line is marked, so that a bot's text cannot pass for ours."""
    lines = text.rstrip("\n").split("\n") if text else []
    return [f"{' ' * indent}| {printable(line.expandtabs())}".rstrip() for line in lines]


def trick_number(view: View) -> int:
    return 1 + sum(event.type == "trick" for event in view.history)


def situation(view: View) -> str:
    """What lies on the table, and what it asks for."""
    table = [f"{card_text(view.upcard)} turned up"] if view.upcard else []
    table += (f"seat {seat} played {card_text(card)}" for seat, card in view.trick)
    if not table:
        return "to lead"
    return f"{', '.join(table)}; {_SUIT_NAMES.get(view.suit or '', 'any card')} to follow"


def options_text(view: View) -> str:
    return cards_text(view.legal) + (", or draw" if view.can_draw else "")


def position(view: View) -> list[str]:
    return [
        f"{view.rules.name} rules, seat {view.seat} of {view.players} seats, "
        f"trick {trick_number(view)}: {situation(view)}",
        f"hand {cards_text(view.hand)}; legal {options_text(view)}",
        f"cards held {', '.join(map(str, view.hand_sizes))}; stock {view.stock_size}",
    ]


class Narrator:
    """Tells a game trick by trick. It knows only the hands and the events that it is given."""

    def __init__(
        self,
        names: Sequence[str],
        hands: Mapping[int, Sequence[str]],
        rules: Rules,
        reader: int | None = None,
    ) -> None:
        """`reader` is the seat that is spoken to, as in "You play"."""
        self._reader = reader
        self._names = [printable(name) for name in names]
        self._width = max(map(width, self._names))
        self._padded = [ljust(name, self._width) for name in self._names]
        self._hands = {seat: list(hand) for seat, hand in hands.items()}
        self._sizes = [rules.hand_size] * len(names)
        self._rules = rules
        self._tricks = 0
        self._in_trick = False
        self._told = 0

    def deal(self, upcard: str | None) -> Iterator[str]:
        for seat, name in enumerate(self._padded):
            yield f"  seat {seat}  {name}  {self._holding(seat)}"
        if upcard:
            yield f"  {card_text(upcard)} is turned up."

    def tell(self, events: Sequence[Event], printed: Mapping[int, str] = {}) -> Iterator[str]:
        """The events not told yet. `printed` holds a bot's output by the number of its event."""
        while self._told < len(events):
            first = self._told
            self._told += 1
            while self._continues_draw(events, printed):
                self._told += 1
            yield from self.open_trick()
            yield from self._lines(events[first : self._told])
            yield from quoted(printed.get(first, ""), self._width + 4)

    def open_trick(self) -> Iterator[str]:
        if not self._in_trick:
            self._in_trick, self._tricks = True, self._tricks + 1
            yield from ("", f"Trick {self._tricks}")

    def ending(self, end: str, winners: Sequence[int]) -> Iterator[str]:
        names = ", ".join(self._names[seat] for seat in winners)
        yield ""
        yield {
            "out": f"{names} went out and won.",
            "forfeit": f"{names} won, as the last one at the table.",
            "exhausted": f"No card was left to draw. A tie: {names}.",
            "trick_limit": f"{counted(self._tricks, 'trick')} is the limit. A tie: {names}.",
        }[end]

    def _continues_draw(self, events: Sequence[Event], printed: Mapping[int, str]) -> bool:
        if self._told == len(events) or self._told in printed:
            return False
        last, next_one = events[self._told - 1 : self._told + 1]
        return last.type == next_one.type == "draw" and last.seat == next_one.seat

    def _lines(self, events: Sequence[Event]) -> Iterator[str]:
        event, seat = events[0], events[0].seat
        if seat is None:
            yield "  The discards are shuffled into a new stock."
        elif event.type == "trick":
            self._in_trick = False
            yield self._line(seat, "takes the trick")
        elif event.type == "penalty":
            yield self._line(seat, f"takes a penalty of {counted(self._rules.penalty, 'card')}")
        elif event.type == "fault":
            left = cards_text(event.cards or ())
            yield self._line(seat, f"faults ({event.kind}) and leaves the table, showing {left}")
            yield from quoted(event.detail or "", self._width + 4)
        elif event.type == "draw":
            yield self._draw(seat, [event.card for event in events if event.card], len(events))
        else:
            yield self._play(seat, event)

    def _draw(self, seat: int, cards: Sequence[str], count: int) -> str:
        self._sizes[seat] += count
        if seat in self._hands:
            self._hands[seat] += cards
        drawn = cards_text(cards) or counted(count, "card")
        return self._line(seat, f"draws {drawn}", self._holding(seat))

    def _play(self, seat: int, event: Event) -> str:
        self._sizes[seat] -= 1
        if seat in self._hands:
            self._hands[seat].remove(event.card or "")
        action = action_text(event, call_due=self._sizes[seat] == 1)
        if self._sizes[seat]:
            return self._line(seat, action, self._holding(seat))
        return self._line(seat, action + (' "Stop!"' if self._rules.base == "family" else ""))

    def _holding(self, seat: int) -> str:
        if seat not in self._hands:
            return f"holds {counted(self._sizes[seat], 'card')}"
        verb = "hold" if seat == self._reader else "holds"
        return f"{verb} {cards_text(sorted(self._hands[seat], key=ORDER.__getitem__))}"

    def _line(self, seat: int, action: str, holding: str = "") -> str:
        if seat == self._reader:
            action = action.replace("s ", " ", 1)
        return f"  {self._padded[seat]}  {action:{_ACTION_WIDTH}}  {holding}".rstrip()


def seat_names(names: Sequence[str]) -> list[str]:
    """Names that tell the seats apart."""
    return [f"{n} ({seat})" if names.count(n) > 1 else n for seat, n in enumerate(names)]
