"""Search and learning against OpenSpiel, in one run: python benchmarks/library.py [ROUNDS]

Rates are for a second of one core's time. OpenSpiel plays its crazy_eights, so only the cost of a
decision or a step compares. Every round measures each subject once, and medians are printed.
"""

import random
import statistics
import sys
import time
from collections.abc import Callable
from itertools import cycle

from arena import search
from arena.rl import encode, env

TURN = 0.5  # seconds of CPU time
OPENINGS = 200
PLAYOUTS = 500  # for each move of a view

Work = Callable[[], float]
"""Does a little, and says how much."""


def rate_of(work: Work) -> float:
    done, began = 0.0, time.process_time()
    while (spent := time.process_time() - began) < TURN:
        done += work()
    return done / spent


def openings() -> list[search.Game]:
    return [search.new_game(seed=seed) for seed in range(OPENINGS)]


def playouts(policy: str) -> Work:
    views = cycle([game.view() for game in openings()])
    return lambda: PLAYOUTS * len(search.playouts(next(views), PLAYOUTS, policy=policy))


def decisions_in_a_playout() -> float:
    """Return the mean number of decisions in a playout, without forced draws and plays."""
    games = [guess for game in openings() for guess in search.samples(game.view(), 20)]
    decisions = 0
    for game in games:
        while not game.end:
            game.play(game.rng.choice(game.legal))
            decisions += 1
    return decisions / len(games)


def samples() -> Work:
    views = cycle([game.view() for game in openings()])
    return lambda: len([*search.samples(next(views), 100)])


def encodings(tricks: int) -> Work:
    """Return work that encodes the view that a bot gets after this many tricks."""
    views = []
    for game in openings():
        game.play_out("counter", tricks=tricks)
        if not game.end:
            views.append(game.view())
    assert views
    return lambda: len([encode(view) for view in views])


def vector_steps() -> Work:
    """Return work that plays the lowest legal action. Steps that only deal are not counted."""
    from arena.rl import vector_env  # earlier releases, which other rows are run on, have none

    games = vector_env(1024)
    seen, _ = games.reset(seed=0)

    def step() -> int:
        nonlocal seen
        masks = seen["action_mask"]
        seen = games.step(masks.argmax(axis=1))[0]
        return int(masks.any(axis=1).sum())

    return step


def pettingzoo_steps() -> Work:
    table, rng = env(), random.Random(0)
    table.reset(seed=0)

    def play_game() -> int:
        steps = 0
        table.reset()
        for _ in table.agent_iter():
            seen, _, over, _, _ = table.last()
            table.step(None if over else rng.choice(seen["action_mask"].nonzero()[0]))
            steps += not over
        return steps

    return play_game


class OpenSpiel:
    def __init__(self) -> None:
        import pyspiel

        self._evaluate_bots = pyspiel.evaluate_bots
        self._rng = random.Random(0)
        game = pyspiel.load_game("crazy_eights")
        self._bots = [
            pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())
        ]
        dealt = [self._at_a_decision(game.new_initial_state()) for _ in range(OPENINGS)]
        self._openings = cycle(dealt)

    def playout(self) -> int:
        """Return work that plays an OpenSpiel game entirely in C++."""
        self._evaluate_bots(next(self._openings).clone(), self._bots, self._rng.getrandbits(30))
        return 1

    def steps(self) -> int:
        """Return work that plays an OpenSpiel game from Python, observing at each step."""
        steps, state = 0, next(self._openings).clone()
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(self._rng.choice(state.legal_actions()))
            self._at_a_decision(state)
            steps += 1
        return steps

    def _at_a_decision(self, state: object) -> object:
        while state.is_chance_node():
            state.apply_action(self._rng.choice(state.legal_actions()))
        return state


def main(rounds: int = 5) -> None:
    peer = OpenSpiel()
    subjects = {
        "random playouts": playouts("random"),
        "counter's playouts": playouts("counter"),
        "OpenSpiel's playouts": peer.playout,
        "samples": samples(),
        "vector_env(1024), steps": vector_steps(),
        "PettingZoo environment, steps": pettingzoo_steps(),
        "OpenSpiel from Python, steps": peer.steps,
        "encode at trick 1": encodings(0),
        "encode at trick 150": encodings(149),
    }
    rates = [{name: rate_of(work) for name, work in subjects.items()} for _ in range(rounds)]
    for name in subjects:
        print(f"{name:32}{statistics.median(found[name] for found in rates):12,.0f} a CPU second")

    def ratio(ours: str, theirs: str) -> float:
        return statistics.median(found[ours] / found[theirs] for found in rates)

    ours = decisions_in_a_playout()
    theirs = statistics.mean(peer.steps() for _ in range(10 * OPENINGS))
    decisions = ratio("random playouts", "OpenSpiel's playouts") * ours / theirs
    print(
        f"decisions in playouts: {decisions:.1f} x OpenSpiel's "
        f"({ours:.1f} in one of ours, {theirs:.1f} in one of theirs)"
    )
    steps = ratio("vector_env(1024), steps", "OpenSpiel from Python, steps")
    print(f"steps of vector_env: {steps:.1f} x OpenSpiel's")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
