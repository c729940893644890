import json
import re
import signal
import sqlite3
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from loopback_cluster import Cluster
from support.cluster_runs import REMEMBERS
from support.hosts import needs_sandbox
from support.in_process import InProcess
from support.project import FIRST, ROOT

from arena import api
from arena.records.params import Param
from arena.results.ratings.paired import paired_comparison
from arena.workbench.tune.optimiser import Optimiser
from arena.workbench.tune.space import Space
from arena.workbench.tune.tuner import confirming_looks

TUNABLE = """\
from arena import Move, param
CARE = param("care", 0.0, low=0, high=1)  # the chance of making the call
IDLE = param("idle", 3, low=0, high=9)
FIXED = param("fixed", 7)
def play(view):
    return Move(max(view.legal), announce=view.rng.random() < CARE)
"""
QUICK = ("--trick-limit", 12, "--deals", 30, "--max-deals", 300, "--seed", "tune")
TUNE = ("tune", "mine", "--against", "highest", *QUICK)


def query(project, sql):
    with closing(sqlite3.connect(project.db)) as db:
        return db.execute(sql).fetchall()


def findings(summary):
    return {key: value for key, value in summary.items() if key not in ("played", "seconds")}


@pytest.fixture
def here(project):
    project.bot("mine", TUNABLE)
    return InProcess(project.folder)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("tuned"))
    project.bot("mine", TUNABLE)
    project.found = project.json(*TUNE, "--rounds", 2, "--workers", 2)
    return project


def test_it_finds_the_gain_and_the_parameter_behind_it(tuned):
    found = tuned.found
    assert found["verdict"] == "better" and 0 < found["low"] < found["difference"] < found["high"]
    assert found["params"].keys() == {"care", "idle"} and found["params"]["care"] > 0.5
    assert found["mattered"] == ["care"] and not found["applied"]
    assert (tuned.folder / "bots/mine.py").read_text() == TUNABLE


def test_only_the_verdict_is_stored_and_its_figures_are_those_of_its_games(tuned):
    found, games = tuned.found, tuned.games()
    assert len(games) == found["games"] < found["search_games"]
    assert len(tuned.json("bots", "mine")) == 2 and len(tuned.json("runs")) == 1
    points = {found["version"]: [], found["start"]: [], found["against"][0]: []}
    for game in games:
        for seat, won in zip(game["seats"], game["points"], strict=True):
            points["{bot}@{version}".format(**seat)].append(won)
    assert np.mean(points[found["version"]]) == pytest.approx(found["score"])
    assert np.mean(points[found["start"]]) == pytest.approx(found["start_score"])
    assert query(tuned, "SELECT max(round), sum(games) FROM candidates") == [
        (2, found["search_games"])
    ]


def test_other_commands_read_a_tuning(tuned):
    found = tuned.json("diff")
    assert found["difference"] == pytest.approx(tuned.found["difference"])
    assert all(group["situation"].endswith("makes the call") for group in found["groups"])
    assert tuned.json("versus", tuned.found["best"])["version"] in tuned.found["version"]
    assert "no previous version" in tuned.run("check", "mine@prev", status=1).stderr
    tuned.run("report", "--out", "site")
    page = (tuned.folder / "site/index.html").read_text()
    assert "tuned values are better" in page and f"{tuned.found['difference']:+.3f}" in page


def test_a_finished_tuning_plays_nothing_again_in_any_format(tuned):
    again = api.tune(resume=True, db=tuned.db, bots=tuned.folder / "bots")
    assert again.played == 0 and findings(again) == findings(tuned.found)
    shown = tuned.run(*TUNE)
    assert f"Best: {again.best}" in shown.stdout and re.search(r"care +0 .* helps", shown.stdout)
    assert "Played 0 games" in shown.stderr and f"arena restore {again.best}" in shown.stderr
    assert tuned.run("tune", "--resume", "--format", "csv").stdout.startswith("best,params,verdict")


def test_stopped_and_resumed_on_one_worker_it_ends_the_same_and_is_applied(project, tuned):
    path = project.bot("mine", TUNABLE)
    with project.start(*TUNE, "--rounds", 2, "--workers", 1) as process:
        next(line for line in process.stderr if line.startswith("Round 1:"))
        process.send_signal(signal.SIGINT)
        words = process.stderr.read()
    assert process.returncode == 130 and "arena tune --resume --run 1" in words
    assert "not confirmed: mine:care=" in words
    here = InProcess(project.folder)
    here.run("report", "--out", "site")

    path.write_text(TUNABLE + "# edited\n")
    assert "current files" in here.run("tune", "--resume", "--apply", status=1).stderr
    edited = here.json("tune", "--resume", "--workers", 1)
    assert edited["best"].startswith(f"{edited['start']}:care=")
    advice = here.run("tune", "--resume", "--workers", 1).stderr
    assert "keep your edit: arena restore mine:care=" in advice and "restore mine@" not in advice
    assert findings(edited) | {"best": tuned.found["best"]} == findings(tuned.found)

    path.write_text(TUNABLE)
    assert here.json("tune", "--resume", "--apply")["applied"]
    care, idle = edited["params"].values()
    assert path.read_text() == TUNABLE.replace("0.0,", f"{care},").replace(" 3,", f" {idle},")
    here.run("restore", "mine@prev")
    assert path.read_text() == TUNABLE

    longer = here.json("tune", "--resume", "--rounds", 3, "--workers", 1)
    assert (longer["run"], longer["rounds"], longer["finished"]) == (1, 3, True)
    assert len(here.games()) == edited["games"] + longer["games"]
    assert here.json("diff")["difference"] == pytest.approx(longer["difference"])
    here.run("forget", 1, "--yes")
    assert query(here, "SELECT * FROM candidates") == []


