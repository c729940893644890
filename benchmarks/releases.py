"""This checkout against another installation: python benchmarks/releases.py PYTHON [PART...]

PYTHON is the other's interpreter, which needs the rl extra. The two take turns, and each figure
is the median of the rounds' ratios. The parts are tournament, plain, learning and searcher.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from whole_command import tournament, write_bots

from arena.compiled import SWITCH

ROUNDS = 3
PETTINGZOO = "import library; print(library.rate_of(library.pettingzoo_steps()))"
SEARCHER = "import strength; times = strength.searcher_times(); print(sum(times) / len(times))"

Figures = dict[str, float]


def instant_bots(python: str, deals: int = 12_500, prefix: tuple[str, ...] = ()) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_bots(Path(scratch), 4)
        options = ("--deals", deals, "--workers", 2, "--seed", "releases")
        run = tournament(folder, *options, prefix=prefix, python=python, watch_memory=True)
    return {
        "decisions a second": run.rate,
        "decisions a CPU second": run.decisions / run.cpu,
        "MB of the coordinator": run.coordinator_peak / 1e6,
        "MB of all processes": run.all_peak / 1e6,
    }


def printed_by(script: str, python: str) -> float:
    return float(subprocess.check_output([python, "-c", script], cwd=Path(__file__).parent))


PARTS: dict[str, Callable[[str], Figures]] = {
    "tournament": instant_bots,
    "plain": partial(instant_bots, deals=4_000, prefix=("env", f"{SWITCH}=1")),
    "learning": lambda python: {"PettingZoo steps a CPU second": printed_by(PETTINGZOO, python)},
    "searcher": lambda python: {"ms a move": printed_by(SEARCHER, python) * 1000},
}


def main(other: str, *parts: str) -> None:
    other = os.path.abspath(other)  # not resolved: a virtual environment's Python is a link
    for part in parts or PARTS:
        rounds = [(PARTS[part](sys.executable), PARTS[part](other)) for _ in range(ROUNDS)]
        for name in rounds[0][0]:
            ours, theirs = ([pair[side][name] for pair in rounds] for side in (0, 1))
            ratios = [here / there for here, there in zip(ours, theirs, strict=True)]
            each = " ".join(f"{ratio:.2f}" for ratio in ratios)
            medians = f"{median(ours):,.1f} against {median(theirs):,.1f}; {median(ratios):.2f} x"
            print(f"{part}, {name}: {medians} (each round: {each})", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    main(*sys.argv[1:])
