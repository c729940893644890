"""How far does `arena tune` get, and how often does it claim a gain that is not there?

    python benchmarks/tuning.py gain [--seeds 5] [--max-time 300 | --rounds N] [--trick-limit N]
    python benchmarks/tuning.py luck [--runs 2000]

`gain` tunes examples/tunable.py against `counter`, and gives a random search as many games as that
search had. Both winners are then scored on the same new deals, always with the usual trick limit.
`luck` gives the real verdict two equal bots that play by chance, with deals drawn from a pool of
real games. Exits with 1 if a figure misses its target.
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

from arena import Rules, api
from arena.records.params import Values, spelled_out
from arena.records.tomlfile import chosen_rules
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


def scores(tried: list[Values], seed: str, deals: int, rules: Rules | None = None) -> list[float]:
    with TemporaryDirectory() as folder:
        conditions = Conditions(db=Path(folder, "arena.db"), **{"rules": rules} if rules else {})
        field, reporter = Field(Path("bots"), None), Reporter(Listener())
        start, opponent = field.bundles[field.add(str(BOT))], field.add("counter")
        with open_workers(conditions, field, reporter) as workers:
            trials = Trials(workers, conditions, field, [opponent], seed, reporter)
            bundles = [with_values(start, values) for values in tried]
            return np.mean(trials.play(bundles, "benchmark", deals, None), axis=1).tolist()


def random_search(games: int, seed: int, trick_limit: int | None) -> Values:
    field = Field(Path("bots"), None)
    space = Space(declared(field.bundles[field.add(str(BOT))]).values())
    points = np.random.default_rng(seed).random((games // (2 * RANDOM_DEALS), len(space.start)))
    tried = [space.values_at(point.tolist()) for point in points]
    found = scores(tried, f"search {seed}", RANDOM_DEALS, chosen_rules(None, trick_limit))
    return tried[np.argmax(found)]


def gain(options: argparse.Namespace) -> Iterator[Figure]:
    budget = {"rounds": options.rounds} if options.rounds else {"max_time": options.max_time}
    limit, reached = options.trick_limit, []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        before = cpu_seconds()
        found = api.tune(BOT, against="counter", seed=seed, trick_limit=limit, db=None, **budget)
        print(
            f"seed {seed}: {found.verdict}, {spelled_out(found.params)}; {found.played:,} games, "
            f"{found.search_games:,} of them in the search; {cpu_seconds() - before:.0f} s of CPU",
            flush=True,
        )
        (tuned,) = scores([found.params], f"scoring {seed}", options.deals)
        reached.append(tuned >= TARGET)
        yield Figure(f"seed {seed}: tuned", tuned, shown_as=".3f")
        winner = random_search(found.search_games, seed, limit)
        (by_chance,) = scores([winner], f"scoring {seed}", options.deals)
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
    parser.add_argument("--trick-limit", type=int, help="in both searches")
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
