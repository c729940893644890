"""Page One as a Gymnasium vector environment: one episode is one game, from one seat."""

from collections.abc import Sequence
from random import Random
from typing import Any, Final

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from arena.compiled import warn_if_plain
from arena.environments.arguments import Opponents, whole_numbers
from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.game.view import View
from arena.rl.actions import ACTIONS
from arena.rl.batch import Batch
from arena.rl.encoding import Observation, layout

_HIGHEST: Final = {1: 1, 2: 8}  # the upper bound of the numbers in each version of the encoding


def observation_space(version: int) -> spaces.Dict:
    size = max(part.stop for part in layout(version).values())
    return spaces.Dict(
        observation=spaces.Box(0, _HIGHEST[version], (size,), np.float32),
        action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
    )


class PageOneVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Many games side by side, each with the learner in one seat.

    A game in which the learner never has a choice is skipped. To compute a fair score, add in
    `skipped_games` and `skipped_points`.
    """

    def __init__(
        self,
        n: int,
        rules: Rules,
        players: int,
        opponents: Opponents,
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

        self._opponents, self._version = opponents, version
        self._batch = Batch(rules, players, n, opponents.all)
        self._games, self._rows = self._batch.games, self._batch.rows
        self._over: list[int] | None = None  # rows whose last step ended their game
        warn_if_plain("vector_env")

    @property
    def skipped_games(self) -> int:
        """The number of games since `reset` in which the learner never had a choice."""
        return self._batch.skipped_games

    @skipped_games.setter
    def skipped_games(self, games: int) -> None:
        self._batch.skipped_games = games

    @property
    def skipped_points(self) -> float:
        """The learning agent's points in the games that ended before it had any choice to make."""
        return self._batch.skipped_points

    @skipped_points.setter
    def skipped_points(self, points: float) -> None:
        self._batch.skipped_points = points

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Deal new games. A seed, or a seed for each game, fixes these and all later deals."""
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
        self._batch.begin(rows)
        return self._games.observe(self._version), self._info()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Take an action in each game. An illegal action raises, and changes no game."""
        mode, games, were_over = self.metadata["autoreset_mode"], self._games, self._over
        if were_over is None or (were_over and mode == AutoresetMode.DISABLED):
            raise ResetNeeded("Call reset before step, and after a game if autoreset is disabled.")
        playing = np.ones(self.num_envs, bool)
        playing[were_over] = False
        rows = playing.nonzero()[0].tolist()
        self._batch.play(rows, whole_numbers(self._one_each(actions, "actions")[playing]))

        over = games.over(rows, self._batch.rules.trick_limit)
        at = np.array(over, np.intp)
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        ends = np.full(self.num_envs, None, object)
        terminated[at] = True
        rewards[at], ends[at] = games.results(over)
        last = {"end": ends, "_end": terminated.copy()} if over else {}
        if mode == AutoresetMode.SAME_STEP and over:
            last = self._final(over, terminated, self._info() | last)
            were_over, over = over, []
        self._batch.begin(were_over)
        self._over = over
        # Reaching the trick limit is a tie under the rules, so it is not a truncation.
        return (
            games.observe(self._version),
            rewards,
            terminated,
            np.zeros_like(terminated),
            self._info() | last,
        )

    def view(self, row: int) -> View:
        """Return what the learning agent sees in game number `row`, as the `View` for a bot."""
        return self._batch.view(row, self._games.seats[row])

    def action_masks(self) -> NDArray[np.bool_]:
        """Return a row for each game, with True for each legal action."""
        return self._games.observe(1)["action_mask"].astype(bool)

    def close_extras(self, **_: Any) -> None:
        """Stop the processes of any sandboxed opponents."""
        self._opponents.close()

    def _info(self) -> dict[str, Any]:
        return {"seat": np.array(self._games.seats), "_seat": np.ones(self.num_envs, bool)}

    def _final(self, over: list[int], mask: NDArray[Any], info: dict[str, Any]) -> dict[str, Any]:
        seen, final = self._games.observe(self._version), np.full(self.num_envs, None, object)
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
