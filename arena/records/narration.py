"""Describes cards, positions and whole games in text for people to read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from wcwidth import ljust, width

from arena.game.cards import JOKER_TEXT, ORDER
from arena.game.events import Event
from arena.game.rules import Rules
from arena.game.view import View
from arena.text import SUIT_SYMBOLS, counted, printable

SUIT_NAMES: Final = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
_ACTION_WIDTH: Final = 24


def card_text(card: str) -> str:
    return str(card) if card == JOKER_TEXT else card[0] + SUIT_SYMBOLS[card[1]]


def cards_text(cards: Iterable[str]) -> str:
    return " ".join(map(card_text, cards))


def action_text(action: Event, *, call_due: bool) -> str:
    """Describe one action, such as "draws". `call_due` says that "Page One!" had to be called."""
    if action.type == "fault":
        return f"makes an error ({action.kind})"
    if action.card is None:
        return "draws"
    call = ' "Page One!"' if action.announce else " without the call" if call_due else ""
    return f"plays {card_text(action.card)}{call}"


def quoted(text: str, indent: int) -> list[str]:
    """Return the lines of `text`, each marked with "|" to show that a bot wrote it.

    `indent` is the number of spaces before the mark.
    """
    lines = text.rstrip("\n").split("\n") if text else []
    return [f"{' ' * indent}| {printable(line.expandtabs())}".rstrip() for line in lines]


def trick_number(view: View) -> int:
    return 1 + sum(event.type == "trick" for event in view.history)


def situation(view: View) -> str:
    """Describe the cards on the table, and the suit that has to be followed."""
    table = [f"{card_text(view.upcard)} turned up"] if view.upcard else []
    table += (f"seat {seat} played {card_text(card)}" for seat, card in view.trick)
    if not table:
        return "to lead"
    return f"{', '.join(table)}; {SUIT_NAMES.get(view.suit or '', 'any card')} to follow"


def options_text(view: View) -> str:
    return cards_text(view.legal) + (", or draw" if view.can_draw else "")


def position(view: View) -> list[str]:
    """Return three lines that describe the current trick, the player's hand and card counts."""
    return [
        f"{view.rules.name} rules, seat {view.seat} of {view.players} seats, "
        f"trick {trick_number(view)}: {situation(view)}",
        f"hand {cards_text(view.hand)}; legal {options_text(view)}",
        f"cards held {', '.join(map(str, view.hand_sizes))}; stock {view.stock_size}",
    ]


def ending_text(end: str, winners: Sequence[str], reader: str | None = None) -> str:
    """Return a sentence that says how a game ended. `reader` is the name to address as "you"."""
    names = ", ".join(winners)
    return {
        "out": f"{names} played {'your' if names == reader else 'its'} last card and won.",
        "forfeit": f"{names} won, because every other player left the game with an error.",
        "exhausted": f"No card was left to draw, so the game is a tie between {names}.",
        "trick_limit": f"The game reached the limit of tricks, so it is a tie between {names}.",
    }[end]


class Narrator:
    """Describes a game trick by trick, using only the hands and events that it is given."""

    def __init__(
        self,
        names: Sequence[str],
        hands: Mapping[int, Sequence[str]],
        rules: Rules,
        reader: int | None = None,
    ) -> None:
        """Prepare to describe a game between the players `names`, given in seat order.

        `hands` has the dealt cards that may be shown, by seat. `reader` is the seat to address
        directly, as in "You play".
        """
        self._reader = reader
        self._names = [printable(name) for name in names]
        self._width = max(map(width, self._names))
        self._padded = [ljust(name, self._width) for name in self._names]
        self._hands = {seat: list(hand) for seat, hand in hands.items()}
        self._sizes = [rules.hand_size] * len(names)
        self._rules = rules
        self._tricks = 0
        self._in_trick = False
        self._narrated = 0

    def deal(self, upcard: str | None) -> Iterator[str]:
        for seat, name in enumerate(self._padded):
            yield f"  seat {seat}  {name}  {self._holding(seat)}"
        if upcard:
            yield f"  {card_text(upcard)} is turned up."

    def tell(self, events: Sequence[Event], printed: Mapping[int, str] = {}) -> Iterator[str]:
        """Yield lines of text for those of the game's `events` that no earlier call described.

        `printed` maps an event's index to the text that the bot printed before that event.
        """
        while self._narrated < len(events):
            first = self._narrated
            self._narrated += 1
            while self._continues_draw(events, printed):
                self._narrated += 1
            yield from self.open_trick()
            yield from self._lines(events[first : self._narrated])
            yield from quoted(printed.get(first, ""), self._width + 4)

    def open_trick(self) -> Iterator[str]:
        if not self._in_trick:
            self._in_trick, self._tricks = True, self._tricks + 1
            yield from ("", f"Trick {self._tricks}")

    def ending(self, end: str, winners: Sequence[int]) -> Iterator[str]:
        reader = None if self._reader is None else self._names[self._reader]
        yield from ("", ending_text(end, [self._names[seat] for seat in winners], reader))

    def _continues_draw(self, events: Sequence[Event], printed: Mapping[int, str]) -> bool:
        if self._narrated == len(events) or self._narrated in printed:
            return False
        last, next_one = events[self._narrated - 1 : self._narrated + 1]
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
            yield self._line(seat, f"makes an error ({event.kind}) and leaves, showing {left}")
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
    """Return the names with a seat number added to those that occur more than once."""
    return [f"{n} ({seat})" if names.count(n) > 1 else n for seat, n in enumerate(names)]
