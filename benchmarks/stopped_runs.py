"""Is the table of a stopped run fair? Real runs of the command, each stopped at a random moment.

    python benchmarks/stopped_runs.py [--runs 48]

The true score is that of a finished run, several times as long as any stopped one. Exits with 1 if
a figure misses its target. "All stored games" is the score if games past a gap counted too.
"""

import argparse
import contextlib
import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from statistics import fmean, median, stdev
from typing import NamedTuple

from verdicts import Figure
from waiting import wait_until
from whole_command import arena

# The first bot's score is followed. The second pair often plays on to the trick limit.
PAIRS = (("highest", "lowest"), ("counter", "twin"))
DEALS_FOR_THE_TRUTH = dict(zip(PAIRS, (600_000, 12_000), strict=True))
STOPS = ("Ctrl-C", "--max-time", "SIGKILL")
LONGEST = 6.0  # seconds of play before a stop
COUNTER = Path(__file__).parent.parent / "bots/counter.py"
# It plays as `counter` does, but for one decision in fifty.
TWIN = """

class Bot(Bot):
    def play(self, view):
        careful = super().play(view)
        return view.rng.choice(view.legal) if view.rng.random() < 0.02 else careful
"""


class Stopped(NamedTuple):
    error: float  # of the printed score
    covered: bool
    games: int
    error_of_all: float  # of the mean over every stored game


def query(db: Path, sql: str, *values: object) -> float:
    """0 while there is no database yet."""
    with (
        contextlib.suppress(sqlite3.OperationalError),
        contextlib.closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as connection,
    ):
        return connection.execute(sql, values).fetchone()[0]
    return 0


def row_of(bot: str, db: Path) -> dict | None:
    """What `arena ratings` prints. None if no deal counts."""
    command = arena("ratings", "--db", db, "--format", "json")
    rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return next((row for row in rows if row["bot"] == bot), None)


def play(folder: Path, db: Path, *options: object) -> subprocess.Popen:
    return subprocess.Popen(
        arena("tournament", "--db", db, "--workers", 2, *options),
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's & ignores it
    )


def true_score(folder: Path, pair: tuple[str, str], deals: int) -> tuple[float, float]:
    """With its standard error."""
    db = folder / f"truth-{pair[0]}.db"
    assert play(folder, db, *pair, "--deals", deals, "--seed", "truth").wait() == 0
    row = row_of(pair[0], db)
    at_limit = query(db, "SELECT avg(tricks >= 200) FROM games")
    print(f"{pair[0]} scores {row['score']:.4f}; {at_limit:.0%} of the games stall", flush=True)
    return row["score"], (row["score_high"] - row["score_low"]) / 2 / 1.96


def stop_a_run(db: Path, pair: tuple[str, str], stop: str, rng: Random) -> None:
    options = (*pair, "--deals", 10_000_000, "--seed", rng.random())
    seconds = rng.uniform(0, LONGEST)
    if stop == "--max-time":
        assert play(db.parent, db, *options, stop, LONGEST + seconds).wait() == 0
        return
    with play(db.parent, db, *options) as process:
        try:
            wait_until(lambda: query(db, "SELECT count(*) FROM tallies"))
            time.sleep(seconds)
        finally:
            process.send_signal(signal.SIGINT if stop == "Ctrl-C" else signal.SIGKILL)
    assert process.returncode == (130 if stop == "Ctrl-C" else -signal.SIGKILL)


def figures(name: str, runs: list[Stopped], doubt: float) -> Iterator[Figure]:
    """`doubt` is the standard error of the truth, which all the runs share."""
    errors = [run.error for run in runs]
    chance = 2.58 * (stdev(errors) ** 2 / len(runs) + doubt**2) ** 0.5  # missed once in a hundred
    yield Figure(f"{name}: runs with a table", len(runs), shown_as=",")
    yield Figure(f"{name}: median games", median(run.games for run in runs), shown_as=",.0f")
    yield Figure(f"{name}: ranges that hold the truth", fmean(run.covered for run in runs))
    yield Figure(f"{name}: mean error", fmean(errors), -chance, chance, "+.4f")
    of_all = fmean(run.error_of_all for run in runs)
    yield Figure(f"{name}: mean error of all stored games", of_all, shown_as="+.4f")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=48)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = Random(options.seed)
    stopped: dict[tuple[str, str], list[Stopped]] = {pair: [] for pair in PAIRS}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bots").mkdir()
        (folder / "bots/twin.py").write_text(COUNTER.read_text() + TWIN)
        truth = {pair: true_score(folder, pair, DEALS_FOR_THE_TRUTH[pair]) for pair in PAIRS}
        for number, (stop, pair) in enumerate(islice(cycle(product(STOPS, PAIRS)), options.runs)):
            db, (true, _) = folder / f"{number}.db", truth[pair]
            stop_a_run(db, pair, stop, rng)
            if row := row_of(pair[0], db):
                covered = row["score_low"] <= true <= row["score_high"]
                of_all = query(db, "SELECT avg(points) FROM seats WHERE bot = ?", pair[0])
                run = Stopped(row["score"] - true, covered, row["games"], of_all - true)
                stopped[pair].append(run)
                print(f"{stop}, {pair[0]}: {run}", file=sys.stderr, flush=True)
    everyone = [run.covered for runs in stopped.values() for run in runs]
    found = [
        *(f for p, runs in stopped.items() for f in figures(" and ".join(p), runs, truth[p][1])),
        Figure("all: runs with a table", len(everyone), least=40, shown_as=","),
        Figure("all: ranges that hold the truth", fmean(everyone), least=0.85),
    ]
    print(*found, sep="\n")
    return int(not all(figure.met for figure in found))


if __name__ == "__main__":
    sys.exit(main())
