"""Times a make target on fresh clones: python benchmarks/first_run.py COMMIT [TARGET] [ROUNDS]

The last commit and COMMIT take turns. TARGET is `tournament` unless it is given.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def seconds_to_make(commit: str, target: str) -> float:
    with TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        began = time.perf_counter()
        done = subprocess.run(["make", target], cwd=clone, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return time.perf_counter() - began


def main(other: str, target: str = "tournament", rounds: str = "3") -> None:
    ratios = []
    for _ in range(int(rounds)):
        ours, theirs = seconds_to_make("HEAD", target), seconds_to_make(other, target)
        ratios.append(ours / theirs)
        print(f"make {target}: {ours:.0f} s against {theirs:.0f} s: {ratios[-1]:.2f}", flush=True)
    print(f"The median ratio is {median(ratios):.2f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
