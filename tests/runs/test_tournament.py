"""The main path: play, store, rate and export."""

import contextlib
import csv
import io
import json
import os
import pty
import re
import shutil
import sqlite3
import subprocess
import sys
import termios
from collections import Counter, defaultdict

import pytest
from support.in_process import InProcess
from support.project import FIRST, Project, comparable

from arena import __version__
from arena.cli.options import Duration
from arena.results.store.database import open_database
from arena.results.store.evidence import pooled, samples_of
from arena.results.store.games import seat_seeds
from arena.results.store.runs import find_run
from arena.results.store.search import find_games
from arena.roster.bundle import freeze
from arena.roster.discover import SAMPLE_DIGESTS, sample_paths

ROW_KEYS = [
    *("rank", "rank_best", "rank_worst", "bot", "version", "rating", "mu", "sigma"),
    *("score", "score_low", "score_high", "games", "wins", "ties", "faults"),
]
DICE = """
import random
from random import choice
class Bot:
    def __init__(self):
        self.own = random.Random()
    def play(self, view):
        cards = sorted(set(view.legal), key=hash)
        return choice([self.own.choice(cards), cards[int(random.gauss(0, 9)) % len(cards)]])
"""


def test_with_no_bots_folder_the_samples_play_and_counter_wins(project):
    finished = project.run("tournament", "--format", "json")
    result = json.loads(finished.stdout)
    assert "sample bots play" in finished.stderr and "6,000 games" in finished.stderr
    assert "\r" not in finished.stderr
    assert (result["run"], result["games"], result["benched"]) == (1, 6000, [])
    assert len(result["seed"]) == 32 and result["decisions"] > 6000
    rows = result["ratings"]
    assert rows[0]["bot"] == "counter" and list(rows[0])[: len(ROW_KEYS)] == ROW_KEYS
    assert rows == project.json("ratings")
    as_csv = list(csv.DictReader(io.StringIO(project.run("ratings", "--format", "csv").stdout)))
    assert as_csv == [{key: str(value).lower() for key, value in row.items()} for row in rows]
    with contextlib.closing(sqlite3.connect(project.db)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        stored = db.execute("SELECT bot, rating FROM ratings ORDER BY rank").fetchall()
    assert stored == [(row["bot"], row["rating"]) for row in rows]


def test_one_seed_gives_the_same_games_with_any_number_of_workers(tmp_path_factory):
    def play(workers):
        project = Project(tmp_path_factory.mktemp("workers"))
        project.bot("dice", DICE)
        options = ("--deals", 80, "--seed", "same", "--workers", workers)
        result = project.json("tournament", "dice", "chance", "counter", *options)
        log = (project.folder / "results/arena.log").read_text()
        players = set(re.findall(r"worker-(\d) INFO match \d+: [1-9]", log))
        assert len(players) >= min(workers, 2)
        return comparable(project.games()), result["ratings"], result["decisions"]

    assert play(1) == play(2) == play(5)


@pytest.mark.parametrize(("rules", "players"), [("classic", 2), ("family", 4), ("classic", 6)])
def test_every_deal_is_played_in_every_rotation_and_stored_replayably(project, rules, players):
    for number in range(players):
        project.bot(f"b{number}", f"def play(v):\n    return v.legal[{number} % len(v.legal)]")
    options = ("--players", players, "--rules", rules, "--deals", 120)
    rows = project.json("tournament", *options)["ratings"]
    deals, after, points = defaultdict(list), Counter(), Counter()
    for game in project.games():
        deals[game["deal"]].append(game)
        bots = [seat["bot"] for seat in game["seats"]]
        after.update(zip(bots, bots[1:] + bots[:1], strict=True))
        points.update(dict(zip(bots, game["points"], strict=True)))
    assert len(deals) == 120 and len(set(after.values())) == 1
    for games in deals.values():
        assert len({json.dumps(game["hands"]) for game in games}) == 1
        seats = [(n, seat["bot"]) for game in games for n, seat in enumerate(game["seats"])]
        assert len(seats) == len(set(seats)) == players**2
    assert {row["bot"]: row["score"] * 120 * players for row in rows} == pytest.approx(points)

    with open_database(project.db) as db:
        for game in find_games(db):
            *_, last = game.states()
            assert (last.end, last.winners, last.tricks) == (game.end, game.winners, game.tricks)
            assert len(set(seat_seeds(db, game))) == len(game.seats)
        (tally,) = pooled(samples_of(db, [find_run(db, "1")]).values()).values()
        seen = dict(db.execute("SELECT bot, sum(points) FROM seats GROUP BY bot").fetchall())
        readable = db.execute("SELECT bots FROM game_results WHERE id = 2").fetchone()[0]
    assert tally.deals == 120 and seen == pytest.approx(points)
    assert readable == ", ".join(seat["bot"] for seat in project.games()[1]["seats"])


def test_no_process_meets_a_deal_twice(project):
    project.bot(
        "rememberer",
        """
        class Bot:
            def __init__(self):
                self.new = True
            def play(self, view):
                if self.new:
                    self.new = False
                    print(__import__("os").getpid())
                return view.legal[0]
        """,
    )
    options = ("--players", 3, "--deals", 40, "--workers", 2)
    project.run("tournament", "rememberer", "lowest", "highest", "chance", *options)
    with contextlib.closing(sqlite3.connect(project.db)) as db:
        met = db.execute("SELECT text, table_id, deal FROM output JOIN games ON id = game_id")
        met = met.fetchall()
    assert len(met) == len(set(met)) > 300


def test_the_export_has_the_documented_shape(project):
    project.bot("quits", "def play(view):\n    raise ValueError('no')")
    options = ("--players", 3, "--deals", 20, "--seed", "shape")
    project.run("tournament", "quits", "lowest", "chance", *options)
    games = project.games()
    assert [game["id"] for game in games] == list(range(1, 61))
    keys = ["id", "run", "deal", "rules", "seats", "hands", "upcard", "events", "end", "points"]
    assert all(list(game) == keys for game in games)
    assert {tuple(event) for game in games for event in game["events"]} >= {
        ("type", "seat", "card", "announce"),
        ("type", "seat", "card"),
        ("type", "seat"),
        ("type", "seat", "kind", "cards", "detail"),
    }
    assert "shape" not in json.dumps(games)


def test_update_looks_in_the_folder_that_the_run_used(project):
    for name in "ab":
        project.write(f"class/{name}.py", FIRST + f"# {name}")
    project.run("tournament", "--bots", "class", "--deals", 2)
    project.write("class/c.py", FIRST)
    result = project.json("tournament", "--update")
    assert (result["games"], {row["bot"] for row in result["ratings"]}) == (8, set("abc"))


def test_runs_are_listed_and_forgotten_only_after_asking(tmp_path):
    project = InProcess(tmp_path)
    bots = ("tournament", "lowest", "highest", "--deals", 10)
    kept = project.json(*bots, "--seed", "a")["ratings"]
    project.run(*bots, "--seed", "b", "--label", "wrong", "--move-time", 0.5)
    listed = [(run["run"], run["label"], run["games"]) for run in project.json("runs")]
    assert listed == [(1, None, 20), (2, "wrong", 20)]
    assert len(project.games("--run", "wrong")) == 20
    for answer in ("", "n\n"):
        project.run("forget", "wrong", input=answer, status=1)
    assert len(project.games()) == 40
    project.run("forget", "wrong", input="y\n")
    assert (len(project.games()), project.json("ratings")) == (20, kept)
    assert project.json(*bots, "--seed", "b")["run"] == 3
    assert "no run 'wrong'" in project.run("forget", "wrong", "--yes", status=1).stderr


def test_a_run_that_relied_on_a_forgotten_one_is_made_whole_by_resuming(project):
    for deals in (10, 15):
        project.run("tournament", "lowest", "highest", "--deals", deals, "--seed", "a")
    whole = comparable(project.games())
    assert "Run 2 also uses these games" in project.run("forget", 1, "--yes").stderr
    assert project.json("tournament", "--resume")["games"] == 20
    assert comparable(project.games()) == whole


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--players", 7], 2, "2<=x<=6"),
        (["--players", 6, "--rules", "family"], 1, "2 to 5 players"),
        (["--rules", "famly"], 2, "Did you mean family"),
        (["--rules", "bad.toml"], 1, "jokers must be a whole number from 0 to 2"),
        (["--deals", 0], 2, "--deals"),
        (["--move-time", "nan"], 2, "not a number"),
        (["--max-time", "soon"], 2, "90 (seconds), 10m or 2h"),
        (["--sandbox", "maybe"], 2, "'auto', 'strict', 'off'"),
        (["--label", "7"], 1, "mistaken for a run's number"),
        (["--bots", "nowhere"], 1, "Check --bots"),
        (["countr", "lowest"], 1, "Did you mean counter"),
        (["--deals", 100_000_000], 1, "the limit is 1,000,000,000"),
        (["--resume"], 1, "no tournament to continue"),
        (["--resume", "--deals", 5], 2, "leave out --deals"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_stored(tmp_path, arguments, status, words):
    project = InProcess(tmp_path)
    project.write("bad.toml", 'base = "classic"\njokers = 9')
    assert words in project.run("tournament", *arguments, status=status).stderr
    assert not project.db.exists() or project.json("runs") == []


def test_a_schedule_past_the_limit_is_refused_before_any_bot_starts(tmp_path):
    project = InProcess(tmp_path)
    for name in "abcd":  # had they started, the error would be that too few can play
        project.bot(name, "raise SystemExit")
    refusal = project.run("tournament", "--deals", 100_000_000, "--players", 3, status=1).stderr
    assert "the limit is 1,000,000,000" in refusal


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("10m", 600), ("2h", 7200), ("1h 30m", 5400), (".5S", 0.5)]
)
def test_a_duration_has_units(text, seconds):
    assert Duration().convert(text, None, None) == seconds


