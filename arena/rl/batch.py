"""Plays the opponents' turns in many games, so that each game waits for the learner."""

from collections.abc import Sequence
from typing import Final, Protocol

from arena.errors import ArenaError
from arena.game.cardsets import NONE
from arena.game.rules import Rules
from arena.game.view import View, view_of
from arena.rl.episodes import Episodes
from arena.search.game import game_ids

DEALS_TRIED: Final = 1000


class Opponent(Protocol):
    """A player that makes the moves of the learning agent's opponents in training games."""

    def move(self, batch: "Batch", rows: list[int]) -> None:
        """Make one move for the player whose turn it is, in each of the games `rows` of `batch`."""


def no_choices(rules: Rules) -> ArenaError:
    return ArenaError(
        f"Under the rules {rules.name}, games end before anyone has a choice. "
        "Use a larger hand_size."
    )


class Batch:
    """Many training games, one in each row, between a learning agent and the same opponents.

    An opponent that is given as a number is a strategy built into the game engine.

    A game in which the learner never has a choice is dealt again. Such games are counted in
    `skipped_games` and `skipped_points`.
    """

    def __init__(
        self, rules: Rules, players: int, size: int, opponents: Sequence[Opponent | int]
    ) -> None:
        built_in = [each if isinstance(each, int) else NONE for each in opponents]
        self.games = Episodes(rules, players, size, built_in)
        self.rules, self.players = rules, players
        self.rows = [*range(size)]
        self.skipped_games, self.skipped_points = 0, 0.0
        self._opponents = opponents
        self._ids: dict[int, int] = {}  # only for the games whose id has been asked for

    def begin(self, rows: list[int]) -> None:
        """Deal new games at the indexes `rows`, and play until the learning agent must choose."""
        for _ in range(DEALS_TRIED):
            if not rows:
                return
            if self._ids:
                for row in rows:
                    self._ids.pop(row, None)
            self.games.deal(rows)
            self._let_opponents_play(rows)
            rows = self.games.over(rows, self.rules.trick_limit)
            self.skipped_games += len(rows)
            self.skipped_points += sum(self.games.results(rows)[0])
        raise no_choices(self.rules)

    def play(self, rows: list[int], actions: list[int]) -> None:
        """Take the learning agent's `actions`, one in each of the games at the indexes `rows`.

        Each game is then played on to the agent's next choice, or to its end.
        """
        self.games.play(rows, actions)
        self._let_opponents_play(rows)

    def game_id(self, row: int) -> int:
        """Return a number that stays the same during a game, and that no other game has."""
        if row not in self._ids:
            self._ids[row] = next(game_ids)
        return self._ids[row]

    def view(self, row: int, seat: int) -> View:
        """Return what `seat` sees in the game at index `row`, as the `View` that a bot gets."""
        seed = self.games.seed_of(row)
        return view_of(self.games.states[row], seat, seed=seed, game=self.game_id(row))

    def _let_opponents_play(self, rows: list[int]) -> None:
        while rows:
            waiting, rows = self.games.play_built_in(rows), []
            for opponent, its_rows in zip(self._opponents, waiting, strict=True):
                if its_rows:
                    assert not isinstance(opponent, int)
                    opponent.move(self, its_rows)
                    rows += its_rows
