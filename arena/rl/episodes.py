# cython: infer_types=True
"""Holds many games side by side, each with a learner in one seat. A game is named by its row."""

from collections.abc import Sequence
from typing import Final

from arena.errors import ArenaError
from arena.game import native
from arena.game.cardsets import DECKS, NONE
from arena.game.engine import End
from arena.game.native import Dice
from arena.game.rules import MAX_PLAYERS, Rules
from arena.game.state import State
from arena.rl.actions import ACTIONS
from arena.rl.encoding import Observation, new_tracker, observe_all
from arena.rl.tracker import Tracker
from arena.search import policies

_DRAW: Final = len(ACTIONS) - 1


class Episodes:
    """A batch of games for training, with one game in each row.

    Each row has its own random numbers, so its games depend only on its seed and its moves."""

    def __init__(self, rules: Rules, players: int, rows: int, built_in: list[int]) -> None:
        """Create `rows` games of `players` seats.

        `built_in` has an entry for each opponent: the number of a policy that the engine plays
        itself, or `NONE` if the caller makes that opponent's moves."""
        self.states = [State(rules, players) for _ in range(rows)]
        self.seats = [0] * rows  # the learner's seat in each row
        self.lineups = [0] * (rows * MAX_PLAYERS)  # the opponent in each seat of each row
        self._trackers: list[Tracker | None] = [None] * rows  # made when first needed
        self._built_in = built_in
        self._deck = State(rules, players)
        self._deck.stack(DECKS[rules.jokers])

    def seed(self, row: int, seed: int) -> None:
        state: State = self.states[row]
        state.dice = Dice(seed)
        self.seats[row] = (row - 1) % state.players

    def seed_of(self, row: int) -> int:
        """Return a seed for the random numbers that a bot gets in the game at index `row`.

        The game's own random generator is not advanced.
        """
        state: State = self.states[row]
        assert state.dice is not None
        return Dice(state.dice.state ^ state.events.size).below(1 << 30)

    def deal(self, rows: list[int]) -> None:
        """Deal new games at the indexes `rows`.

        In each, the learning agent moves to the next seat, and its opponents are chosen at random.
        """
        opponents = len(self._built_in)
        for row in rows:
            state: State = self.states[row]
            assert state.dice is not None
            state.match(self._deck)
            state.events.clear()
            state.shuffle(state.dice)
            state.start(state.deal())
            self.seats[row] = (self.seats[row] + 1) % state.players
            self._trackers[row] = None
            if opponents > 1:
                for seat in range(state.players):
                    self.lineups[row * MAX_PLAYERS + seat] = state.dice.below(opponents)

    def play(self, rows: list[int], actions: list[int]) -> None:
        """Take one of `actions` in each game of `rows`. If any is illegal, raise and take none."""
        for at in range(len(rows)):
            state: State = self.states[rows[at]]
            action: int = actions[at] if 0 <= actions[at] <= _DRAW else NONE
            if not (state.can_draw if action == _DRAW else state.allows(action)):
                raise ArenaError(
                    f"Action {actions[at]} is not legal in game {rows[at]}. "
                    "Choose an action that has a 1 in the game's action mask."
                )
        for at in range(len(rows)):
            state, action = self.states[rows[at]], actions[at]
            if action == _DRAW:
                state.draw_by_choice()
            else:
                state.advance(action, True)

    def play_built_in(self, rows: list[int]) -> list[list[int]]:
        """Make the moves of the opponents that the engine plays itself, in the games `rows`.

        Return a list for each opponent, of the rows in which the caller must now move for it."""
        waiting: list[list[int]] = [[] for _ in self._built_in]
        for row in rows:
            state: State = self.states[row]
            seat: int = self.seats[row]
            while state.end is None and state.turn != seat:
                opponent: int = self.lineups[row * MAX_PLAYERS + state.turn]
                policy: int = self._built_in[opponent]
                if policy == NONE:
                    waiting[opponent].append(row)
                    break
                assert state.dice is not None
                state.advance(policies.choose(state, policy, state.dice), True)
        return waiting

    def over(self, rows: list[int], tricks: int) -> list[int]:
        """Return those of `rows` whose game has ended, or has lasted at least `tricks` tricks."""
        found = []
        for row in rows:
            state: State = self.states[row]
            if state.end is not None or state.tricks >= tricks:
                found.append(row)
        return found

    def results(self, rows: list[int]) -> tuple[list[float], list[End | None]]:
        """Return the learning agent's points in each game of `rows`, and how each game ended.

        An unfinished game counts as a tie.
        """
        points, ends = [], []
        for row in rows:
            state: State = self.states[row]
            points.append(state.share(native.below(state.players, self.seats[row])))
            ends.append(state.end)
        return points, ends

    def observe(self, version: int) -> Observation:
        """Return the learning agent's observation of every game, in the encoding `version`."""
        return observe_all(self.states, self.seats, self._tracked(range(len(self.states)), version))

    def observe_on_turn(self, rows: Sequence[int], version: int) -> Observation:
        """Return, for each game in `rows`, the observation of the player whose turn it is.

        `version` selects the encoding.
        """
        states = [self.states[row] for row in rows]
        seats = [waiting.turn for waiting in states]
        return observe_all(states, seats, self._tracked(rows, version))

    def _tracked(self, rows: Sequence[int], version: int) -> list[Tracker] | None:
        if version == 1:
            return None
        trackers = []
        for row in rows:
            tracker = self._trackers[row] or new_tracker(self._deck.rules, self._deck.players)
            self._trackers[row] = tracker
            trackers.append(tracker)
        return trackers

    def __reduce__(self) -> tuple[object, ...]:
        shape = self._deck.rules, self._deck.players, 0, self._built_in
        return Episodes, shape, (self.states, self.seats, self.lineups)

    def __setstate__(self, games: tuple[list[State], list[int], list[int]]) -> None:
        self.states, self.seats, self.lineups = games
        self._trackers = [None] * len(self.states)