@needs_sandbox
@pytest.mark.slow
def test_a_cluster_finds_the_same(here, tuned, tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.add_worker("a", threads=2)
        cluster.wait_for("a")
        found = here.json(*TUNE, "--rounds", 2, "--cluster", cluster.address)
    assert findings(found) == findings(tuned.found)


def test_no_process_meets_a_deal_twice(here):
    """The opponent would crash in the search, and so lose to one candidate and not to the next."""
    here.bot("wary", REMEMBERS)
    options = ("--only", "idle", "--deals", 5, "--rounds", 1, "--max-deals", 10, "--workers", 1)
    options += ("--trick-limit", 12, "--format", "json")
    done = here.run("tune", "mine", "--against", "wary", "lowest", *options)
    assert "faults" not in done.stderr
    assert query(
        here, "SELECT count(DISTINCT params) > 2, count(DISTINCT score) FROM candidates"
    ) == [(1, 1)]
    assert len(json.loads(done.stdout)["against"]) == 2


def test_a_bot_that_ignores_its_parameters_is_left_alone(here):
    source = TUNABLE.replace("< CARE", "< 0.5")
    path = here.bot("mine", source)
    done = here.run(*TUNE, "--rounds", 1, "--margin", 0.1, "--only", "care", "--apply")
    assert "No gain" in done.stdout and "idle" not in done.stdout and "yes" not in done.stdout
    assert "was not changed" in done.stderr and path.read_text() == source


def test_values_that_break_the_bot_score_nothing(here):
    here.bot("mine", TUNABLE + "assert IDLE <= 3\n")
    assert "Some values get mine benched" in here.run(*TUNE, "--rounds", 1).stderr
    scores = query(here, "SELECT params ->> 'idle' > 3, max(score) FROM candidates GROUP BY 1")
    assert scores[0][1] > 0 and scores[1] == (1, 0)


def test_time_too_short_for_a_round_is_explained(here):
    slow = ("--against", "highest", "--deals", 10_000, "--max-time", 1)
    assert "before the first round" in here.run("tune", "mine", *slow, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["mine"], 2, "--against counter"),
        (["mine", "highest"], 2, "put --against before"),
        (["plain", "--against", "highest"], 1, "declares no parameters"),
        (["mine", "--against", "highest", "--only", "car"], 1, "Did you mean"),
        (["mine", "--against", "highest", "--only", "fixed"], 1, "low and high"),
        (["mine:care=2", "--against", "highest"], 1, "from 0 to 1"),
        (["--resume"], 1, "nothing to resume"),
        (["--resume", "--players", 3], 2, "leave out --players"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(here, arguments, status, words):
    here.bot("plain", FIRST)
    assert words in here.run("tune", *arguments, status=status).stderr
    assert not here.db.exists()


def test_the_optimiser_climbs_through_noise_in_every_kind_of_parameter():
    params = [
        Param.checked("number", 0.0, 0, 30),
        Param.checked("whole", 0, -5, 5),
        Param.checked("switch", False),
        Param.checked("word", "a", choices=["a", "b", "c", "d"]),
    ]
    space, rng = Space(params), np.random.default_rng(1)
    assert space.values_at(space.start) == {param.name: param.default for param in params}
    optimiser = Optimiser(space.start, "seed")

    def score(number, whole, switch, word):
        return switch + (word == "c") - ((number - 21) / 10) ** 2 + whole / 4 + rng.normal(0, 0.3)

    for _ in range(30):
        points = optimiser.ask()
        tried = [*map(space.values_at, points)]
        assert all(param.allows(values[param.name]) for values in tried for param in params)
        optimiser.tell(points, [score(**values) for values in tried])
    best = space.values_at(optimiser.best)
    assert best == {"number": pytest.approx(21, abs=3), "whole": 5, "switch": True, "word": "c"}


def test_luck_seldom_passes_for_a_gain():
    rng, looks, claims = np.random.default_rng(1), [*confirming_looks(20, 3000)], 0
    for _ in range(400):
        new, old = rng.binomial(2, 0.5, (2, 3000)) / 2
        found = (paired_comparison(new[:n], old[:n], games=n, margin=0.01) for n in looks)
        claims += any(one.verdict == "better" for one in found)
    assert claims <= 0.025 * 400


def test_the_example_and_the_manuals_bot_declare_what_they_say(here):
    manual = (ROOT / "docs/tuning.md").read_text()
    here.bot("mybot", re.search(r"```python\n(.*?)```", manual, re.S)[1])
    bots = ("mybot:rank=0.5,suit=H", f"{ROOT}/examples/tunable.py:void=10,hoard=6")
    rows = here.json("tournament", *bots, "--deals", 10, "--trick-limit", 20)["ratings"]
    assert [row["faults"] for row in rows] == [0, 0]


def test_against_self_the_opponent_is_the_starting_version(here):
    found = here.json("tune", "mine", "--against", "self", *QUICK, "--rounds", 1, "--workers", 1)
    assert found["against"] == [found["start"]] != [found["version"]]
    tables = {
        frozenset("{bot}@{version}".format(**seat) for seat in game["seats"])
        for game in here.games()
    }
    assert frozenset({found["start"], found["version"]}) in tables
    assert frozenset.union(*tables) == {found["start"], found["version"]}


def test_the_first_round_says_how_long_the_search_will_take(here, monkeypatch):
    # Each reading of this clock is a minute later, so that a round takes one minute.
    monkeypatch.setattr("arena.workbench.tune.tuner.monotonic", count(0, 60).__next__)
    said = here.run(*TUNE, "--rounds", 2, "--workers", 1).stderr
    assert re.search(r"^Round 1: .* The search needs about \d+ seconds more\.$", said, re.M)
    assert said.count("The search needs") == 1 and "Round 2: " in said
