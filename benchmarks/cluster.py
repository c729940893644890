"""What a match costs the scheduler, the coordinator and its writer, and how many cores they feed.

    python benchmarks/cluster.py [--seconds 20] [--tls]

Starts a real scheduler and two workers on loopback. All costs are CPU time, taken while a
tournament is in full swing. What the same processes use while the run stands still (timers and
heartbeats) does not grow with the matches, so it is left out of their cost.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import dask.config
import psutil
from loopback_cluster import Cluster, certificates, client_settings
from whole_command import INSTANT, THINKER, write_bots

from arena.records.matches import MatchResult, Table
from arena.results.store.writer import Writer
from arena.runs import planner
from arena.runs.conditions import MAX_DEALS, Conditions
from arena.runs.listener import Listener, Progress
from arena.runs.tournament import Plan, play_tournament

WORKERS = ("a", "b")
TICKING = ("dask", "scheduler", "coordinator")
WARM_UP = 8  # matches, in which the bots start and the planner learns their pace
LEAST = 12  # matches to measure, however long they take
# The last case floods the scheduler, which shows a match's fixed cost.
CASES = {
    "instant bots": (INSTANT, planner.MATCH_SECONDS),
    "5 ms bots": ((THINKER,), planner.MATCH_SECONDS),
    "one-deal matches": (INSTANT, 1e-9),
}

Add = Callable[[Writer, MatchResult, Mapping[int, Table]], None]
Counts = dict[str, float]


def cpu(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)


class Meter(Listener):
    """Reads every counter after the warm-up and at the end. Then it holds the run still."""

    def __init__(self, cluster: Cluster, seconds: float) -> None:
        self.cluster = cluster
        self.seconds = seconds
        self.written = Counter()
        self.first = self.used = self.idle = None

    def timed(self, add: Add) -> Add:
        def timed_add(writer: Writer, result: MatchResult, tables: Mapping[int, Table]) -> None:
            began = time.thread_time()
            add(writer, result, tables)
            self.written["writer"] += time.thread_time() - began
            self.written["matches"] += 1
            self.written["games"] += sum(len(played.games) for played in result.played)

        return timed_add

    def progress(self, progress: Progress) -> None:
        if self.first is None and self.written["matches"] >= WARM_UP:
            self.first = self.read()
        elif self.first and self.has_enough():
            self.used = self.since(self.first)
            while self.during(1)["play"] > 0.05:  # the matches in flight
                pass
            self.idle = self.during(self.seconds / 3)
            raise Measured

    def has_enough(self) -> bool:
        matches = self.written["matches"] - self.first["matches"]
        return matches >= LEAST and time.monotonic() - self.first["wall"] > self.seconds

    def during(self, seconds: float) -> Counts:
        before = self.read()
        time.sleep(seconds)
        return self.since(before)

    def since(self, before: Counts) -> Counts:
        return {name: value - before[name] for name, value in self.read().items()}

    def read(self) -> Counts:
        cluster = self.cluster
        play = cpu(*(child for name in WORKERS for child in cluster.children(name)))
        return {
            **self.written,
            "wall": time.monotonic(),
            "coordinator": time.process_time(),
            "scheduler": cpu(cluster.scheduler),
            "dask": cpu(*(cluster.processes[name] for name in WORKERS)),
            "play": play,
        }


class Measured(Exception):
    """Ends a tournament that would go on for hours."""


def measure(
    cluster: Cluster, folder: Path, sources: tuple[str, ...], match_seconds: float, seconds: float
) -> tuple[Counts, Counts]:
    write_bots(folder, 4, sources)
    conditions = Conditions(bots=folder / "bots", db=folder / "arena.db", cluster=cluster.address)
    meter = Meter(cluster, seconds)
    with (
        patch.object(Writer, "add", meter.timed(Writer.add)),
        patch.object(planner, "MATCH_SECONDS", match_seconds),
        patch.object(planner, "_FIRST_SECONDS", match_seconds / 4),
        suppress(Measured),
    ):
        play_tournament(conditions, Plan(deals=MAX_DEALS // 10), meter)
    return meter.used, meter.idle


def column(used: Counts, idle: Counts, estimate: bool) -> dict[str, str]:
    share = {name: idle[name] / idle["wall"] for name in TICKING}
    net = {name: used[name] - share[name] * used["wall"] for name in TICKING}
    # On a crowded machine the timers fire unevenly, and taking them off can leave nonsense.
    sound = min(net.values()) > 0 and net["coordinator"] > used["writer"]
    if sound:
        used = used | net
    else:
        print("The machine is too busy to take off idle use.", file=sys.stderr)

    def per_match(name: str) -> str:
        return f"{1000 * used[name] / used['matches']:,.1f}"

    # The coordinator and the scheduler each work on one core, so the busier of them sets the limit.
    load = max(
        used[name] / (1 - share[name] if sound else 1) for name in ("coordinator", "scheduler")
    )
    cores = (used["play"] + used["dask"]) / load
    return {
        "games a match": f"{used['games'] / used['matches']:,.0f}",
        "playing, ms a match": per_match("play"),
        "Dask worker, ms a match": per_match("dask"),
        "scheduler, ms a match": per_match("scheduler"),
        "coordinator, ms a match": per_match("coordinator"),
        "of which the writer": per_match("writer"),
        "cores one coordinator feeds, estimated": f"{cores:,.0f}" if estimate else "-",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20, help="for each case")
    parser.add_argument("--tls", action="store_true", help="needs the openssl command")
    options = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder, keys = Path(temporary), None
        if options.tls:
            keys = certificates(folder / "keys", "scheduler", "worker", "coordinator")
            os.environ.update(client_settings(keys))
            dask.config.refresh()
        with Cluster(folder / "cluster", keys) as cluster:
            for name in WORKERS:
                cluster.add_worker(name)
            cluster.wait_for(*WORKERS)
            for case, (sources, match_seconds) in CASES.items():
                print(f"Measuring {case}", file=sys.stderr)
                counts = measure(cluster, folder / case, sources, match_seconds, options.seconds)
                columns[case] = column(*counts, estimate=match_seconds == planner.MATCH_SECONDS)
    print(f"| | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(figures[row] for figures in columns.values())} |")


if __name__ == "__main__":
    main()
