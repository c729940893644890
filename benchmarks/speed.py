"""Decisions a second, side by side in one run: python benchmarks/speed.py [ROUNDS]

The games differ, so the ratios compare what a harness costs for each decision.
Hosts drift, so all are measured in turn, round after round, and medians are shown.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import rlcard
from pelita.game import run_game
from pelita.maze_generator import generate_maze
from whole_command import tournament, write_bots

from arena.game.deal import Deal
from arena.game.rules import CLASSIC

SECONDS = 3
HISTORIAN = "def play(view):\n    return view.legal[len(view.history) % len(view.legal)]\n"
PELITA_BOT = "TEAM_NAME = 'instant'\ndef move(bot, state):\n    return bot.legal_positions[0]\n"


def rate_of(play_game: Callable[[], int]) -> float:
    decisions, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS:
        decisions += play_game()
    return decisions / elapsed


def baseline(_: Path) -> float:
    environment = rlcard.make("uno")

    def play_game() -> int:
        steps, (state, _) = 0, environment.reset()
        while not environment.is_over():
            state, _ = environment.step(next(iter(state["legal_actions"])))
            steps += 1
        return steps

    return rate_of(play_game)


def engine(_: Path) -> float:
    rng = random.Random(0)

    def play_game() -> int:
        steps, state = 0, Deal(CLASSIC, 2, rng.randbytes(16)).start()
        while state.end is None:
            state.play(rng.choice(state.legal))
            steps += 1
        return steps

    return rate_of(play_game)


def pelita(folder: Path) -> float:
    team = folder / "instant.py"
    team.write_text(PELITA_BOT)
    maze = generate_maze(rng=random.Random(0))

    def play_game() -> int:
        state = run_game([str(team)] * 2, layout_dict=maze, print_result=False)
        assert not any(state["fatal_errors"]), state["fatal_errors"]
        return (state["round"] - 1) * 4 + state["turn"] + 1

    return rate_of(play_game)


def command(games: int, players: int = 2, **bots: tuple[str, ...]) -> Callable[[Path], float]:
    def measure(folder: Path) -> float:
        write_bots(folder, max(4, players), **bots)
        deals = -(-games // (12 if players == 2 else players))
        return tournament(folder, "--players", players, "--deals", deals, "--workers", 2).rate

    return measure


SUBJECTS = {
    "baseline: RLCard's UNO, one process": baseline,
    "arena, 2 seats, 200,000 games": command(200_000),
    "arena, 2 seats, 50,000 games": command(50_000),
    "arena, 4 seats, 100,000 games": command(100_000, 4),
    "arena, 6 seats, 100,000 games": command(100_000, 6),
    "arena, bots read view.history": command(100_000, sources=(HISTORIAN,)),
    "the engine alone, one process": engine,
    "Pelita, its own game": pelita,
}


def main(rounds: int = 3) -> None:
    rates: dict[str, list[float]] = {name: [] for name in SUBJECTS}
    for _ in range(rounds):
        for name, measure in SUBJECTS.items():
            with tempfile.TemporaryDirectory() as folder:
                rates[name].append(measure(Path(folder)))
    medians = {name: statistics.median(found) for name, found in rates.items()}
    first, *_, last = medians.values()
    print(f"{'':38}{'decisions/s':>12}{'x baseline':>12}{'x Pelita':>10}  each round")
    for name, rate in medians.items():
        each = " ".join(f"{found:,.0f}" for found in rates[name])
        print(f"{name:38}{rate:12,.0f}{rate / first:12.2f}{rate / last:10.1f}  {each}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
