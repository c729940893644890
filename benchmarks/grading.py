"""What a class costs to grade, beside one table that plays as many games of the same bots.

python benchmarks/grading.py [STUDENTS]
"""

import sys
import tempfile
from pathlib import Path

from arena.classroom.grade import DEFAULT_DEALS, GradeOptions, grade
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener
from arena.runs.tournament import Plan, play_tournament


def main(students: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bots = Path(folder, "bots")
        bots.mkdir()
        for number in range(students):
            source = f"def play(view):\n    return view.legal[-1]  # {number}\n"
            (bots / f"made-up-{number}.py").write_text(source)
        conditions = Conditions(bots=bots, db=Path(folder, "results", "arena.db"))

        def one_table(seed: str) -> float:
            plan = Plan(bots=("made-up-0", "chance"), deals=students * DEFAULT_DEALS, seed=seed)
            return play_tournament(conditions, plan, Listener()).seconds

        before = one_table("before")
        graded = grade(conditions, GradeOptions(baselines=("chance",), seed="bench"), Listener())
        after = one_table("after")
    print(f"grading {students} bots: {graded.games:,} games in {graded.seconds:.1f} s")
    print(f"one table: {before:.1f} s before, {after:.1f} s after")
    print(f"ratio: {2 * graded.seconds / (before + after):.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
