"""Measures a real contest under load: python benchmarks/contest_load.py [PART]

The parts are load, neighbours, thinkers, practice, kills and memory. The script prints the
contest's figures for docs/speed.md, and exits with 1 if a figure misses its target.
"""

import argparse
import random
import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import urllib3
from hosted_contest import HostedContest, quick_bot
from waiting import wait_until

from arena.search.sample_bots import LEVELS

ENTRANTS = [f"entrant {number}" for number in range(60)]
FIRST_GAMES = 48  # at each table: 24 deals, from both seats

WHOLE_CLOCK = """
import time
def play(view):
    until = time.monotonic() + min(0.8 * view.move_time, (view.time_left - 0.3) / 10)
    while time.monotonic() < until:
        pass
    return max(view.legal)
"""

# Each of these bots passes its check, and goes wrong only once its process has made 2,000
# decisions.
_LATER = """
import os, time
made, hoard = 0, []
def play(view):
    global made
    made += 1
    if made > 2000:
        {}
    return view.legal[0]
"""
TROUBLE = {
    "hangs": _LATER.format("while True: pass"),
    "crashes": _LATER.format("os._exit(3)"),
    "eats": _LATER.format("while True: hoard.append(b'x' * (8 << 20))"),
    "slow": WHOLE_CLOCK,
}

_numbers = count()


def new_bot() -> str:
    return quick_bot(next(_numbers))


@contextmanager
def contest() -> Iterator[HostedContest]:
    with TemporaryDirectory() as folder, HostedContest(Path(folder)) as hosted:
        hosted.invite(*ENTRANTS, "newcomer", *TROUBLE)
        began, before = time.monotonic(), others_seconds()
        yield hosted
        if hosted.process.poll() is None:  # the time of killed processes would count as others'
            cores = (others_seconds() - before) / (time.monotonic() - began)
            print(f"Other programs took {cores:.2f} of {psutil.cpu_count()} cores.", flush=True)
        if "Traceback (" in (log := hosted.log.read_text()) and "is benched" not in log:
            sys.exit(log)


def others_seconds() -> float:
    """The host's CPU time, less that of this process and its descendants."""
    host, own = psutil.cpu_times(), 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            own += sum(process.cpu_times()[:4])
    return float(host.user + host.nice + host.system) - own


def report(what: str, figure: str, met: bool = True) -> bool:
    print(f"{what:62}{figure}{'' if met else '  MISSED'}", flush=True)
    return met


def everyone_uploads(hosted: HostedContest, over: float = 0) -> list[dict[str, Any]]:
    """Upload a bot for each entrant, and return the submissions that became active."""
    began, ids = time.monotonic(), {}
    for place, name in enumerate(ENTRANTS):
        time.sleep(max(0.0, began + over * place / len(ENTRANTS) - time.monotonic()))
        if (answer := hosted.send(name, new_bot())).status == 202:
            ids[name] = answer.json()["id"]
    verdicts = [hosted.verdict(name, id, 300) for name, id in ids.items()]
    return [verdict for verdict in verdicts if verdict["status"] == "active"]


def fill(hosted: HostedContest, over: float = 0) -> tuple[int, float]:
    """Return how many uploads became active, and the seconds until all had their first games."""
    began, active = time.monotonic(), everyone_uploads(hosted, over)
    for submission in active:
        hosted.rated(submission, FIRST_GAMES * (len(active) - 1), 300)
    return len(active), time.monotonic() - began


def newcomer(hosted: HostedContest) -> float:
    """Seconds from an upload until the ladder shows it with games against all 60."""
    began = time.monotonic()
    submission = hosted.submit("newcomer", new_bot())
    hosted.rated(submission, seconds=300)
    listed = time.monotonic() - began
    hosted.rated(submission, FIRST_GAMES * len(ENTRANTS), 300)
    seconds = time.monotonic() - began
    print(f"  listed after {listed:.1f} s, against all after {seconds:.1f} s", flush=True)
    return seconds


def newcomers(hosted: HostedContest, times: int = 5) -> list[float]:
    return sorted(newcomer(hosted) for _ in range(times))


@contextmanager
def open_leaderboards(hosted: HostedContest, browsers: int = 60) -> Iterator[list[float]]:
    """Imitate browsers that poll as live.js does. Yield the seconds that whole pages took."""
    done, waits = threading.Event(), list[float]()

    def browse(name: str) -> None:
        shown = None
        done.wait(random.random())
        while not done.wait(1):
            if (latest := hosted.ask("fingerprint", name).data) != shown:
                shown, began = latest, time.monotonic()
                assert hosted.ask("index.html", name).status == 200
                waits.append(time.monotonic() - began)

    with ThreadPoolExecutor(browsers) as pool:
        browsing = [pool.submit(browse, name) for name in ENTRANTS[:browsers]]
        try:
            yield waits
        finally:
            done.set()
        for browser in browsing:
            browser.result()


