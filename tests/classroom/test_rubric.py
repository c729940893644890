"""The rubric, work that is held, and the handout with its estimate at home."""

import re
import zipfile

import pytest
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.project import FIRST, ROOT

from arena.classroom.code_reading import facts_about
from arena.classroom.rubric import Rubric, RubricOptions
from arena.errors import ArenaError
from arena.roster.bundle import Bundle, freeze
from arena.roster.discover import sample_paths

SHAKY = "def play(view):\n    assert view.rng.random() > 0.02\n    return view.legal[0]\n"


def sample(name):
    return freeze(name, sample_paths()[name]).files


def test_the_default_rubric_gives_four_levels_four_marks_and_the_starter_the_lowest(project):
    for name, level in zip("abcd", ("starter", "apprentice", "counter", "learned"), strict=True):
        for path, content in sample(level).items():
            project.write(f"bots/{name}/{path}", content)
    done = project.run("grade", "--deals", 40, "--seed", "s", "--workers", 1)
    assert re.search(r"An unchanged starter earns about [23]\d of 100", done.stderr)
    for name in "bcd":
        project.run("adjust", name, "--accept")
    marks = [row["mark"] for row in project.json("grade", "--workers", 1)]
    assert 20 <= marks[0] < marks[1] < marks[2] < marks[3] <= 100


def test_points_come_from_pass_marks_partial_credit_and_running_without_faults(project):
    project.bot("plain", FIRST)  # it plays like lowest, and so scores exactly 0.5 against it
    project.bot("shaky", SHAKY)
    exam = ("--baseline", "lowest", "chance", "--deals", 10, "--seed", "s", "--workers", 1)
    rubric = (
        "--points",
        "lowest=40",
        "chance=30",
        "--fault-free",
        5,
        "--partial-from",
        "lowest=0.4",
    )
    plain, shaky = project.json("grade", *exam, *rubric, "--pass", "lowest=0.8", "chance=0")
    assert (plain["lowest_passed"], plain["chance_passed"], plain["mark"]) == (False, True, 45)
    partial = 40 * max(shaky["lowest_score"] - 0.4, 0) / 0.4
    assert (shaky["status"], shaky["mark"]) == ("faults", pytest.approx(30 + partial))


def test_an_option_for_one_baseline_keeps_the_others_and_names_are_checked():
    stored = Rubric(pass_marks={"": 0.4, "a": "beats"})
    changed = RubricOptions(pass_mark=(("b", 0.6),)).applied_to(stored, "abc")
    assert [changed.pass_mark(name) for name in "abc"] == ["beats", 0.6, 0.4]
    assert RubricOptions(pass_mark=(("", 0.1),)).applied_to(stored, "abc").pass_mark("a") == 0.1
    with pytest.raises(ArenaError, match="not a baseline"):
        RubricOptions(partial_from=(("d", 0.1),)).applied_to(stored, "abc")


def test_near_copies_of_samples_are_recognised_and_own_work_is_not():
    def copied(files):
        return facts_about(Bundle("any", files)).near_copy_of

    learned, counter = sample("learned"), sample("counter")["bot.py"]
    wrapper = {"bot.py": b"from brain import *\n", "brain.py": learned["bot.py"]}
    assert copied(wrapper | {"w.npz": learned["weights.npz"]}) == "learned"
    assert copied(wrapper | {"w.npz": b"weights of my own"}) is None
    assert copied(sample("champion")) == "champion"
    renamed = re.sub(rb"\bview\b", b"v", counter) + b"\ndef unused():\n    return 1\n"
    assert copied({"bot.py": renamed}) == "counter"
    assert [copied(sample(name)) for name in ("starter", "highest", "chance")] == [None] * 3


def test_a_near_copy_gets_no_mark_until_the_teacher_decides(project):
    project.bot("ann", (ROOT / "bots/counter.py").read_text() + "\nMINE = 1\n")
    project.write("list.csv", "Name\nann\n")
    project.run("grade", "--baseline", "lowest", "--deals", 1, "--pass", 0, "--workers", 1)
    fill = ("marks", "list.csv", "--out", "marks.csv", "--points", "lowest=10")
    (row,) = project.json(*fill)
    assert (row["points"], "near copy of the sample counter" in row["note"]) == (None, True)
    project.run("adjust", "ann", "--accept")
    assert project.json(*fill)[0]["points"] == 10


def test_the_handout_lets_a_student_estimate_a_mark_and_keeps_the_teachers_secrets(project):
    project.write("solution.py", f"{FIRST}# the secret solution\n")
    settings = ("--rules", "family", "--trick-limit", 20, "--players", 3, "--move-time", 7)
    rubric = ("--points", "lowest=30", "solution=50", "--fault-free", 20, "--pass", 0)
    exam = ("--baseline", "lowest", "solution.py", "--deals", 2, *settings, *rubric)
    done = project.run("handout", "--out", "h.zip", "--assignment", "a1", *exam, "--workers", 1)
    assert "An unchanged starter earns about 100 of 100 points." in done.stdout
    home = InProcess(project.folder.parent / "home")
    with zipfile.ZipFile(project.folder / "h.zip") as handout:
        handout.extractall(home.folder)
        assert not any(b"solution" in handout.read(name) for name in handout.namelist())
    page = (home.folder / "README.md").read_text(encoding="utf-8")
    assert "- 30 points against lowest" in page
    command = re.search(r"^arena (estimate .*)$", page, re.MULTILINE)[1].split()
    done = home.run(*command, "--workers", 1)
    assert "Estimated mark: 50 of 50" in done.stdout and "Another 50 points" in done.stderr
    assert (
        "family (trick_limit=20)"
        in home.run("compare", "mybot", "lowest", "--max-deals", 1, "--workers", 1).stderr
    )

    project.write("in/ann.py", FIRST)
    project.run("import", "in")
    (row,) = project.json("grade", "--workers", 1)
    assert (row["games"], row["mark"]) == (2 * 2 * 3, 100)
    assert project.json("runs")[0]["label"] == "a1"
    assert (
        "use `arena grade`"
        in project.run("handout", "--out", "h.zip", "--deals", 9, status=1).stderr
    )


@pytest.mark.parametrize(("tag", "warns"), [("py3-none-any", False), ("cp311-cp311-win32", True)])
def test_the_handout_warns_of_a_wheel_that_only_some_students_can_install(project, tag, warns):
    wheel = f"pageone_arena-1-{tag}.whl"
    project.write(wheel, "")
    done = project.run("handout", "--baseline", "lowest", "--install", wheel, "--out", "out.zip")
    assert ("installs only on" in done.stderr) == warns
