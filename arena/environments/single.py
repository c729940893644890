"""Page One as a single Gymnasium environment, which is registered as PageOne-v0."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.environments import vector_env
from arena.errors import ArenaError
from arena.game.view import View
from arena.rl.actions import action_of, move_of
from arena.rl.encoding import Observation


class PageOneEnv(gymnasium.Env[Any, SupportsIndex]):
    """A Gymnasium environment in which an episode is one card game, played from one seat.

    `options` are the keywords of `vector_env`.

    With `flat`, an observation is a single vector, and the mask comes from `action_masks`.
    Gymnasium expects every action to be accepted, so an illegal action loses the game, as it does
    for a bot.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, *, flat: bool = False, render_mode: str | None = None, **options: Any
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise ArenaError(f'render_mode must be "ansi" or None, not {render_mode!r}.')
        self.render_mode, self._flat = render_mode, flat
        self._games = vector_env(1, autoreset_mode="Disabled", **options)
        self._seen: Observation | None = None
        self._over = False
        space: Any = self._games.single_observation_space
        self.observation_space = space["observation"] if flat else space
        self.action_space = self._games.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a new game, and move the learning agent to the next seat.

        A `seed` fixes this deal and all later deals.
        """
        super().reset(seed=seed)
        self._seen, info = self._games.reset(seed=seed)
        self._over = False
        return self._observation(), self._info(info)

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action, and play on to the learner's next choice or the end of the game."""
        if self._seen is None or self._over:
            raise gymnasium.error.ResetNeeded("Call reset before the first step of each game.")
        number = action_of(move_of(action))
        if not self._seen["action_mask"][0, number]:
            self._over = True
            info = {"seat": [self.view().seat], "end": ["forfeit"]}
            return self._observation(), 0.0, True, False, self._info(info)
        self._seen, rewards, over, _, info = self._games.step([number])
        self._over = bool(over[0])
        return self._observation(), float(rewards[0]), self._over, False, self._info(info)

    def action_masks(self) -> NDArray[np.bool_]:
        """Return True for each legal action. sb3-contrib's MaskablePPO calls this method."""
        mask: NDArray[np.bool_] = self._games.action_masks()[0]
        return mask

    def view(self) -> View:
        """Return what the learning agent can see, as the `View` that a bot would be given."""
        return self._games.view(0)

    def render(self) -> Any:
        """Return the learner's hand and the trick as text, if `render_mode` is "ansi"."""
        if self.render_mode is None:
            return None
        view = self.view()
        trick = " ".join(card for _, card in view.trick) or "-"
        return f"hand: {' '.join(view.hand)}   trick: {trick}   hand sizes: {view.hand_sizes}"

    def close(self) -> None:
        """Stop the processes of any sandboxed opponents."""
        self._games.close()

    def _observation(self) -> Any:
        assert self._seen is not None
        seen = {name: rows[0].copy() for name, rows in self._seen.items()}
        return seen["observation"] if self._flat else seen

    def _info(self, info: dict[str, Any]) -> dict[str, Any]:
        assert self._seen is not None
        own = {"seat": int(info["seat"][0]), "action_mask": self._seen["action_mask"][0].copy()}
        return own | ({"end": info["end"][0]} if self._over else {})
