"""Page One as a PettingZoo AEC environment: one episode is one game."""

from random import Random
from typing import Any, Final, SupportsIndex

from gymnasium import spaces
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.game.view import View
from arena.rl.actions import ACTIONS, move_of
from arena.rl.encoding import Observation, observe
from arena.rl.vector import DEALS_TRIED, no_choices, observation_space
from arena.search import Game, new_game

_RENDER_MODES: Final = ("ansi", "human")


class PageOneEnv(AECEnv[str, Observation, SupportsIndex | None]):  # type: ignore[misc]
    """Agents are asked when a bot would be, and are rewarded with a tournament's points."""

    def __init__(
        self, players: int, rules: Rules | str, version: int, render_mode: str | None
    ) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise ArenaError(f'render_mode must be "ansi", "human" or None, not {render_mode!r}.')
        self._game = new_game(players=players, rules=rules)
        self._dealer = Random()
        self.render_mode = render_mode
        self.metadata = {
            "name": f"page_one_v{version}",
            "render_modes": list(_RENDER_MODES),
            "is_parallelizable": False,
        }
        self.possible_agents = [f"seat_{seat}" for seat in range(self._game.players)]
        self.observation_spaces = {
            agent: observation_space(version) for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.Discrete(len(ACTIONS)) for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game. A seed fixes this deal and those of later resets without one."""
        if seed is not None:
            self._dealer = Random(int(seed))  # Random refuses NumPy's integers
        self._game = self._deal()
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[self._game.seat]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, str]] = {agent: {} for agent in self.agents}
        if self.render_mode == "human":
            self.render()

    def step(self, action: SupportsIndex | None) -> None:
        """An illegal action raises, and leaves the game as it was."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ArenaError("None is the action only once the game is over. Pick from the mask.")
        game = self._game
        game.play(move_of(action))
        self.agent_selection = self.possible_agents[game.seat]
        if game.end:
            # The trick limit is a rule with a result of its own, so it too is no truncation.
            self.terminations = dict.fromkeys(self.agents, True)
            self.rewards = dict(zip(self.agents, game.points, strict=True))
            self.infos = {agent: {"end": game.end} for agent in self.agents}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        return observe(self._game._state, self._seat_of(agent))

    def view(self, agent: str) -> View:
        """What the agent sees, as a bot gets it: with this, any bot can be an opponent."""
        return self._game.view(self._seat_of(agent))

    def _seat_of(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise ArenaError(f"No agent is named {agent!r}. Use one of {self.possible_agents}.")
        return self.possible_agents.index(agent)

    def render(self) -> str | None:
        """The table with every hand showing: returned for "ansi", printed for "human"."""
        game = self._game
        lines = [
            f"{'>' if seat == game.seat and not game.end else ' '} {agent}: {' '.join(hand)}"
            for seat, (agent, hand) in enumerate(zip(self.possible_agents, game.hands, strict=True))
        ]
        table = [f"({game.upcard})"] * bool(game.upcard) + [card for _, card in game.trick]
        lines.append(f"  trick: {' '.join(table) or '-'}   stock: {game.stock_size}")
        if game.end:
            lines.append(f"  end: {game.end}")
        text = "\n".join(lines)
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Nothing is held open."""

    def _deal(self) -> Game:
        """PettingZoo needs a first move, and under house rules a game can end without one."""
        players, rules = self._game.players, self._game.rules
        for _ in range(DEALS_TRIED):
            game = new_game(players=players, rules=rules, seed=self._dealer.getrandbits(64))
            if not game.end:
                return game
        raise no_choices(rules)
