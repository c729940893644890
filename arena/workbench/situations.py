"""Finds the first decision at which two games of one deal differ, and says what kind it is."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Final

from msgspec import Struct

from arena.game.cards import DRAW, JOKER, Card
from arena.game.events import Event, history_of
from arena.game.state import State
from arena.records.games import StoredGame
from arena.text import counted

_FEW_CARDS: Final = 4


class Situation(Struct, frozen=True):
    """A position in which two bots chose different moves: what they knew, and how they differed."""

    leading: bool
    choice: str
    cards: int
    joker: bool  # in the hand
    void: bool  # it holds a suit that a rival is known to lack
    can_win: bool  # the trick, so far
    rival_near: bool  # a rival has one card left

    def answers(self) -> dict[str, bool]:
        """Return yes-or-no facts about this position, such as whether the bot has a joker, by name.

        `arena diff` groups positions by these facts.
        """
        few = {f"up to {most}": self.cards <= most for most in range(1, _FEW_CARDS + 1)}
        return {name: getattr(self, name) for name in _WORDS} | few


# For no and for yes.
_WORDS: Final = {
    "joker": ("without a joker", "with a joker"),
    "void": ("no known void to use", "a known void to use"),
    "can_win": ("unable to take the trick", "able to take the trick"),
    "rival_near": ("no rival on one card", "a rival on one card"),
}
_FEWEST_TO_DESCRIBE: Final = 5  # situations, or they would share facts by chance


def described(situations: Sequence[Situation], asked: Collection[str]) -> str:
    """Return a short text that says what the game positions in `situations` have in common.

    A feature that they all lack is mentioned only if it is in `asked`, the names of the features by
    which they were grouped. The exception is a bot that follows and cannot take the trick.
    """
    first = situations[0]
    words = ["leading" if first.leading else "following"]
    if len(situations) >= _FEWEST_TO_DESCRIBE:
        fewest, most = min(one.cards for one in situations), max(one.cards for one in situations)
        if fewest == most:
            words.append(f"{counted(most, 'card')} left")
        elif most <= _FEW_CARDS:
            words.append(f"{fewest} to {most} cards left")
        elif fewest > 2 or "up to 1" in asked:
            words.append(f"{fewest} or more cards left")
        for name, wording in _WORDS.items():
            answer, *others = {getattr(one, name) for one in situations}
            telling = answer or name in asked or (name == "can_win" and not first.leading)
            if telling and not others and name not in first.choice:
                words.append(wording[answer])
    return f"{', '.join(words)}: {first.choice}"


class Parting(Struct, frozen=True):
    """The first decision at which two games of one deal differ.

    The new bot makes it in `game`, and the old bot in `other_game`.
    """

    game: int
    other_game: int
    trick: int  # from 1
    seat: int
    hand: tuple[Card, ...]
    new_move: str
    old_move: str
    situation: Situation


def shared_events(one: StoredGame, other: StoredGame) -> int:
    """Return how many events at the start of two games are the same."""
    return sum(1 for _ in takewhile(bool, map(int.__eq__, one.log, other.log)))


def deciding_seat(game: StoredGame, shared: int) -> int:
    """Return the seat of the player who chooses next after the first `shared` events of `game`."""
    return _state_at(game, shared).turn


def parting(game: StoredGame, other: StoredGame, shared: int) -> Parting:
    """Describe the first decision at which `game` and `other`, two games of one deal, differ.

    Their first `shared` events are the same. The new bot makes the decision in `game`, and the old
    bot in `other`.
    """
    state = _state_at(game, shared)
    new, old = (history_of(one.log[shared : shared + 2]) for one in (game, other))
    hand = state.hand_of(state.turn)
    rivals = {s: size for s, size in enumerate(state.sizes) if size and s != state.turn}
    leading = not (state.trick or state.upcard)
    laid = [card for _, card in state.trick]
    situation = Situation(
        leading=leading,
        choice=_choice(new[0], old[0]),
        cards=len(hand),
        joker=JOKER in hand,
        void=not {card.suit for card in hand}.isdisjoint(filter(None, map(state.void_of, rivals))),
        can_win=not leading and any(all(card > top for top in laid) for card in state.legal),
        rival_near=1 in rivals.values(),
    )
    moves = (_move(new[0], old[0]), _move(old[0], new[0]))
    return Parting(game.id, other.id, state.tricks + 1, state.turn, hand, *moves, situation)


def _state_at(game: StoredGame, shared: int) -> State:
    return next(state for state in game.states() if state.log_size >= shared)


def _move(event: Event, other: Event) -> str:
    if event.type == "fault":
        return f"a fault ({event.kind})"
    if event.type != "play":
        return DRAW
    if other.type == "play" and other.card == event.card:
        return f"{event.card} {'with' if event.announce else 'without'} the call"
    return str(event.card)


def _choice(new: Event, old: Event) -> str:
    """Describe in a few words how the new bot's move differs from the old bot's."""
    if "fault" in (new.type, old.type):
        return "faults" if new.type == "fault" else "avoids a fault"
    ours, theirs = (event.card if event.type == "play" else None for event in (new, old))
    if ours == theirs:
        return "makes the call" if new.announce else "misses the call"
    if ours is JOKER:
        return "plays the joker" if theirs else "plays the joker, not drawing"
    if theirs is JOKER:
        return "keeps the joker" if ours else "draws, keeping the joker"
    if ours is None or theirs is None:
        return "stops drawing" if ours else "draws on"
    if ours.suit != theirs.suit:
        return "plays another suit"
    return "plays higher" if ours > theirs else "plays lower"
