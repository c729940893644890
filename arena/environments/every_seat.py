"""Page One as a PettingZoo AEC environment: one episode is one game."""

from random import Random
from typing import Any, Final, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from arena.environments.vector import observation_space
from arena.errors import ArenaError
from arena.game.rules import MAX_PLAYERS, Rules
from arena.game.view import View
from arena.rl.actions import ACTIONS, action_of, move_of
from arena.rl.batch import DEALS_TRIED, no_choices
from arena.rl.encoding import Observation, layout, new_tracker, observe_all
from arena.search import Game, new_game

_RENDER_MODES: Final = ("ansi", "human")
_HAND: Final = layout(1)["hand"]
_VIEW_SIZE: Final = max(part.stop for part in layout(1).values())
_STATE_SIZE: Final = _VIEW_SIZE + (MAX_PLAYERS + 1) * _HAND.stop + MAX_PLAYERS


class EverySeatEnv(AECEnv[str, Observation, SupportsIndex | None]):  # type: ignore[misc]
    """A PettingZoo environment with an agent in each seat.

    An agent acts whenever a bot would be asked for a move. Its reward is its points for the
    game."""

    def __init__(self, players: int, rules: Rules, version: int, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise ArenaError(f'render_mode must be "ansi", "human" or None, not {render_mode!r}.')
        self._game = new_game(players=players, rules=rules)
        self._dealer, self._version = Random(), version
        self.state_space = spaces.Box(0, 1, (_STATE_SIZE,), np.float32)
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
        """Deal a new game. A seed fixes this deal and the deals of later resets."""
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
        """Take the selected agent's action. An illegal action raises, and changes nothing."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ArenaError("The action can be None only after the game. Choose a legal action.")
        game = self._game
        game.play(move_of(action))
        self.agent_selection = self.possible_agents[game.seat]
        if game.end:
            # Reaching the trick limit is a tie under the rules, so it is not a truncation.
            self.terminations = dict.fromkeys(self.agents, True)
            self.rewards = dict(zip(self.agents, game.points, strict=True))
            self.infos = {agent: {"end": game.end} for agent in self.agents}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        game = self._game
        trackers = [new_tracker(game.rules, game.players)] if self._version == 2 else None
        seen = observe_all([game._state], [self._seat_of(agent)], trackers)
        return {name: rows[0] for name, rows in seen.items()}

    def state(self) -> NDArray[np.float32]:
        """Return the whole game, hidden cards included, for a centralised critic.

        The vector has seat 0's observation in version 1, the hands of six seats, each card's
        nearness to the top of the stock, and a flag for the seat on turn.
        """
        game = self._game
        seen = observe_all([game._state] * game.players, [*range(game.players)], None)[
            "observation"
        ]
        cards, on_turn = np.zeros((MAX_PLAYERS + 1, _HAND.stop)), np.zeros(MAX_PLAYERS)
        cards[: game.players] = seen[:, _HAND]
        stock = cards[-1]
        for depth, card in enumerate(game.stock):
            number = action_of(card)
            stock[number + bool(stock[number])] = 1 - depth / len(stock)  # a second joker goes last
        on_turn[game.seat] = not game.end
        return np.concatenate([seen[0], cards.ravel(), on_turn], dtype=np.float32)

    def view(self, agent: str) -> View:
        """Return what `agent` can see as a `View`, so that any bot can choose that agent's move."""
        return self._game.view(self._seat_of(agent))

    def _seat_of(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise ArenaError(f"No agent is named {agent!r}. Use one of {self.possible_agents}.")
        return self.possible_agents.index(agent)

    def render(self) -> str | None:
        """Show every hand. The text is returned in the mode "ansi", and printed in "human"."""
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
        """Do nothing, because this environment holds no resources."""

    def _deal(self) -> Game:
        """Deal a game in which at least one player has a choice to make.

        Forced moves are played automatically, so a game can end before anyone has had a choice.
        """
        players, rules = self._game.players, self._game.rules
        for _ in range(DEALS_TRIED):
            game = new_game(players=players, rules=rules, seed=self._dealer.getrandbits(64))
            if not game.end:
                return game
        raise no_choices(rules)
