"""Defines what one seat can see. A view is built from visible facts, never by trimming a state."""

from collections.abc import Callable
from random import Random
from typing import Any, Final, Generic, TypeVar

from msgspec import Struct

from arena.game import native
from arena.game.cards import ORDER, SUITS, Card
from arena.game.cardsets import BY_NUMBER, JOKER_NUMBER, NONE, PILE, set_of
from arena.game.events import CODE_OF, Event, extended, tokens_of
from arena.game.position import Position
from arena.game.rules import Rules
from arena.game.state import State

T = TypeVar("T")

_seed_with_number: Final = Random.__mro__[1].seed  # type: ignore[attr-defined]


class Memory:
    """The events that one seat has seen in one game, as text that is decoded only on demand."""

    __slots__ = (
        "_decoded",
        "_followed",
        "_history",
        "_position",
        "_rng",
        "early_discards",
        "play",
        "seed",
        "spawned",
        "tokens",
    )

    def __init__(self, seed: int, rng: Random | None = None) -> None:
        self.seed = seed
        self.tokens = ""  # tokens, with a space after those of each decision
        self.spawned = 0  # generators of its own that the bot has made in this game
        self.play: Callable[[View], Any] | None = None  # the bot's for this game, in its process
        self.early_discards: tuple[Card, ...] = ()  # before the history, in a hand-made view
        self._decoded = self._followed = 0
        self._history: tuple[Event, ...] = ()
        self._position: Position | None = None
        self._rng = rng

    def rng(self) -> Random:
        if self._rng is None:
            # Random(seed), without the Python code that it runs for seeds of other types.
            self._rng = Random.__new__(Random)
            _seed_with_number(self._rng, self.seed)
            self._rng.gauss_next = None  # type: ignore[attr-defined]
        return self._rng

    def mark_chance(self) -> Callable[[], None]:
        """Return a function that resets the random generator to its present state."""
        rng, state = self._rng, self._rng and self._rng.getstate()

        def take_back() -> None:
            self._rng = rng
            if rng and state:
                rng.setstate(state)

        return take_back

    def history(self, length: int) -> tuple[Event, ...]:
        """Return the events in the first `length` characters of the encoded history, `tokens`."""
        if length < self._decoded:
            return self.copy_with(self.tokens[:length]).history(length)
        if length > self._decoded:
            heard = self.tokens[self._decoded : length].split()
            self._history, self._decoded = extended(self._history, heard), length
        return self._history

    def position(self, length: int) -> Position:
        """Return the public part of the game (trick, discards, card counts) at some point in it.

        That point is after the first `length` characters of the encoded history. Later calls may
        change the returned object.
        """
        if length < self._followed:
            return self.copy_with(self.tokens[:length]).position(length)
        if self._position is None:
            self._position = self.first_position()
        if length > self._followed:
            for token in self.tokens[self._followed : length].split():
                self._position.follow(CODE_OF[token])
            self._followed = length
        return self._position

    def first_position(self) -> Position:
        position = Position()
        for card in self.early_discards:
            position.discard(native.below(JOKER_NUMBER + 1, ORDER[card]))
        return position

    def copy_with(self, tokens: str) -> "Memory":
        """Return a copy of this memory whose encoded history is `tokens`.

        An old view uses such a copy to show the game as it was when the view was made.
        """
        memory = Memory(self.seed)
        memory.tokens, memory.early_discards = tokens, self.early_discards
        return memory

    def __reduce__(self) -> tuple[object, ...]:
        kept = {"seed": self.seed, "told": self.tokens, "spawned": self.spawned, "_rng": self._rng}
        return Memory, (self.seed,), (None, kept | {"early_discards": self.early_discards})

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        kept = state[1]
        Memory.__init__(self, kept["seed"], kept["_rng"])
        self.tokens, self.spawned = kept["told"], kept["spawned"]
        self.early_discards = kept["early_discards"]


class _when_read(Generic[T]):
    """Like `property`, but a bot may assign its own value to the attribute.

    `functools.cached_property` allows that too, but is three times slower.
    """

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read = read
        self.__doc__ = read.__doc__

    def __get__(self, view: object, _: object = None) -> T:
        return self if view is None else self._read(view)  # type: ignore[return-value]


