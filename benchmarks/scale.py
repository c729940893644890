"""How the whole command scales: python benchmarks/scale.py [cores] [field] [length] [interrupt]

Each part prints ratios from its own run. With no argument all four run, for about 20 minutes.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from whole_command import arena, peak_resident, tournament, write_bots

from arena.leaderboard import current_board
from arena.store.database import open_database

THINKING = 0.005
THINKER = f"""
import time
def play(view):
    until = time.thread_time() + {THINKING}
    while time.thread_time() < until:
        pass
    return view.rng.choice(view.legal)
"""
USUAL_FILE_LIMIT = ("prlimit", "--nofile=1024:1024")
TWO_WORKERS = ("--workers", 2)


def cores(root: Path) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    one, two = (
        tournament(write_bots(root / pinned, 4), "--deals", 8_000, prefix=("taskset", "-c", pinned))
        for pinned in (f"{first}", f"{first},{second}")
    )
    print(f"two cores: {two.rate / one.rate:.2f} x one ({two.rate:,.0f} and {one.rate:,.0f}/s)")
    slow = tournament(write_bots(root / "slow", 4, (THINKER,)), "--deals", 40, *TWO_WORKERS)
    print(f"bots that think for 5 ms: {slow.decisions * THINKING / slow.cpu:.1%} of all CPU time")


def field(root: Path) -> None:
    few = tournament(write_bots(root / "few", 4), "--deals", 12_000, *TWO_WORKERS)
    print(f"4 bots: {few.rate:,.0f} decisions/s")
    for players, deals in ((2, 500), (6, 20)):
        folder = write_bots(root / f"{players} seats", 60)
        options = ("--players", players, "--deals", deals, *TWO_WORKERS)
        prefix = USUAL_FILE_LIMIT if players == 2 else ()
        many = tournament(folder, *options, prefix=prefix, watch_memory=True)
        print(
            f"60 bots, {players} seats, {many.games:,} games in {many.seconds:.0f} s: "
            f"{many.rate:,.0f} decisions/s, {many.rate / few.rate:.2f} x 4 bots, "
            f"{many.all_peak / 1e9:.2f} GB for all processes"
        )
        if players == 2:
            _ratings(root, folder, many.seconds)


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
    runs, exports = [], []
    for deals in (8_334, 83_334):
        folder = write_bots(root / str(deals), 4)
        runs.append(tournament(folder, "--deals", deals, *TWO_WORKERS, watch_memory=True))
        with subprocess.Popen(arena("export"), cwd=folder, stdout=subprocess.PIPE) as export:
            for _ in range(runs[-1].games - 1000):
                export.stdout.readline()
            exports.append(peak_resident(export.pid))
            export.stdout.read()
    short, long = runs
    size = (folder / "results/arena.db").stat().st_size / long.games
    print(
        f"a million games against 100,000: {long.rate / short.rate:.2f} x the rate, "
        f"{long.referee_peak / short.referee_peak:.2f} x the referee's peak memory "
        f"({long.referee_peak / 1e6:.0f} MB), {exports[1] / exports[0]:.2f} x the export's; "
        f"{size:.0f} bytes a game"
    )


def interrupt(root: Path) -> None:
    waits = []
    for name, source in (("instant", ()), ("stuck", ("def play(view):\n    while True: pass",))):
        folder = write_bots(root / name, 60, *filter(None, [source]))
        command = arena("tournament", "--move-time", 60)
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
            time.sleep(10)
            began = time.perf_counter()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
        waits.append(f"{time.perf_counter() - began:.2f} s with 60 {name} bots")
    print(f"Ctrl-C returns in {' and '.join(waits)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cores, field, length, interrupt)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
