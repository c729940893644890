"""How the whole command scales: python benchmarks/scale.py [PART...]

The parts are start, cores, timed_field, field, length and interrupt; all of them by default.
Each prints ratios from its own run.
Hosts drift, so the shorter side of a ratio is measured before and after the longer, and during it.
"""

import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
from waiting import wait_until
from whole_command import (
    INSTANT,
    THINKER,
    THINKING,
    Measured,
    arena,
    peak_resident,
    tournament,
    write_bots,
)

from arena.results.leaderboard import current_board
from arena.results.store.database import open_database

USUAL_FILE_LIMIT = ("prlimit", "--nofile=1024:1024")
TWO_WORKERS = ("--workers", 2)
STUCK = "def play(view):\n    while True: pass"


def four_bots(
    root: Path, deals: int, prefix: tuple[str, ...] = (), *, watch_memory: bool = False
) -> Measured:
    """Play four bots, with a worker for each core that `prefix` allows, or else with two."""
    folder = write_bots(Path(tempfile.mkdtemp(dir=root)), 4)
    options = ("--deals", deals, *(() if prefix else TWO_WORKERS))
    return tournament(folder, *options, prefix=prefix, watch_memory=watch_memory)


def start(root: Path) -> None:
    """Time how long a field of 200 different quick bots takes to store its first game."""
    sources = tuple(f"{INSTANT[number % 4]}# {number}\n" for number in range(200))
    folder = write_bots(root / "start", 200, sources)

    def has_a_game() -> bool:
        uri = f"{(folder / 'results/arena.db').as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
            return bool(db.execute("SELECT 1 FROM games LIMIT 1").fetchone())
        return False

    began, command = time.perf_counter(), arena("tournament", *TWO_WORKERS)
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        wait_until(has_a_game, 300, every=0.05)
        seconds, coordinator = time.perf_counter() - began, psutil.Process(process.pid)
        cpu = sum(sum(p.cpu_times()[:4]) for p in (coordinator, *coordinator.children(True)))
        process.send_signal(signal.SIGINT)
    print(f"200 bots store their first game after {seconds:.1f} s ({cpu:.1f} CPU seconds)")


def cores(root: Path) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    one, two = f"{first}", f"{first},{second}"
    rates = [
        four_bots(root, 6_000, ("taskset", "-c", pinned)).rate for pinned in [two, one] * 3 + [two]
    ]
    ratios = [(rates[i - 1] + rates[i + 1]) / 2 / rates[i] for i in (1, 3, 5)]
    each = " ".join(f"{ratio:.2f}" for ratio in ratios)
    print(f"two cores: {statistics.median(ratios):.2f} x one (each round: {each})")
    slow = tournament(write_bots(root / "slow", 4, (THINKER,)), "--deals", 200, *TWO_WORKERS)
    print(f"bots that think for 5 ms: {slow.decisions * THINKING / slow.cpu:.1%} of all CPU time")


def _against_four_bots(
    root: Path, deals: int, folder: Path, *options: object, prefix: tuple[str, ...] = ()
) -> tuple[Measured, list[Measured]]:
    """Return a long run, and runs of four bots from before it, after it and each minute of it."""
    short: list[Measured] = []

    def once_more() -> None:
        short.append(four_bots(root, deals, watch_memory=True))

    once_more()
    long = tournament(
        folder, *options, *TWO_WORKERS, prefix=prefix, watch_memory=True, meanwhile=once_more
    )
    once_more()
    return long, short


def _compared(long: Measured, short: list[Measured]) -> str:
    rates = sorted(run.rate for run in short)
    mean = statistics.mean(rates)
    return (
        f"{long.rate:,.0f} decisions/s, {long.rate / mean:.2f} x {mean:,.0f} "
        f"({len(rates)} runs, from {rates[0]:,.0f} to {rates[-1]:,.0f})"
    )


def field(root: Path) -> None:
    for players, deals in ((2, 500), (6, 20)):
        folder = write_bots(root / f"{players} seats", 60)
        options = ("--players", players, "--deals", deals)
        prefix = USUAL_FILE_LIMIT if players == 2 else ()
        many, few = _against_four_bots(root, 12_000, folder, *options, prefix=prefix)
        print(
            f"60 bots at {players} seats against 4 at two: {_compared(many, few)}; "
            f"{many.games:,} games in {many.seconds:.0f} s; "
            f"{many.all_peak / 1e9:.2f} GB for all processes"
        )
        if players == 2:
            _ratings(root, folder, many.seconds)


def timed_field(root: Path) -> None:
    folder = write_bots(root / "timed", 60)
    many, few = _against_four_bots(root, 12_500, folder, "--max-time", 35)
    print(
        f"60 bots for 35 s against 4 bots: {_compared(many, few)}; "
        f"{many.all_peak / 1e9:.2f} GB for all processes"
    )


def _ratings(root: Path, large: Path, played_in: float) -> None:
    small = write_bots(root / "small", 60)
    tournament(small, "--deals", 6, *TWO_WORKERS)

    def seconds(folder: Path) -> float:
        began = time.perf_counter()
        subprocess.run(arena("ratings"), cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - began

    ratio = statistics.median(seconds(large) / seconds(small) for _ in range(5))
    began = time.perf_counter()
    with open_database(large / "results/arena.db") as db:
        current_board(db).standings()
    share = (time.perf_counter() - began) / played_in
    print(
        f"  arena ratings: {ratio:.2f} x its time on 21,240 games; fitting: {share:.2%} of the run"
    )


def length(root: Path) -> None:
    folder = write_bots(root / "million", 4)
    long, short = _against_four_bots(root, 8_334, folder, "--deals", 83_334)
    memory = long.coordinator_peak / statistics.mean(run.coordinator_peak for run in short)
    size = (folder / "results/arena.db").stat().st_size / long.games
    print(
        f"a million games against 100,000: {_compared(long, short)}; "
        f"{memory:.2f} x the coordinator's peak memory ({long.coordinator_peak / 1e6:.0f} MB); "
        f"{_export_peak(long) / _export_peak(short[0]):.2f} x the export's; {size:.0f} bytes a game"
    )


def _export_peak(run: Measured) -> int:
    with subprocess.Popen(arena("export"), cwd=run.folder, stdout=subprocess.PIPE) as export:
        for _ in range(run.games - 1000):
            export.stdout.readline()
        peak = peak_resident(export.pid)
        export.stdout.read()
    return peak


def interrupt(root: Path) -> None:
    waits = []
    for name, sources in (("instant", INSTANT), ("stuck", (STUCK,))):
        folder = write_bots(root / name, 60, sources)
        command = arena("tournament", "--move-time", 60)
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process:
            assert any(line.startswith(b"Run 1") for line in process.stderr)
            time.sleep(10)
            began = time.perf_counter()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
        waits.append(f"{time.perf_counter() - began:.2f} s with 60 {name} bots")
    print(f"Ctrl-C returns in {' and '.join(waits)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, cores, timed_field, field, length, interrupt)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
