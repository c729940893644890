"""Does a report's size or build time follow the number of games?

The same bots play 20,000 games. A copy of that database then grows to a million: by default the
played deals are stored again under new numbers, and with --play every game is really played.
Two of the bots fault, one of them in every game, since faults are what piles up.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlite_utils import Database
from whole_command import arena

from arena.records.games import PlayedGame
from arena.records.matches import MatchResult, Played, Table
from arena.records.tally import Tally
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.results.store.highlights import games_by_id
from arena.results.store.writer import Writer

LIMIT = 3
BOTS = {
    "steady": "def play(view):\n    return max(view.legal)\n",
    "meek": "def play(view):\n    return min(view.legal)\n",
    "shaky": "def play(view):\n    return view.legal[9 * (len(view.hand) > 9)]\n",
    "broken": "def play(view):\n    return view.no_such_thing\n",
}
GAMES_PER_DEAL = 12  # six tables, two rotations


def run(folder: Path, *arguments: object) -> None:
    done = subprocess.run(arena(*arguments), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def play(folder: Path, games: int) -> None:
    (folder / "bots").mkdir(parents=True)
    for name, source in BOTS.items():
        (folder / "bots" / f"{name}.py").write_text(source)
    run(folder, "tournament", "--seed", "report", "--deals", -(-games // GAMES_PER_DEAL))


def played_games(db: Database, table: Table) -> list[PlayedGame]:
    rows = db.execute(
        "SELECT deal, rotation, seating, hands, upcard, log, ending, winners, tricks, id "
        "FROM games WHERE table_id = ? ORDER BY deal, rotation",
        [table.id],
    )
    found = rows.fetchall()
    whole = games_by_id(db, [id for *_, id in found])
    return [PlayedGame(*columns, whole[id].faults) for *columns, id in found]


def repeat_deals(path: Path, games: int) -> None:
    """Store the played deals again and again, through the tournament's own writer."""
    with open_database(path, "play") as db:
        run = runs.latest_tournament(db)
        tables = runs.tables_of(db, run)
        writer = Writer(db, run, tables)
        stored = {table.id: played_games(db, table) for table in tables}
        rounds = -(-games // (run.deals * len(tables) * run.players))
        for _ in range(rounds - 1):
            for game in (game for table in stored.values() for game in table):
                game.deal += run.deals
            played = [Played(id, own, Tally.of(own, run.players)) for id, own in stored.items()]
            writer.add(
                MatchResult(
                    played=played, unplayed=[], benched=[], time_used=[], warnings=[], seconds=0
                )
            )
        run.deals *= rounds
        runs.update_run(db, run)


def build(folder: Path) -> tuple[float, float, int]:
    """Seconds on the clock, seconds of CPU, and bytes."""
    shutil.rmtree(folder / "site", ignore_errors=True)
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    run(folder, "report", "--include", "all")
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    size = sum(path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file())
    return seconds, cpu, size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000, help="in the larger database")
    parser.add_argument("--play", action="store_true", help="really play all of them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        play(small, 20_000)
        if options.play:
            play(large, options.games)
        else:
            shutil.copytree(small, large)
            repeat_deals(large / "results" / "arena.db", options.games)
        # In turns, and the best of five, so that a busy moment costs both alike.
        turns = [(build(small), build(large)) for _ in range(5)]
        best = [[*map(min, zip(*builds, strict=True))] for builds in zip(*turns, strict=True)]
        print(f"{'games':>10} {'faults':>9} {'seconds':>8} {'CPU s':>7} {'bytes':>9}")
        for folder, (seconds, cpu, size) in zip((small, large), best, strict=True):
            with open_database(folder / "results" / "arena.db") as db:
                games, faults = db.table("games").count, db.table("faults").count
            print(f"{games:10,} {faults:9,} {seconds:8.2f} {cpu:7.2f} {size:9,}")
    ratios = [more / less for less, more in zip(*best, strict=True)]
    print(f"{'ratio':>20} {ratios[0]:8.2f} {ratios[1]:7.2f} {ratios[2]:9.2f}   (limit {LIMIT})")
    return max(ratios) > LIMIT


if __name__ == "__main__":
    sys.exit(main())