def last_game(hosted: HostedContest) -> int:
    return int(hosted.query("SELECT coalesce(max(id), 0) FROM games")[0][0])


def load() -> list[bool]:
    with contest() as hosted:
        active, seconds = fill(hosted, over=59)
        figure = f"{active} active, all rated {seconds:.0f} s after the first"
        met = [report("60 uploads in a minute", figure, active == len(ENTRANTS))]
        before, began = last_game(hosted), time.monotonic()
        with open_leaderboards(hosted) as waits:
            time.sleep(30)
            times = newcomers(hosted)
        pace = (last_game(hosted) - before) / (time.monotonic() - began)
        figure = f"median {statistics.median(times):.1f} s, slowest {times[-1]:.1f} s"
        met.append(report("A new bot, checked and rated, meanwhile", figure, times[-1] < 30))
        median, high = (statistics.quantiles(waits, n=20)[at] * 1000 for at in (9, 18))
        figure = f"median {median:.0f} ms, 95% in {high:.0f} ms, of {len(waits):,}"
        met.append(
            report(f"60 open leaderboards, at {pace:,.0f} games a second", figure, high < 500)
        )
    return met


def neighbours() -> list[bool]:
    """Bots that go wrong are soon benched, so they are sent anew just before each newcomer.

    They are newcomers too, then. So the newcomer is also timed after as many sound bots.
    """

    def after(sources: dict[str, str]) -> float:
        for name, source in sources.items():
            assert hosted.submit(name, f"{source}# {next(_numbers)}")["status"] == "active"
        return newcomer(hosted)

    bad = {name: source for name, source in TROUBLE.items() if name != "slow"}
    with contest() as hosted:
        fill(hosted)
        alone = statistics.median(newcomers(hosted, 3))
        sound = statistics.median(after({name: new_bot() for name in bad}) for _ in range(3))
        assert hosted.submit("slow", TROUBLE["slow"])["status"] == "active"
        slow = statistics.median(newcomers(hosted, 3))
        trouble = statistics.median(after(bad) for _ in range(3))
    return [
        report(what, f"{took:.1f} s against {usual:.1f} s: {took / usual:.2f} x", took <= 2 * usual)
        for what, took, usual in (
            ("A new bot beside a slow one", slow, alone),
            ("The same after three bad uploads, against three sound ones", trouble, sound),
        )
    ]


def thinkers(entrants: int = 30) -> list[bool]:
    """Time the first ratings in a field of bots that use their whole clock."""

    def seconds_until(condition: Callable[[dict[str, Any]], object]) -> float:
        wait_until(lambda: condition(hosted.ladder()), 3600, every=1)
        return time.monotonic() - began

    with contest() as hosted:
        began = time.monotonic()
        for name in ENTRANTS[:entrants]:
            assert hosted.send(name, f"{WHOLE_CLOCK}# {name}").status == 202
        first = seconds_until(len)
        listed = seconds_until(lambda rows: len(rows) == entrants)
        figure = f"first rating {first:.0f} s, all rated {listed:.0f} s"
        report(f"{entrants} uploads that use their whole clock", figure)
        began = time.monotonic()
        assert hosted.submit("newcomer", WHOLE_CLOCK)["status"] == "active"
        checked = time.monotonic() - began
        listed = seconds_until(lambda rows: "newcomer" in rows)
        figure = f"checked {checked:.0f} s, first rating {listed:.0f} s"
        report("One more such bot", figure)
        faults = hosted.query("SELECT count(*) FROM faults")[0][0]
    return [report("Games that they lost on time", str(faults), not faults)]


def practice() -> list[bool]:
    """Time practice runs and moves by hand, while the ladder plays a full field."""

    def practice_run(opponent: str) -> float:
        began, fields = time.monotonic(), {"file": ("bot.py", new_bot()), "opponent": opponent}
        path = hosted.ask("api/practice", "newcomer", "POST", fields=fields).headers["Location"]
        result = wait_until(lambda: hosted.ask(path[1:], "newcomer").json().get("games"), every=0.1)
        assert result == 400, result
        return time.monotonic() - began

    def moves_by_hand(opponent: str) -> Iterator[float]:
        seen = hosted.ask("api/hands", method="POST", json={"opponent": opponent}).json()
        while not seen["ending"]:
            time.sleep(0.2)
            began, move = time.monotonic(), {"move": seen["legal"][-1], "called": "yes"}
            seen = hosted.ask(f"api/hands/{seen['id']}", method="POST", json=move).json()
            yield time.monotonic() - began

    with contest() as hosted:
        everyone_uploads(hosted)
        before = last_game(hosted)
        runs = {level: practice_run(level) for level in LEVELS}
        moves = [seconds * 1000 for level in LEVELS for seconds in islice(moves_by_hand(level), 20)]
        assert last_game(hosted) > before, "the ladder was not playing"
    met = [
        report(f"Practice of 200 deals against {level}", f"{seconds:.1f} s", seconds < 10)
        for level, seconds in runs.items()
    ]
    figure = f"median {statistics.median(moves):.0f} ms, slowest {max(moves):.0f} ms"
    return [*met, report(f"{len(moves)} cards played by hand", figure, max(moves) < 300)]


