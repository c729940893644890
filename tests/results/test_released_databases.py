"""A database that an earlier release wrote opens whole, and can be played on.

Each folder of released/ holds one, with what that release printed from it. They are never edited.
Format 2's has a contest with an unfinished final (runs 1 and 2), the gradebooks week1 and week2, a
comparison, a tuning, and the unfinished tournament "open". Its folder.zip is the teacher's folder.
"""

import gzip
import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import ROOT, comparable

RELEASED = ROOT / "tests/support/released"
BOTS = ("talker@2a7d3fc6", "shaky@07ad6db1", "lowest@2d2f191e")
ONE = ("--workers", 1)


def opened(project, name):
    release = RELEASED / name
    project.write("results/arena.db", (release / "arena.db").read_bytes())
    for packed in release.glob("folder.zip"):
        shutil.unpack_archive(packed, project.folder)
    return release


@pytest.fixture
def format_1(project):
    return opened(project, "format-1")


@pytest.fixture
def format_2(project):
    return opened(project, "format-2")


def printed(release, name):
    return json.loads((release / f"{name}.json").read_text())


def exported(release):
    (path,) = release.glob("export.jsonl*")
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def as_then(rows, earlier):
    """Return the rows without the keys that a later release has added."""
    return [{key: row[key] for key in old} for row, old in zip(rows, earlier, strict=True)]


@pytest.mark.parametrize(("name", "rated"), [("format-1", "week1"), ("format-2", "open")])
def test_its_games_runs_and_ratings_read_as_they_did(project, name, rated):
    release = opened(project, name)
    games, runs, ratings = exported(release), printed(release, "runs"), printed(release, "ratings")
    assert as_then(project.games(), games) == games
    assert as_then(project.json("runs"), runs) == runs
    found = as_then(project.json("ratings", "--run", rated), ratings)
    assert ratings and found == [pytest.approx(row, abs=0.001) for row in ratings]


def test_its_faults_output_and_tags_are_kept(project, format_1):
    assert "ValueError: six cards" in project.run("games", "--faults").stdout
    assert "holding 4" in project.run("replay", 24).stdout
    project.run("restore", "shaky@first")
    assert "six cards" in (project.folder / "bots/shaky.py").read_text()


def test_its_games_are_not_played_again(project, format_1):
    more = project.json("tournament", *BOTS, "--seed", "one", "--deals", 5)
    assert more["games"] == 3 * 2 * (5 - 3)


def test_its_seed_and_bots_give_the_same_games_today(project, format_1):
    for bot in BOTS:
        project.run("restore", bot)
    shutil.rmtree(project.db.parent)
    project.run("tournament", "--players", 3, "--deals", 2, "--seed", "two")
    then = [game for game in exported(format_1) if game["run"] == 2]
    assert comparable(as_then(project.games(), then)) == comparable(then)


def test_a_grade_and_a_comparison_give_the_same_games_today(project, format_2):
    shutil.rmtree(project.db.parent)
    exam = ("--baseline", "starter", "lowest", "--deals", 5, "--trick-limit", 25, "--seed", "w2")
    project.run("grade", "exampleann", "examplecat", "exampledan", *exam, *ONE)
    project.run(
        "compare", "highest", "lowest", "--max-deals", 6, "--seed", "c", "--trick-limit", 10, *ONE
    )
    absent = {"examplebob", "exampleeve", "examplefay"}
    then = [game for game in exported(format_2) if game["run"] in (4, 5)]
    then = [game for game in then if absent.isdisjoint(seat["bot"] for seat in game["seats"])]
    assert comparable(as_then(project.games(), then)) == comparable(then)


def test_its_unfinished_tournament_and_final_go_on(project, format_2):
    before = comparable(project.games())
    assert project.json("tournament", "--resume", *ONE)["finished"]
    assert len(project.games("--run", "open")) == 3 * 12 * 2
    podium = project.json("contest", "final", "--max-time", 1)
    assert {row["bot"] for row in podium} == {"ann", "bob"}
    assert set(before) < set(comparable(project.games()))


def test_its_class_keeps_its_marks_and_pseudonyms_through_a_regrade(project, format_2):
    def marks(week):
        column = ("--column", f"Week {week}", "--assignment", f"week{week}")
        rows = project.json("marks", "sheet.csv", "--out", "marks.csv", *column)
        return [(row["student"], row["points"]) for row in rows]

    then = printed(format_2, "marks")
    for week in (1, 2):
        expected = [(row["student"], row["points"]) for row in then[f"week{week}"]]
        assert marks(week) == expected
        done = project.run("grade", "--assignment", f"week{week}", *ONE)
        assert "Played 0 games" in done.stderr and "Changed" not in done.stderr
        assert marks(week) == expected
    deliveries = project.json("feedback", "--out", "feedback.zip")
    with zipfile.ZipFile(project.folder / "feedback.zip") as packed:
        reports = {row["bot"]: packed.read(row["file"]).decode() for row in deliveries}
    told = {bot: re.search(r"yours is\W+(\S+)\.", text)[1] for bot, text in reports.items()}
    assert told == printed(format_2, "pseudonyms")


def test_marks_that_the_release_wrote_are_not_taken_for_marks_set_by_hand(project, format_2):
    sheet = (project.folder / "sheet.csv").read_text()
    project.write("sheet.csv", sheet.replace("ex1,A,", "ex1,A,30.00").replace("ex2,A,", "ex2,A,85"))
    project.run("grade", "--assignment", "week1", "--pass", 0, *ONE)
    fill = ("marks", "sheet.csv", "--out", "m.csv", "--column", "Week 1", "--assignment", "week1")
    assert [row["points"] for row in project.json(*fill)[:2]] == [100, 85]


def test_a_download_that_the_release_had_not_graded_becomes_its_own_assignment(project, format_2):
    project.run("forget", 4, "--yes")
    with closing(sqlite3.connect(project.db)) as db, db:
        db.execute("DELETE FROM assignments WHERE id = 2")
    done = project.run("grade", "--assignment", "week1", *ONE)
    assert "Played 0 games" in done.stderr and "Changed" not in done.stderr
    rows = project.json("grade", "--baseline", "lowest", "--deals", 1, "--label", "new", *ONE)
    assert [row["handed_in"] for row in rows] == ["yes", "no", "yes", "yes", "yes", "no"]
