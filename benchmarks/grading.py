"""What it costs to grade a class, and how that grows with the size of the class.

python benchmarks/grading.py [DEALS]

Times are CPU seconds of this process and all that it starts.
"""

import os
import sys
import tempfile
from pathlib import Path

from arena.classroom.assignment import DEFAULT_DEALS
from arena.classroom.grade import GradeOptions, grade
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener

SMALL, LARGE = 60, 600


def cost(students: int, deals: int) -> float:
    """Return the CPU seconds for grading this many different quick bots against the starter."""
    with tempfile.TemporaryDirectory() as folder:
        bots = Path(folder, "bots")
        bots.mkdir()
        for number in range(students):
            share = (number + 1) / (students + 1)
            source = f"def play(view):\n    return view.legal[-(view.rng.random() < {share})]\n"
            (bots / f"made-up-{number}.py").write_text(source)
        conditions = Conditions(bots=bots, db=Path(folder, "results", "arena.db"))
        options = GradeOptions(baselines=("starter",), deals=deals, seed="bench")
        before = sum(os.times()[:4])
        graded = grade(conditions, options, Listener())
        seconds = sum(os.times()[:4]) - before
    print(f"{students} bots: {graded.games:,} games in {seconds:.1f} CPU seconds")
    return seconds


def main(deals: int) -> None:
    small, large = cost(SMALL, deals), cost(LARGE, deals)
    print(f"{LARGE // SMALL} times the bots cost {large / small:.1f} times as much")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_DEALS)
