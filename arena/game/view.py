"""What one seat can see. A view is built from those facts alone, never by trimming a state."""

from collections.abc import Callable
from random import Random
from typing import Any, Generic, TypeVar

from msgspec import Struct

from arena.game.cards import CARDS, Card
from arena.game.cardsets import cards_in
from arena.game.events import Event, extended, tokens
from arena.game.rules import Rules
from arena.game.state import State

T = TypeVar("T")


class Memory:
    """What one seat has been told of one game. It is decoded only if the bot reads it."""

    __slots__ = ("_decoded", "_history", "_pile", "_rng", "seed", "spawned", "told")

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.told = ""  # tokens, with a space after those of each decision
        self.spawned = 0  # generators of its own that the bot has made in this game
        self._decoded = 0
        self._history: tuple[Event, ...] = ()
        self._pile: _DiscardPile | None = None
        self._rng: Random | None = None

    def rng(self) -> Random:
        if self._rng is None:
            self._rng = Random(self.seed)
        return self._rng

    def mark_chance(self) -> Callable[[], None]:
        """Gives a function that takes back all chance drawn from now on."""
        rng, state = self._rng, self._rng and self._rng.getstate()

        def take_back() -> None:
            self._rng = rng
            if rng and state:
                rng.setstate(state)

        return take_back

    def history(self, length: int) -> tuple[Event, ...]:
        """The events of the moment when `told` had that length."""
        if length < self._decoded:
            return self._earlier(length).history(length)
        if length > self._decoded:
            heard = self.told[self._decoded : length].split()
            self._history, self._decoded = extended(self._history, heard), length
        return self._history

    def discards(self, length: int) -> tuple[Card, ...]:
        if length < self._decoded:
            return self._earlier(length).discards(length)
        if self._pile is None:
            self._pile = _DiscardPile(self.first_upcard())
        return self._pile.after(self.history(length))

    def first_upcard(self) -> Card | None:
        return CARDS[self.told[1:3]] if self.told.startswith("u") else None

    def _earlier(self, length: int) -> "Memory":
        """A bot may keep a view and read it later; it must still show that moment."""
        memory = Memory(self.seed)
        memory.told = self.told[:length]
        return memory


class _DiscardPile:
    """Follows the discards through a history that only grows."""

    def __init__(self, upcard: Card | None) -> None:
        self._table = [] if upcard is None else [upcard]
        self._cards: tuple[Card, ...] = ()
        self._followed = 0

    def after(self, history: tuple[Event, ...]) -> tuple[Card, ...]:
        for event in history[self._followed :]:
            if event.type == "play" and event.card is not None:
                self._table.append(event.card)
            elif event.type == "trick":
                self._cards += tuple(self._table)
                self._table.clear()
            elif event.type == "reshuffle":
                self._cards = ()
            elif event.cards:
                self._cards += event.cards
        self._followed = len(history)
        return self._cards


class _when_read(Generic[T]):
    """Like `property`, but a bot may assign over it. `cached_property` costs three times more."""

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read = read
        self.__doc__ = read.__doc__

    def __get__(self, view: object, _: object = None) -> T:
        return self if view is None else self._read(view)  # type: ignore[return-value]


class View(Struct, dict=True, eq=False):
    """One decision, as the deciding seat sees it. Changing a view changes nothing in the game."""

    seat: int
    players: int
    hand: tuple[Card, ...]
    legal: tuple[Card, ...]
    can_draw: bool
    suit: str | None
    trick: tuple[tuple[int, Card], ...]
    upcard: Card | None
    hand_sizes: tuple[int, ...]
    stock_size: int
    rules: Rules
    move_time: float
    _memory: Memory
    _length_told: int  # of the memory, at this decision
    game: int = 0  # the same in all of one game's views, and in no other game of this process
    time_left: float | None = None  # seconds in the seat's time bank, if the run has one

    @_when_read
    def history(self) -> tuple[Event, ...]:
        """The game's events so far. The card of another seat's draw is None."""
        return self._memory.history(self._length_told)

    @_when_read
    def discards(self) -> tuple[Card, ...]:
        """The cards discarded since the last reshuffle, oldest first."""
        return self._memory.discards(self._length_told)

    @_when_read
    def rng(self) -> Random:
        """This seat's own chance in this game."""
        return self._memory.rng()

    def __repr__(self) -> str:
        shown = self.__struct_fields__[: self.__struct_fields__.index("_memory")]
        return f"View({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def first_upcard(view: View) -> Card | None:
    """No event names it, and `view.upcard` forgets it after the first trick."""
    return view._memory.first_upcard()


def view_of(state: State, seat: int, *, seed: int = 0, move_time: float = 1.0) -> View:
    """What `seat` sees of a game in this process. Off its turn it has no legal cards."""
    memory = Memory(seed)
    memory.told = " ".join(tokens(state.log, seat))
    on_turn = seat == state.turn
    return View(
        seat,
        len(state.held),
        cards_in(state.held[seat]),
        state.legal if on_turn else (),
        state.can_draw and on_turn,
        state.suit,
        state.trick,
        None if state.upcard is None else CARDS[state.upcard],
        tuple(state.sizes),
        len(state.undrawn),
        state.rules,
        move_time,
        memory,
        len(memory.told),
    )
