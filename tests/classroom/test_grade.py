"""`arena grade`, and a made-up class from its download to a gradebook and a site."""

import csv
import json
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.made_up_class import (
    zipped,
)
from support.project import FIRST, FORGETFUL, LAST, ROOT, faults

from arena.roster.bundle import Bundle
from arena.roster.likeness import fingerprint

QUICK = ("--workers", 1, "--seed", "s")
RANDOM = "import random\ndef play(view):\n    return view.legal[-(random.random() < 0.5)]\n"


def grades(project, *arguments):
    return {row["bot"]: row for row in project.json("grade", *arguments, *QUICK)}


def scores(row):
    return [value for key, value in row.items() if key.endswith(("_score", "_low", "_high"))]


@pytest.mark.parametrize("players", [2, 3])
def test_a_grade_rests_on_neither_name_nor_classmates(project, players):
    exam = ("--players", players, "--deals", 20, "--baseline", "chance")
    project.bot("aaa", RANDOM)
    project.bot("zzz", f"{RANDOM}unused = 1\n")
    project.write("alone/mmm.py", RANDOM)
    together = grades(project, *exam)
    alone = grades(project, *exam, "--bots", "alone", "--db", "alone.db")
    assert scores(together["aaa"]) == scores(together["zzz"]) == scores(alone["mmm"])
    assert (together["aaa"]["same_choices"], together["aaa"]["same_code"]) == (["zzz"], [])
    games = project.games()
    assert len({str(game["hands"]) for game in games}) == 20
    own = [g["points"][i] for g in games for i, s in enumerate(g["seats"]) if s["bot"] == "aaa"]
    assert together["aaa"]["chance_score"] == pytest.approx(sum(own) / (20 * players), abs=1e-4)


def test_pass_marks_and_regrading_from_stored_games(project):
    project.bot("weak", FORGETFUL)
    project.bot("plain", FIRST)
    project.bot("twin", f"# Mine.\n{FORGETFUL}")
    exam = ("--deals", 40, "--baseline", "weak", "lowest")

    def passes(*options):
        rows = grades(project, *exam, *options).values()
        return [(row["weak_passed"], row["lowest_passed"], row["passed"]) for row in rows]

    assert passes() == [(True, False, False), (False, False, False)]
    assert passes("--pass", "matches") == [(True, True, True), (True, False, False)]
    assert passes("--pass", 0.5) == passes("--pass", "matches")
    rows = grades(project, *exam)
    assert (rows["twin"]["same_code"], rows["plain"]["same_choices"]) == (["weak"], ["lowest"])
    assert grades(project, "plain", *exam[2:], "--deals", 5)["plain"]["games"] == 20
    project.bot("late", LAST)
    assert "Played 160 games" in project.run("grade", *exam, *QUICK).stderr
    assert len(project.games()) == 3 * 160
    assert "No tournament" in project.run("ratings", status=1).stderr


def test_broken_bots_have_a_row_and_their_text_stays_text(project):
    project.bot("=1+1", "def play(view):\n    raise ValueError('<script>\\x1b[2J')\n")
    project.bot("例\x1b[31m", "def play(view):\n    return 1 / 0\n")
    project.bot("dies", "import os\ndef play(view):\n    os._exit(1)\n")
    project.write("bots/empty/notes.txt", "")
    exam = ("--baseline", "lowest", "--deals", 10, *QUICK)
    done = project.run("grade", *exam, "--out", "grades.csv")
    written = (project.folder / "grades.csv").read_text(encoding="utf-8")
    assert written == project.run("grade", *exam, "--format", "csv").stdout
    assert "\x1b" not in done.stdout + done.stderr + written
    assert written.startswith("\ufeff")
    rows = {row["bot"]: row for row in csv.DictReader(written[1:].splitlines())}
    assert list(rows) == ["'=1+1", "dies", "empty", r"例\x1b[31m"]
    assert {(r["status"], r["passed"], r["same_choices"]) for r in rows.values()} == {
        ("broken", "false", "")
    }
    assert rows["'=1+1"]["cause"] == r"crash: ValueError: <script>\x1b[2J"
    assert "died too often" in rows["dies"]["cause"]
    assert "neither bot.py" in rows["empty"]["cause"]


def test_a_submission_is_told_from_the_teachers_edit(project):
    def week(name, files):
        project.write("submissions.zip", zipped(files))
        project.run("import", "submissions.zip", "--assignment", name)
        rows = grades(project, "--baseline", "lowest", "--deals", 1).values()
        return [(row["handed_in"], row["status"]) for row in rows]

    first = {"ann_1_1_bot.py": FIRST, "bob_2_2_bot.py": FIRST}
    assert week("one", first) == [("yes", "ok")] * 2
    second = {"bob_2_3_bot.py": LAST, "cat_3_4_essay.pdf": ""}
    assert week("two", second) == [("no", "missing"), ("yes", "ok"), ("yes", "broken")]
    for name in ("ann", "bob", "cat"):
        project.bot(name, RANDOM)
    assert week("two", second) == [("edited", "ok")] * 3
    assert week("one", first) == [("edited", "ok")] * 3  # a bare grade stays with the newest
    older = grades(project, "--assignment", "one").values()
    assert [row["handed_in"] for row in older] == ["yes", "yes"]


def test_an_earlier_attempt_does_not_pass_for_an_unusable_one(project):
    for file in ("bot.py", "essay.pdf"):
        project.write("week.zip", zipped({f"ann_1_1_{file}": FIRST, "bob_LATE_2_2_bot.py": LAST}))
        project.run("import", "week.zip")
    rows = grades(project, "--baseline", "chance", "--deals", 1)
    assert (rows["ann"]["status"], "unusable" in rows["ann"]["cause"]) == ("broken", True)
    assert (rows["bob"]["late"], rows["bob"]["student_id"]) == (True, "2")


