"""Measures the strength of the sample bots, in sandboxed games through the real command.

    python benchmarks/strength.py [--deals 2000] [--workers N] [levels] [champion] [searcher] [time]

Exits with 1 if a figure misses its target. docs/levels.md and docs/search.md quote the figures.
"""

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from whole_command import arena

from arena.game.rules import MIN_PLAYERS, RULE_SETS, Rules
from arena.roster.discover import sample_paths
from arena.search import new_game
from arena.search.sample_bots import LEVELS

SEED = "strength"
LEVEL_DEALS = 5_000
TIMED_GAMES = 10
LONGEST_MOVE = 0.1  # seconds: a tenth of the default move time

Figure = tuple[bool, str]
"""Whether a figure meets its target, and the figure as text."""


def answer_of(options: argparse.Namespace, *arguments: object) -> dict[str, Any]:
    workers = ["--workers", options.workers] if options.workers else []
    command = arena(*arguments, *workers, "--seed", SEED, "--format", "json")
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(command, cwd=empty, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def score(
    options: argparse.Namespace,
    bot: str,
    rival: str,
    deals: int,
    target: float,
    rules: str = "classic",
    players: int = 2,
) -> Figure:
    """Play `bot` among copies of `rival`. The deals are fixed, because stopping early flatters."""
    table = ("--rules", rules, "--players", players, "--min-deals", deals, "--max-deals", deals)
    answer = answer_of(options, "compare", bot, rival, *table)
    mean, low, high = (1 / players + answer[key] for key in ("difference", "low", "high"))
    faults = answer["new_faults"] + answer["old_faults"]
    return mean >= target and not faults, (
        f"{bot} against {rival}, {rules}, {players} seats: {mean:.3f} ({low:.3f} to {high:.3f}) "
        f"over {deals:,} deals, {faults} faults; target {target}"
    )


def level_figures(options: argparse.Namespace) -> Iterator[Figure]:
    for below, level in pairwise(LEVELS):
        target = 0.56 if level in ("learned", "champion") else 0.53
        yield score(options, level, below, LEVEL_DEALS, target)
    yield score(options, "counter", "chance", LEVEL_DEALS, target=0.66)


def champion_figures(options: argparse.Namespace) -> Iterator[Figure]:
    yield score(options, "champion", "counter", LEVEL_DEALS, target=0.59)
    yield score(options, "champion", "learned", options.deals, target=0.53, rules="family")
    yield score(options, "champion", "learned", options.deals, target=0.25, players=4)


def searcher_figures(options: argparse.Namespace) -> Iterator[Figure]:
    answer = answer_of(options, "compare", "searcher", "counter")
    verdict, games = answer["verdict"], answer["games"]
    yield verdict == "better", f"arena compare searcher counter: {verdict} after {games:,} games"
    yield score(options, "searcher", "counter", options.deals, target=0.54)


def searcher_times(rules: Rules | str = "classic", players: int = 2) -> list[float]:
    """Return the processor time of each move in this process, with the searcher in every seat."""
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
    "levels": level_figures,
    "champion": champion_figures,
    "searcher": searcher_figures,
    "time": time_figures,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--deals", type=int, default=2000, help="for searcher and other tables")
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
