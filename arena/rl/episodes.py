# cython: infer_types=True
"""Many games side by side, each with a learner in one seat. They are named by their rows."""

from collections.abc import Sequence
from typing import Final

from arena.errors import ArenaError
from arena.game import native
from arena.game.cardsets import DECKS, NONE
from arena.game.engine import End
from arena.game.native import Dice
from arena.game.rules import Rules
from arena.game.state import State
from arena.rl.actions import ACTIONS
from arena.rl.encoding import Observation, observe_all
from arena.search import policies

_DRAW: Final = len(ACTIONS) - 1


class Episodes:
    """Each row has its own dice, so its games depend on its seed and its moves alone."""

    def __init__(self, rules: Rules, players: int, rows: int, policy: int) -> None:
        """`policy` plays the other seats. If it is `NONE`, the caller does."""
        self.states = [State(rules, players) for _ in range(rows)]
        self.seats = [0] * rows  # the learner's
        self._policy = policy
        self._deck = State(rules, players)
        self._deck.stack(DECKS[rules.jokers])

    def seed(self, row: int, seed: int) -> None:
        state: State = self.states[row]
        state.dice = Dice(seed)
        self.seats[row] = (row - 1) % state.players

    def seed_of(self, row: int) -> int:
        """For a view's `rng`. It changes with each deal, and takes nothing from the dice."""
        state: State = self.states[row]
        assert state.dice is not None
        return Dice(state.dice.state ^ state.events.size).below(1 << 30)

    def deal(self, rows: list[int]) -> None:
        """New games, with the learner one seat further on."""
        for row in rows:
            state: State = self.states[row]
            assert state.dice is not None
            state.match(self._deck)
            state.events.clear()
            state.shuffle(state.dice)
            state.start(state.deal())
            self.seats[row] = (self.seats[row] + 1) % state.players

    def play(self, rows: list[int], actions: list[int]) -> None:
        """An action for each of those rows. If one is illegal, none is taken."""
        for at in range(len(rows)):
            state: State = self.states[rows[at]]
            action: int = actions[at] if 0 <= actions[at] <= _DRAW else NONE
            if not (state.can_draw if action == _DRAW else state.allows(action)):
                raise ArenaError(
                    f"Action {actions[at]} is not legal in game {rows[at]}. Pick from its mask."
                )
        for at in range(len(rows)):
            state, action = self.states[rows[at]], actions[at]
            if action == _DRAW:
                state.draw_by_choice()
            else:
                state.advance(action, True)

    def play_others(self, rows: list[int]) -> list[int]:
        """Let the policy play. Without one, gives those of the rows that wait for another seat."""
        waiting = []
        for row in rows:
            state: State = self.states[row]
            seat: int = self.seats[row]
            while state.end is None and state.turn != seat:
                if self._policy == NONE:
                    waiting.append(row)
                    break
                assert state.dice is not None
                state.advance(policies.choose(state, self._policy, state.dice), True)
        return waiting

    def over(self, rows: list[int]) -> list[int]:
        found = []
        for row in rows:
            state: State = self.states[row]
            if state.end is not None:
                found.append(row)
        return found

    def results(self, rows: list[int]) -> tuple[list[float], list[End | None]]:
        """Of games that are over: the learner's points, and how they ended."""
        points, ends = [], []
        for row in rows:
            state: State = self.states[row]
            points.append(state.share(native.below(state.players, self.seats[row])))
            ends.append(state.end)
        return points, ends

    def observe(self) -> Observation:
        return observe_all(self.states, self.seats)

    def observe_on_turn(self, rows: Sequence[int]) -> Observation:
        states = [self.states[row] for row in rows]
        return observe_all(states, [waiting.turn for waiting in states])

    def __reduce__(self) -> tuple[object, ...]:
        shape = self._deck.rules, self._deck.players, 0, self._policy
        return Episodes, shape, (self.states, self.seats)

    def __setstate__(self, games: tuple[list[State], list[int]]) -> None:
        self.states, self.seats = games
