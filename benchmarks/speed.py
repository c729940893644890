"""Decisions a second, side by side in one run: python benchmarks/speed.py [ROUNDS]

The games differ, so the ratios compare what a harness costs for each decision.
Hosts drift from second to second, so each subject takes turns with the baseline.
"""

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
from whole_command import tournament, write_bots

from arena import compiled
from arena.game.deal import Deal
from arena.game.rules import CLASSIC

TURN = 1.0  # seconds
TURNS = 5  # of a subject that could go on for ever
HISTORIAN = "def play(view):\n    return view.legal[len(view.history) % len(view.legal)]\n"
LIKE_THE_SAMPLES = tuple(
    f"def play(view):\n    return {choose}(view.legal)\n"
    for choose in ("min", "max", "view.rng.choice")
)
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


def engine(_: Path) -> float:
    """Dealt and stepped as a worker does it, with no view, message or record."""
    rng = random.Random(0)

    def play_game() -> int:
        steps, state = 0, Deal(CLASSIC, 2, rng.randbytes(16)).start()
        while state.end is None:
            state.advance((state.choices & -state.choices).bit_length() - 1)  # the lowest card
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


def in_turns(measure: Callable[[Path], float]) -> Subject:
    def subject(folder: Path, give_way: Callable[[], None]) -> float:
        rates = [measure(folder)]
        for _ in range(TURNS - 1):
            give_way()
            rates.append(measure(folder))
        return statistics.mean(rates)

    return subject


def command(
    games: int, players: int = 2, prefix: tuple[str, ...] = (), **bots: tuple[str, ...]
) -> Subject:
    def subject(folder: Path, give_way: Callable[[], None]) -> float:
        write_bots(folder, max(4, players), **bots)
        deals = -(-games // (12 if players == 2 else players))
        options = ("--players", players, "--deals", deals, "--workers", 2)
        return tournament(folder, *options, prefix=prefix, meanwhile=give_way, every=2 * TURN).rate

    return subject


SUBJECTS = {
    "arena, 2 seats, 150,000 games": command(150_000),
    "the same as plain Python": command(150_000, prefix=("env", f"{compiled.SWITCH}=1")),
    "arena, 2 seats, 50,000 games": command(50_000),
    "arena, bots call min, max and rng": command(50_000, sources=LIKE_THE_SAMPLES),
    "arena, bots read view.history": command(50_000, sources=(HISTORIAN,)),
    "arena, 4 seats": command(40_000, 4),
    "arena, 6 seats": command(40_000, 6),
    "the baseline in two processes": in_turns(two_baselines),
    "the engine alone, one process": in_turns(engine),
    "Pelita, its own game": in_turns(pelita),
}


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


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
