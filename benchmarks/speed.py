"""Decisions a second, side by side in one run: python benchmarks/speed.py [ROUNDS]

The games differ, so the ratios compare what a harness costs for each decision.
Hosts drift from second to second, so each subject takes turns with the baseline.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import rlcard
from pelita.game import run_game
from pelita.maze_generator import generate_maze
from whole_command import LIKE_THE_SAMPLES, tournament, write_bots

from arena import compiled
from arena.search.sample_bots import sample_paths

TURN = 1.0  # seconds
TURNS = 5  # of a subject that could go on for ever
HISTORIAN = "def play(view):\n    return view.legal[len(view.history) % len(view.legal)]\n"
PELITA_BOT = "TEAM_NAME = 'instant'\ndef move(bot, state):\n    return bot.legal_positions[0]\n"

Subject = Callable[[Path, Callable[[], None]], float]
"""Given a folder, and what to call between its turns, it gives its rate."""


def rate_of(play_game: Callable[[], int]) -> float:
    decisions, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < TURN:
        decisions += play_game()
    return decisions / elapsed


def baseline() -> float:
    environment = rlcard.make("uno")

    def play_game() -> int:
        steps, (state, _) = 0, environment.reset()
        while not environment.is_over():
            state, _ = environment.step(next(iter(state["legal_actions"])))
            steps += 1
        return steps

    return rate_of(play_game)


def two_baselines(_: Path) -> float:
    """What the host's second core is worth: two virtual cores may be one real one."""
    with ProcessPoolExecutor(2) as pool:
        return sum(future.result() for future in [pool.submit(baseline), pool.submit(baseline)])


def pelita(folder: Path) -> float:
    team = folder / "instant.py"
    team.write_text(PELITA_BOT)
    maze = generate_maze(rng=random.Random(0))

    def play_game() -> int:
        state = run_game([str(team)] * 2, layout_dict=maze, print_result=False)
        assert not any(state["fatal_errors"]), state["fatal_errors"]
        return (state["round"] - 1) * 4 + state["turn"] + 1

    return rate_of(play_game)


def in_turns(measure: Callable[[Path], float]) -> Subject:
    def subject(folder: Path, give_way: Callable[[], None]) -> float:
        rates = [measure(folder)]
        for _ in range(TURNS - 1):
            give_way()
            rates.append(measure(folder))
        return statistics.mean(rates)

    return subject


def command(
    games: int,
    players: int = 2,
    prefix: tuple[str, ...] = (),
    sources: tuple[str, ...] = LIKE_THE_SAMPLES,
    workers: int = 2,
) -> Subject:
    def subject(folder: Path, give_way: Callable[[], None]) -> float:
        write_bots(folder, max(4, players), sources)
        deals = -(-games // (12 if players == 2 else players))
        options = ("--players", players, "--deals", deals, "--workers", workers)
        return tournament(folder, *options, prefix=prefix, meanwhile=give_way, every=2 * TURN).rate

    return subject


ONE_CORE = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
SUBJECTS = {
    "arena, 2 seats, 150,000 games": command(150_000),
    "the same on one core": command(150_000, prefix=ONE_CORE, workers=1),
    "plain Python, 50,000 games": command(50_000, prefix=("env", f"{compiled.SWITCH}=1")),
    "bots read view.history": command(150_000, sources=(HISTORIAN,)),
    "6 seats, 150,000 games": command(150_000, 6),
    "the baseline in two processes": in_turns(two_baselines),
    "Pelita, its own game": in_turns(pelita),
}


def real_bots() -> str:
    """`counter` against a copy of itself. Their games are long, and the time is mostly theirs."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_bots(Path(scratch), 2, (sample_paths()["counter"].read_text(),))
        run = tournament(folder, "--deals", 5_000, "--workers", 2)
    return f"{run.games:,} games, {run.decisions:,} decisions, {run.seconds:.1f} s"


def side_by_side(subject: Subject) -> tuple[float, float]:
    """Its rate, and the baseline's before, between and after its turns."""
    baselines = [baseline()]
    with tempfile.TemporaryDirectory() as folder:
        rate = subject(Path(folder), lambda: baselines.append(baseline()))
    return rate, statistics.mean([*baselines, baseline()])


def main(rounds: int = 3) -> None:
    if not compiled.in_use():
        print("Nothing is compiled here, so every row is plain Python. See `arena doctor`.")
    baselines = []
    rates: dict[str, list[float]] = {name: [] for name in SUBJECTS}
    ratios: dict[str, list[float]] = {name: [] for name in SUBJECTS}
    for _ in range(rounds):
        for name, subject in SUBJECTS.items():
            rate, beside = side_by_side(subject)
            baselines.append(beside)
            rates[name].append(rate)
            ratios[name].append(rate / beside)
    print(
        f"baseline, RLCard's UNO in one process: {statistics.median(baselines):,.0f} decisions/s "
        f"({min(baselines):,.0f} to {max(baselines):,.0f})"
    )
    print(f"{'':36}{'decisions/s':>12}{'x Pelita':>10}{'x baseline':>12}  each round")
    peer = statistics.median(rates["Pelita, its own game"])
    for name in SUBJECTS:
        rate, ratio = statistics.median(rates[name]), statistics.median(ratios[name])
        each = " ".join(f"{found:.2f}" for found in ratios[name])
        print(f"{name:36}{rate:12,.0f}{rate / peer:10.0f}{ratio:12.2f}  {each}")
    print(f"counter against counter: {real_bots()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