class View(Struct, dict=True, eq=False):
    """Everything that your bot may know when it makes one decision.

    Return one of the cards in `legal`. `hand` is all your cards, `suit` is the suit to follow (None
    if any card may be played), and `trick` holds the (seat, card) pairs played so far in this
    trick. `hand_sizes` has each seat's number of cards, and `seat` is your index in it. Changing a
    view changes nothing in the game.
    """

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
    _tokens_length: int  # of the memory, at this decision
    game: int = 0  # the same in all of one game's views, and in no other game of this process
    time_left: float | None = None  # seconds in the seat's time bank, if the run has one
    increment: float = 0.0  # seconds that are added to the time bank for each decision

    @_when_read
    def history(self) -> tuple[Event, ...]:
        """The game's events so far. The card of another seat's draw is None."""
        return self._memory.history(self._tokens_length)

    @_when_read
    def discards(self) -> tuple[Card, ...]:
        """The cards discarded since the last reshuffle, oldest first."""
        numbers = self._memory.position(self._tokens_length).discard_numbers()
        return tuple([BY_NUMBER[number] for number in numbers])

    @_when_read
    def rng(self) -> Random:
        """A `random.Random` for this seat in this game. Use it, and your games can be repeated."""
        return self._memory.rng()

    def __repr__(self) -> str:
        shown = self.__struct_fields__[: self.__struct_fields__.index("_memory")]
        return f"View({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def view_of(
    state: State, seat: int, *, seed: int = 0, move_time: float = 1.0, game: int = 0
) -> View:
    """Return the `View` that `seat` has of the game in `state`.

    `seed` seeds `view.rng`, `move_time` is the seconds allowed for a move, and `game` is the game's
    id. When it is another seat's turn, the view has no legal cards.
    """
    return view_with(Memory(seed), state, seat, move_time, game)


def view_with(memory: Memory, state: State, seat: int, move_time: float, game: int) -> View:
    """Return the `View` that `seat` has of `state`, and store its history in the empty `memory`.

    `move_time` is the seconds allowed for a move, and `game` is the game's id.
    """
    memory.tokens = state.tokens_for(seat)
    memory._position, memory._followed = Position(), len(memory.tokens)
    memory._position.match_position(state)
    on_turn = seat == state.turn
    return View(
        seat,
        state.players,
        state.hand_of(seat),
        state.legal if on_turn else (),
        state.can_draw and on_turn,
        state.suit,
        state.trick,
        state.upcard,
        tuple(state.sizes),
        state.stock_size,
        state.rules,
        move_time,
        memory,
        len(memory.tokens),
        game,
    )


def memory_of(view: View) -> tuple[Memory, int]:
    """Return the `Memory` that stores a view's events, and how much of it the view may see.

    The number is the length of the memory's text, `tokens`, when the view was made. If code has
    assigned to `view.history`, the result is a new memory built from that history.
    """
    memory: Memory = view._memory
    if "history" not in view.__dict__:
        return memory, view._tokens_length
    upcard = memory.tokens[:3].split() if memory.tokens.startswith("u") else []
    tokens = " ".join(upcard + [token for event in view.history for token in tokens_of(event)])
    return memory.copy_with(tokens), len(tokens)


def state_of(view: View) -> State:
    """Return the game as far as the player with this `view` knows it.

    For the other players' hands and for the stock, only the numbers of cards are set.
    """
    memory: Memory
    memory, length = memory_of(view)
    state = State(view.rules, view.players)
    state.match_position(memory.position(length))
    if "discards" in view.__dict__:
        state.gather()
        for card in view.discards:
            state.discard(native.below(JOKER_NUMBER + 1, ORDER[card]))
    drawing = state.drawing
    state.clear_table()
    for seat, card in view.trick:
        state.lay(native.below(state.players, seat), native.below(JOKER_NUMBER + 1, ORDER[card]))
    if view.upcard:
        state.turn_up(native.below(JOKER_NUMBER + 1, ORDER[view.upcard]))
    state.led = NONE if view.suit is None else SUITS.index(view.suit) & 3
    sizes = view.hand_sizes
    for seat in range(state.players):
        state.counts[seat] = native.below(PILE, sizes[seat])
    state.unseat_the_empty()
    state.stock_size = native.below(PILE, view.stock_size)
    state.turn, state.drawing = native.below(state.players, view.seat), drawing
    state.cards[state.turn] = set_of(view.hand)
    state.offer(view.legal, view.can_draw)
    return state
