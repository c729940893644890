"""How strong are the sample bots? Sandboxed games through the real command.

    python benchmarks/strength.py [--deals 2000] [--workers N] [counter] [searcher] [learned] [time]

Exits with 1 if a figure misses its target. docs/search.md quotes the figures.
"""

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from whole_command import arena

from arena.game.rules import MIN_PLAYERS, RULE_SETS, Rules
from arena.roster.discover import sample_paths
from arena.search import new_game

SEED = "strength"
COUNTER_DEALS = 10_000
LEARNED_DEALS = 5_000
TIMED_GAMES = 10
LONGEST_MOVE = 0.1  # seconds: a tenth of the default move time

Figure = tuple[bool, str]
"""Whether it meets its target, and its text."""


def answer_of(options: argparse.Namespace, *arguments: object) -> dict[str, Any]:
    workers = ["--workers", options.workers] if options.workers else []
    command = arena(*arguments, *workers, "--seed", SEED, "--format", "json")
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(command, cwd=empty, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def score(options: argparse.Namespace, bot: str, rival: str, deals: int, target: float) -> Figure:
    """A fixed number of deals, since a comparison that stops when sure tends to flatter."""
    ratings = answer_of(options, "tournament", bot, rival, "--deals", deals)["ratings"]
    row = next(row for row in ratings if row["bot"] == bot)
    faults = sum(row["faults"] for row in ratings)
    return row["score"] >= target and not faults, (
        f"{bot} against {rival}: {row['score']:.3f} ({row['score_low']:.3f} to "
        f"{row['score_high']:.3f}) over {deals:,} deals, {faults} faults; target {target}"
    )


def counter_figures(options: argparse.Namespace) -> Iterator[Figure]:
    yield score(options, "counter", "chance", COUNTER_DEALS, target=0.66)


def searcher_figures(options: argparse.Namespace) -> Iterator[Figure]:
    answer = answer_of(options, "compare", "searcher", "counter")
    verdict, games = answer["verdict"], answer["games"]
    yield verdict == "better", f"arena compare searcher counter: {verdict} after {games:,} games"
    yield score(options, "searcher", "counter", options.deals, target=0.54)


def learned_figures(options: argparse.Namespace) -> Iterator[Figure]:
    yield score(options, "learned", "counter", LEARNED_DEALS, target=0.56)


def searcher_times(rules: Rules | str = "classic", players: int = 2) -> list[float]:
    """Processor time of each move in this process, with the searcher in every seat."""
    play, times = runpy.run_path(sample_paths()["searcher"])["play"], []
    for seed in range(TIMED_GAMES):
        game = new_game(players=players, rules=rules, seed=seed)
        while not game.end:
            view, began = game.view(), time.process_time()
            move = play(view)
            times.append(time.process_time() - began)
            game.play(move)
    return times


def time_figures(_options: argparse.Namespace) -> Iterator[Figure]:
    for rules in RULE_SETS.values():
        for players in range(MIN_PLAYERS, rules.max_players + 1):
            times = searcher_times(rules, players)
            figure = (
                f"searcher, {rules.name}, {players} seats: {sum(times) / len(times) * 1000:.1f} ms "
                f"a move, {max(times) * 1000:.0f} ms at most, over {len(times):,} moves"
            )
            yield max(times) <= LONGEST_MOVE, figure


PARTS = {
    "counter": counter_figures,
    "searcher": searcher_figures,
    "learned": learned_figures,
    "time": time_figures,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--deals", type=int, default=2000, help="for searcher against counter")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {min(unknown)}; choose from {', '.join(PARTS)}")
    all_met = True
    for part in options.parts or PARTS:
        for met, figure in PARTS[part](options):
            print("ok    " if met else "MISSED", figure, flush=True)
            all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