@pytest.mark.parametrize("source", ["def play(view:\n", "def play(view):\n    return 1 / 0\n"])
def test_a_broken_baseline_gives_no_grades(project, source):
    project.bot("base", source)
    project.bot("ann", FIRST)
    done = project.run("grade", "--baseline", "base", "--deals", 10, *QUICK, status=1)
    assert (done.stdout, "No grades: the baseline base" in done.stderr) == ("", True)


def test_a_baseline_that_sometimes_faults_is_warned_of(project):
    project.bot("base", "def play(v):\n    assert v.rng.random() > 0.02\n    return v.legal[0]\n")
    project.bot("ann", FIRST)
    done = project.run("grade", "--baseline", "base", "--deals", 30, *QUICK)
    assert f"The baseline base had {len(faults(project.games()))} faults" in done.stderr


def test_a_grade_cut_short_is_neither_passed_nor_failed(project):
    project.bot("slow", "import time\ndef play(v):\n    time.sleep(0.3)\n    return v.legal[0]\n")
    row = grades(project, "--baseline", "lowest", "--max-time", 1)["slow"]
    assert (row["status"], row["passed"]) == ("unfinished", None)


def test_feedback_on_an_unfinished_grade_keeps_the_pass_that_was_reached(project):
    project.bot("ann", FIRST)
    project.run("grade", "--baseline", "lowest", "highest", "--pass", 0, "--deals", 2, *QUICK)
    with closing(sqlite3.connect(project.db)) as db, db:  # as if it had stopped before this table
        (table,) = db.execute("SELECT max(table_id) FROM games").fetchone()
        for stored in ("games", "tallies"):
            db.execute(f"DELETE FROM {stored} WHERE table_id = ?", [table])
    project.run("feedback", "--out", "feedback.zip")
    with zipfile.ZipFile(project.folder / "feedback.zip") as packed:
        (report,) = (packed.read(name).decode() for name in packed.namelist())
    assert ": passed." in report and "not passed" not in report


def test_a_regrade_updates_the_gradebook_with_the_settings_that_it_had(project):
    for name in ("ann", "bob", "cat"):
        project.bot(name, FORGETFUL)
    project.bot("base", FIRST)
    settings = ("--deals", 20, "--pass", "matches", "--players", 3, "--move-time", 5)
    settings += ("--trick-limit", 30)
    first = project.json("grade", "--baseline", "base", "chance", *settings, "--out", "all.csv")
    project.bot("base", LAST)  # late work still meets the baseline that the others met
    project.bot("ann", FIRST)
    project.bot("bob", FIRST)
    done = project.run("grade", "ann", "--baseline", "chance", "--format", "json")
    ann, *others = json.loads(done.stdout)
    assert [scores(row) for row in others] == [scores(row) for row in first[1:]]
    assert (ann["games"], ann["base_score"], ann["base_passed"]) == (120, 0.3333, True)
    assert re.findall("Changed: (.*?):", done.stderr) == ["ann"]
    assert (project.folder / "all.csv").read_text().count("\n") == 4

    apart = project.run("grade", "cat", "--deals", 2)
    assert "are kept separate" in apart.stderr
    assert (project.folder / "all.csv").read_text().count("\n") == 4

    (project.folder / "bots/cat.py").unlink()
    done = project.run("grade", "--format", "json")
    assert [(r["bot"], r["games"]) for r in json.loads(done.stdout)] == [("ann", 120), ("bob", 120)]
    assert re.findall("Changed: (.*?):", done.stderr) == ["bob", "cat"]


def test_the_class_against_named_baselines_meets_new_deals_unless_the_label_is_known(project):
    project.bot("ann", FIRST)
    exam = ("grade", "--baseline", "lowest", "--deals", 2, "--workers", 1)
    project.run(*exam, "--label", "week1")
    assert "new gradebook" in project.run(*exam).stderr
    assert "Played 0 games" in project.run(*exam, "--label", "week1").stderr
    assert len({game["deal"] for game in project.games()}) == 4


def test_the_starter_and_samples_are_flagged(project):
    project.run("new", "ann")
    project.bot("bob", f"# Mine.\n{(ROOT / 'bots/highest.py').read_text()}")
    project.bot("cat", RANDOM)
    rows = grades(project, "--baseline", "lowest", "--deals", 1).values()
    assert [row["copy_of"] for row in rows] == ["the starter", "the sample highest", None]


def test_the_untouched_starter_never_beats_the_baseline_of_that_name(project):
    project.run("new", "ann")
    project.bot("weak", FORGETFUL)
    done = project.run("grade", "--baseline", "starter", "weak", "--deals", 20, *QUICK)
    assert re.findall(r"starter passes against (\w+)", done.stderr) == ["weak"]
    ann = grades(project)["ann"]
    assert (ann["starter_score"], ann["starter_passed"]) == (0.5, False)


def test_the_order_of_games_tells_nothing_of_names(project):
    for name in "abcdefgh":
        project.bot(name, FIRST)
    grades(project, "--baseline", "lowest", "--deals", 1)
    names = [min(seat["bot"] for seat in game["seats"]) for game in project.games()]
    assert names != sorted(names)


def test_code_is_the_same_whatever_its_comments():
    def of(source):
        return fingerprint(Bundle("any", {"bot.py": source.encode()}))

    assert of(FIRST) == of('"""Mine."""\r\ndef play( view ):\r\n\treturn view.legal[0]  # yes\r\n')
    assert len({of(FIRST), of(LAST), of("(" * 1000), of("-" * 100_000 + "1"), of("\0")}) == 5
