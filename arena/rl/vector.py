"""Page One as a Gymnasium vector environment: one episode is one game, from one seat."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Final

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from arena.compiled import warn_if_plain
from arena.errors import ArenaError
from arena.game.cardsets import NONE
from arena.game.rules import Rules
from arena.game.view import View, view_of
from arena.rl.actions import ACTIONS
from arena.rl.encoding import Observation, layout
from arena.rl.episodes import Episodes
from arena.rl.opponents import SampleOpponent
from arena.search.game import game_ids
from arena.search.policies import NAMED

Opponent = Callable[[Observation], ArrayLike]
"""Given a batch of observations, each from the seat on turn, gives an action for each."""

DEALS_TRIED: Final = 1000


def observation_space(version: int) -> spaces.Dict:
    size = max(part.stop for part in layout(version).values())
    return spaces.Dict(
        observation=spaces.Box(0, 1, (size,), np.float32),
        action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
    )


def no_choices(rules: Rules) -> ArenaError:
    return ArenaError(
        f"Under {rules.name}, games end before anyone has a choice. Use a larger hand_size."
    )


class PageOneVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """A game in which the learner never has a choice is no episode, and the next is dealt.

    Such games are tallied in `skipped_games` and `skipped_points`, which complete a fair score.
    """

    def __init__(
        self,
        n: int,
        rules: Rules,
        players: int,
        opponent: str | Opponent,
        version: int,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        if autoreset_mode not in (modes := [*AutoresetMode, *(m.value for m in AutoresetMode)]):
            raise ArenaError(f"autoreset_mode must be one of {modes[3:]}, not {autoreset_mode!r}.")
        self.num_envs = n
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.single_observation_space = observation_space(version)
        self.single_action_space = spaces.Discrete(len(ACTIONS))
        self.observation_space = batch_space(self.single_observation_space, n)
        self.action_space = batch_space(self.single_action_space, n)
        self.skipped_games, self.skipped_points = 0, 0.0

        policy = NAMED.get(opponent, NONE) if isinstance(opponent, str) else NONE
        self._opponent = opponent if callable(opponent) else None
        self._sample = None if self._opponent or policy != NONE else SampleOpponent(opponent)
        self._games = Episodes(rules, players, n, policy)
        self._rows = [*range(n)]
        self._over: list[int] | None = None  # rows whose last step ended their game
        self._ids: dict[int, int] = {}  # `view.game`, for the rows whose game has been viewed
        warn_if_plain("vector_env")

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """A seed, or one for each game, fixes these deals and all later ones."""
        rows = self._rows
        if options and "reset_mask" in options and self._over is not None:
            rows = np.flatnonzero(self._one_each(options["reset_mask"], "reset_mask")).tolist()
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            dealer = Random(int(seed))
            seed = [dealer.getrandbits(64) for _ in self._rows]
        seeds = [None] * self.num_envs if seed is None else seed
        self._one_each([0] * len(seeds), "seed")
        for row in rows:
            if (own := seeds[row]) is not None:
                self._games.seed(row, int(own) % 2**64)
            elif self._over is None:
                self._games.seed(row, int(self.np_random.integers(2**63)))
        if rows is self._rows:
            self.skipped_games, self.skipped_points = 0, 0.0
        self._over = sorted({*(self._over or ())} - {*rows})
        self._begin(rows)
        return self._games.observe(), self._info()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """An illegal action raises, and leaves every game as it was."""
        mode, games, were_over = self.metadata["autoreset_mode"], self._games, self._over
        if were_over is None or (were_over and mode == AutoresetMode.DISABLED):
            raise ResetNeeded("Call reset before step, and after a game if autoreset is disabled.")
        playing = np.ones(self.num_envs, bool)
        playing[were_over] = False
        rows = playing.nonzero()[0].tolist()
        games.play(rows, _whole_numbers(self._one_each(actions, "actions")[playing]))
        self._let_others_play(rows)

        over = games.over(rows)
        at = np.array(over, np.intp)
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        ends = np.full(self.num_envs, None, object)
        terminated[at] = True
        rewards[at], ends[at] = games.results(over)
        last = {"end": ends, "_end": terminated.copy()} if over else {}
        if mode == AutoresetMode.SAME_STEP and over:
            last = self._final(over, terminated, self._info() | last)
            were_over, over = over, []
        self._begin(were_over)
        self._over = over
        # The trick limit is a rule with a result of its own, so it too is no truncation.
        return games.observe(), rewards, terminated, np.zeros_like(terminated), self._info() | last

    def view(self, row: int) -> View:
        """What the learner sees in one game, as a bot gets it."""
        return self._view(row, self._games.seats[row])

    def _view(self, row: int, seat: int) -> View:
        if row not in self._ids:
            self._ids[row] = next(game_ids)
        seed = self._games.seed_of(row)
        return view_of(self._games.states[row], seat, seed=seed, game=self._ids[row])

    def _begin(self, rows: list[int]) -> None:
        for _ in range(DEALS_TRIED):
            if not rows:
                return
            if self._ids:
                for row in rows:
                    self._ids.pop(row, None)
            self._games.deal(rows)
            self._let_others_play(rows)
            rows = self._games.over(rows)
            self.skipped_games += len(rows)
            self.skipped_points += sum(self._games.results(rows)[0])
        raise no_choices(self._games.states[0].rules)

    def _let_others_play(self, rows: list[int]) -> None:
        games = self._games
        while rows := games.play_others(rows):
            if self._opponent:
                actions = np.asarray(self._opponent(games.observe_on_turn(rows)))
                if actions.shape != (len(rows),):
                    raise ArenaError(
                        f"The opponent was shown {len(rows)} games, and must give an action for "
                        f"each, not an array of shape {actions.shape}."
                    )
                games.play(rows, _whole_numbers(actions))
            elif self._sample:
                views = [self._view(row, games.states[row].turn) for row in rows]
                games.play(rows, self._sample.actions(views))

    def _info(self) -> dict[str, Any]:
        return {"seat": np.array(self._games.seats), "_seat": np.ones(self.num_envs, bool)}

    def _final(self, over: list[int], mask: NDArray[Any], info: dict[str, Any]) -> dict[str, Any]:
        seen, final = self._games.observe(), np.full(self.num_envs, None, object)
        final[over] = [{part: seen[part][row] for part in seen} for row in over]
        info["_seat"] = mask.copy()
        masks = {"_final_obs": mask.copy(), "_final_info": mask.copy()}
        return {"final_obs": final, "final_info": info} | masks

    def _one_each(self, values: ArrayLike, name: str) -> NDArray[Any]:
        array = np.asarray(values)
        if array.shape != (self.num_envs,):
            raise ArenaError(
                f"{name} needs one entry for each of the {self.num_envs} games, "
                f"not the shape {array.shape}."
            )
        return array


def _whole_numbers(actions: NDArray[Any]) -> list[int]:
    if actions.dtype.kind not in "iu":
        raise ArenaError(f"Actions are whole numbers, not {actions.dtype}. See action_of.")
    numbers: list[int] = actions.tolist()
    return numbers
