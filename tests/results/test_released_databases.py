"""A database that an earlier release wrote opens whole, and can be played on.

Each folder of released/ holds one, with what that release printed from it. They are never edited.
A new format's is the first one, as its release migrates it, so all hold the same runs.
"""

import json
import shutil

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import ROOT, comparable

RELEASED = sorted((ROOT / "tests/support/released").iterdir())
BOTS = ("talker@2a7d3fc6", "shaky@07ad6db1", "lowest@2d2f191e")


@pytest.fixture(params=RELEASED, ids=lambda folder: folder.name)
def release(request, project):
    project.write("results/arena.db", (request.param / "arena.db").read_bytes())
    return request.param


def exported(release):
    return [json.loads(line) for line in (release / "export.jsonl").read_text().splitlines()]


def as_then(rows, earlier):
    """A later release may add keys."""
    return [{key: row[key] for key in old} for row, old in zip(rows, earlier, strict=True)]


def test_its_games_runs_and_ratings_read_as_they_did(project, release):
    games = exported(release)
    assert as_then(project.games(), games) == games
    runs = json.loads((release / "runs.json").read_text())
    assert as_then(project.json("runs"), runs) == runs
    ratings = json.loads((release / "ratings.json").read_text())
    found = as_then(project.json("ratings", "--run", "week1"), ratings)
    assert found == [pytest.approx(row, abs=0.001) for row in ratings]


def test_its_faults_output_and_tags_are_kept(project, release):
    assert "ValueError: six cards" in project.run("games", "--faults").stdout
    assert "holding 4" in project.run("replay", 24).stdout
    project.run("restore", "shaky@first")
    assert "six cards" in (project.folder / "bots/shaky.py").read_text()


def test_its_games_are_not_played_again(project, release):
    more = project.json("tournament", *BOTS, "--seed", "one", "--deals", 5)
    assert more["games"] == 3 * 2 * (5 - 3)


def test_its_seed_and_bots_give_the_same_games_today(project, release):
    for bot in BOTS:
        project.run("restore", bot)
    shutil.rmtree(project.db.parent)
    project.run("tournament", "--players", 3, "--deals", 2, "--seed", "two")
    then = [game for game in exported(release) if game["run"] == 2]
    assert comparable(as_then(project.games(), then)) == comparable(then)
