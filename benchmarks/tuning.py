"""How far does `arena tune` get, and how often does it claim a gain that is not there?

    python benchmarks/tuning.py gain [--seeds 5] [--max-time 300 | --rounds N]
    python benchmarks/tuning.py luck [--runs 2000]

`gain` tunes examples/tunable.py against `counter`, and gives a random search as many games as that
search had. Both winners are then scored on the same new deals. `luck` gives the real verdict two
equal bots that play by chance, with deals drawn from a pool of real games. Exits with 1 if a figure
misses its target.
"""

import argparse
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from game_pools import play_deals
from verdicts import Figure

from arena import api
from arena.records.params import Values
from arena.results.ratings import DEFAULT_MARGIN
from arena.results.ratings.paired import paired_comparison
from arena.roster.params import declared, with_values
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.listener import Listener
from arena.workbench.tune.plan import DEFAULT_DEALS, DEFAULT_MAX_DEALS
from arena.workbench.tune.space import Space
from arena.workbench.tune.trials import Reporter, Trials
from arena.workbench.tune.tuner import confirming_looks

BOT = Path(__file__).parent.parent / "examples" / "tunable.py"
TARGET = 0.48
RANDOM_DEALS = 2 * DEFAULT_DEALS  # for each candidate


def cpu_seconds() -> float:
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(used.ru_utime + used.ru_stime for used in map(resource.getrusage, whose))


def rivals(tuned: Values, games: int, seed: int, deals: int) -> list[float]:
    """The scores of the tuned values, and of the best of a random search with `games` games."""
    with TemporaryDirectory() as folder:
        conditions, field = Conditions(db=Path(folder, "arena.db")), Field(Path("bots"), None)
        start, opponent = field.bundles[field.add(str(BOT))], field.add("counter")
        space, rng = Space(declared(start).values()), np.random.default_rng(seed)
        points = rng.random((games // (2 * RANDOM_DEALS), len(space.start)))
        tried = [with_values(start, space.values_at(point.tolist())) for point in points]
        reporter = Reporter(Listener())
        with open_workers(conditions, field, reporter) as workers:
            trials = Trials(workers, conditions, field, [opponent], str(seed), reporter)
            scores = np.mean(trials.play(tried, "random search", RANDOM_DEALS, None), axis=1)
            winners = [with_values(start, tuned), tried[scores.argmax()]]
            return np.mean(trials.play(winners, "scoring", deals, None), axis=1).tolist()


def gain(options: argparse.Namespace) -> Iterator[Figure]:
    reached, budget = (
        [],
        {"rounds": options.rounds} if options.rounds else {"max_time": options.max_time},
    )
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        before = cpu_seconds()
        found = api.tune(BOT, against="counter", seed=seed, db=None, **budget)
        cost = f"{found.played:,} games, {cpu_seconds() - before:.0f} s of CPU"
        tuned, by_chance = rivals(found.params, found.search_games, seed, options.deals)
        reached.append(tuned >= TARGET)
        yield Figure(f"seed {seed}: tuned ({cost}), {found.verdict}", tuned, shown_as=".3f")
        yield Figure(f"seed {seed}: random search", by_chance, shown_as=".3f")
    yield Figure(f"seeds that reach {TARGET}", float(np.mean(reached)), least=0.8)


def luck(options: argparse.Namespace) -> Iterator[Figure]:
    """The verdict's deals are new, so it does not matter which equal the search came up with."""
    outcomes = play_deals(("chance", "lowest"), 2_400)
    points = [np.mean([("0" in won) / len(won) for won in outcome]) for outcome in outcomes]
    shares = np.array([*outcomes.values()]) / outcomes.total()
    rng, claims = np.random.default_rng(options.first_seed), 0
    for _ in range(options.runs):
        new, old = rng.choice(points, (2, DEFAULT_MAX_DEALS), p=shares)
        for deals in confirming_looks(DEFAULT_DEALS, DEFAULT_MAX_DEALS):
            found = paired_comparison(new[:deals], old[:deals], games=0, margin=DEFAULT_MARGIN)
            if found.verdict != "undecided":
                break
        claims += found.verdict == "better"
    yield Figure(f"gains claimed in {options.runs:,} runs", claims / options.runs, most=0.065)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["gain", "luck"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--max-time", type=float, default=300)
    parser.add_argument("--rounds", type=int, help="in place of --max-time, for a busy host")
    parser.add_argument("--deals", type=int, default=2000, help="on which the winners are scored")
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()
    missed = False
    for figure in {"gain": gain, "luck": luck}[options.what](options):
        print(figure, flush=True)
        missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
