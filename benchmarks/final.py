"""How often a contest's final finds the right winner: python benchmarks/final.py [--finals N]

It simulates finals under the default settings, on two cores, among 30 bots that use their whole
clock. It exits with 1 if a figure misses its target.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from simulated_contest import PATH, Bot, FakeWorkers, contest_of

from arena.contest import places
from arena.contest.final import play_final
from arena.runs.listener import Listener

NAMES = [f"bot {letter}{digit}" for letter in "abcdef" for digit in "23456"]
LEAD = 0.04


def winners(lead: float, seed: int) -> tuple[list[str], str]:
    """Play one final, and return the bots in first place and the true leader."""
    leader = NAMES[seed % len(NAMES)]
    # Against the whole field, the leader then scores `lead` more than each of the 29 others.
    bots = {name: Bot(lead * 29 / 30 * (name == leader)) for name in NAMES}
    with contest_of(NAMES) as db:
        play_final(db, PATH, Listener(), FakeWorkers(bots, (lead, seed)).host)
        return [one.row.bot for one in places.finalists(db) if one.place == 1], leader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finals", type=int, default=100)
    seeds = range(parser.parse_args().finals)
    with ProcessPoolExecutor() as pool:
        led, equal = (list(pool.map(partial(winners, lead), seeds)) for lead in (LEAD, 0))
    figures = (
        (f"A leader {LEAD} ahead wins alone", [won == [best] for won, best in led], 0.85, 1),
        ("It is left out of first place", [best not in won for won, best in led], 0, 0.05),
        ("Among equal bots, one wins alone", [len(won) == 1 for won, _ in equal], 0, 0.1),
    )
    missed = False
    for what, outcomes, least, most in figures:
        met = least <= sum(outcomes) / len(outcomes) <= most
        print(f"{what:40}{sum(outcomes)} of {len(outcomes)}{'' if met else '  MISSED'}")
        missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