def kill_at_random(
    hosted: HostedContest, names: list[str], times: int, longest: float
) -> list[str]:
    """Kill the contest while uploads arrive and games are played. Return what it got wrong."""
    chance, taken = random.Random(16), list[tuple[str, int]]()
    for _ in range(times):
        hosted.ask("fingerprint")
        timer = threading.Timer(chance.uniform(0, longest), hosted.kill)
        timer.start()
        with suppress(urllib3.exceptions.HTTPError):
            while timer.is_alive():
                name = chance.choice(names)
                if (answer := hosted.send(name, new_bot())).status == 202:
                    taken.append((name, answer.json()["id"]))
                time.sleep(chance.uniform(0, longest / 2))
        timer.join()
        hosted.start()
    verdicts = [hosted.verdict(name, id, 300) for name, id in taken]
    problems = [f"lost: {one}" for one in verdicts if one["status"] not in ("active", "replaced")]
    for latest in {submission["name"]: submission for submission in verdicts}.values():
        if latest["status"] == "active":
            hosted.rated(latest, seconds=300)
    hosted.kill()
    miscounted = hosted.query(
        "SELECT table_id FROM tallies WHERE games != "
        "(SELECT 2 * count(DISTINCT deal) FROM games WHERE table_id = tallies.table_id) "
        "OR games != (SELECT count(*) FROM games WHERE table_id = tallies.table_id)"
    )
    problems += [f"miscounted: table {id}" for (id,) in miscounted]
    problems += [text for (text,) in hosted.query("PRAGMA integrity_check") if text != "ok"]
    print(f"{len(taken)} uploads were answered with 202, and {last_game(hosted):,} games played.")
    return problems if taken and last_game(hosted) else ["nothing was tried"]


def kills() -> list[bool]:
    with contest() as hosted:
        everyone_uploads(hosted)
        problems = kill_at_random(hosted, ENTRANTS, times=20, longest=6)
    return [report("SIGKILL at 20 random moments", "; ".join(problems) or "no loss", not problems)]


def megabytes(hosted: HostedContest) -> tuple[float, float]:
    """Return the memory of the server's own processes, and of all. Shared pages count once."""
    lasting, used = {hosted.process, *hosted.process.children()}, {}
    for process in hosted.processes():
        with suppress(psutil.Error):
            used[process] = process.memory_full_info().pss / 2**20
    return sum(used.get(process, 0) for process in lasting), sum(used.values())


def memory(minutes: int = 20) -> list[bool]:
    with contest() as hosted, open_leaderboards(hosted, browsers=3):
        everyone_uploads(hosted)
        chance, medians = random.Random(16), []
        for minute in range(1, minutes + 1):
            samples, until = [], time.monotonic() + 60
            while (began := time.monotonic()) < until:
                hosted.send(chance.choice(ENTRANTS), new_bot())
                samples.append(megabytes(hosted))
                time.sleep(max(0.0, began + 3 - time.monotonic()))
            server, everything = map(statistics.median, zip(*samples, strict=True))
            medians.append(everything)
            print(
                f"minute {minute}: server {server:.0f} MB, with workers and bots {everything:.0f} "
                f"MB; database {hosted.db.stat().st_size >> 20} MB, {last_game(hosted):,} games",
                flush=True,
            )
        wait_until(lambda: len(hosted.ladder()) == len(ENTRANTS), 300, every=1)
    quarter = minutes // 4
    early, late = (
        statistics.mean(medians[quarter : 2 * quarter]),
        statistics.mean(medians[-quarter:]),
    )
    figure = f"{early:.0f} MB in the second quarter, {late:.0f} MB in the last"
    return [report(f"Memory over {minutes} minutes of uploads", figure, late < 1.1 * early)]


def main() -> None:
    parts = {part.__name__: part for part in (load, neighbours, thinkers, practice, kills, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    chosen = parser.parse_args().part
    met = [one for name, part in parts.items() if chosen in (None, name) for one in part()]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