def test_a_terminal_gets_a_progress_bar_with_the_time_left(project):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    shown = b""
    with project.start("tournament", "--deals", 200, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"/2.40k [" in shown and re.search(rb"<\d\d:\d\d", shown)


def test_init_copies_the_samples_and_overwrites_nothing(project):
    mine = project.bot("lowest", FIRST)
    project.run("init")
    assert mine.read_text() == FIRST
    copied = sorted(path.name for path in mine.parent.iterdir())
    assert copied == ["chance.py", "counter.py", "highest.py", "lowest.py"]


def test_the_trusted_digests_are_those_of_the_samples():
    assert {
        name: freeze(name, path).digest for name, path in sample_paths().items()
    } == SAMPLE_DIGESTS


def test_a_version_is_the_hash_of_the_files_that_matter(project):
    folder = project.write("one/bot.py", FIRST).parent
    before = freeze("one", folder).digest
    project.write("one/__pycache__/bot.pyc", "x")
    project.write("one/.git/HEAD", "x")
    assert freeze("two", shutil.copytree(folder, folder.with_name("two"))).digest == before
    project.write("one/data/weights", "")
    assert freeze("one", folder).digest != before


def test_version_and_a_closed_pipe(project):
    assert __version__ in project.run("--version").stdout
    project.run("tournament", "lowest", "highest", "--deals", 100)
    with project.start("export") as export:
        export.stdout.readline()
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == ("", 0)


def test_a_bots_process_loads_none_of_the_referees_libraries():
    code = "import sys, arena.sandbox.forkserver; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"click", "sqlite_utils", "trueskill", "numpy"} & set(loaded)
