"""What it costs to grade a class: python benchmarks/grading.py [DEALS]

Times are CPU seconds of this process and all that it starts.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena.classroom.assignment import DEFAULT_DEALS
from arena.classroom.grade import GradeOptions, grade
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener
from arena.runs.tournament import Plan, play_tournament

SMALL, LARGE = 60, 600


def cost(what: str, bots: int, play: Callable[[Conditions], int]) -> float:
    """Return the CPU seconds of `play`, which gets different quick bots and counts its games."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bots")
        folder.mkdir()
        for number in range(bots):
            share = (number + 1) / (bots + 1)
            source = f"def play(view):\n    return view.legal[-(view.rng.random() < {share})]\n"
            (folder / f"made-up-{number}.py").write_text(source)
        before = sum(os.times()[:4])
        games = play(Conditions(bots=folder, db=Path(scratch, "results", "arena.db")))
        seconds = sum(os.times()[:4]) - before
    print(f"{what}: {games:,} games in {seconds:.1f} CPU seconds", flush=True)
    return seconds


def main(deals: int) -> None:
    options = GradeOptions(baselines=("starter", "counter"), deals=deals, seed="bench")
    plan = Plan(deals=SMALL * len(options.baselines) * deals, seed="bench")

    def grading(students: int) -> float:
        what = f"grading {students} bots"
        return cost(what, students, lambda conditions: grade(conditions, options, Listener()).games)

    def two_bots() -> float:
        return cost("two bots", 2, lambda given: play_tournament(given, plan, Listener()).games)

    before, small, after = two_bots(), grading(SMALL), two_bots()
    print(f"grading costs {2 * small / (before + after):.2f} times as many games of two bots")
    print(f"{LARGE // SMALL} times the bots cost {grading(LARGE) / small:.1f} times as much")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_DEALS)
