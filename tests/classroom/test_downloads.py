"""Downloads and work as they really come. Every student here is made up."""

import io
import json
import os
import re
import tarfile

import pytest
from support.made_up_class import zipped
from support.project import FIRST, LAST, ROOT

from arena.classroom.register import read_register
from arena.classroom.submissions.importer import ImportOptions, import_submissions
from arena.errors import ArenaError
from arena.roster.bundle import UnusableBot, freeze
from arena.uploads.assemble import bot_of_upload

MINE = "def play(view):\n    return view.legal[len(view.legal) // 2]\n"
UUID = "0a1b2c3d-0a1b-2c3d-4e5f-0a1b2c3d4e5f"


def bring_in(project, files, **options):
    source = project.write("submissions.zip", zipped(files))
    return import_submissions(source, project.folder / "bots", project.db, ImportOptions(**options))


def who(done):
    return [(row.bot, row.student_id, row.status) for row in done.students]


def files_in(project, bot):
    return {
        name: file.decode()
        for name, file in freeze(bot, project.folder / "bots" / bot).files.items()
    }


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Mine"}, *code]})


def tarred(files, link=None):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            if link:
                member.type, member.linkname = tarfile.SYMTYPE, link
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/bot.py"


def test_canvas_anonymous_grading_and_then_the_names(project):
    files = {
        "anon_aB3xZ_4_bot.py": FIRST,
        "anon_aB3xZ_5_helper.py": "",
        "LATE_anon_Ab3xZ_6_2026_bot.py": LAST,
    }
    done = bring_in(project, files)
    assert who(done) == [("anon_ab3xz", "", "new"), ("anon_ab3xz-2", "", "new")]
    assert [row.late for row in done.students] == [True, False]
    done = bring_in(project, {"ann_1_4_bot.py": FIRST, "ann_1_5_helper.py": ""})
    assert who(done) == [("anon_ab3xz-2", "1", "unchanged")]


@pytest.mark.parametrize(
    ("one", "two"), [("team1", "team2"), ("owls", "bats"), ("team_1", "team_2")]
)
def test_a_canvas_group_keeps_its_bot_when_its_members_change(project, one, two):
    bring_in(project, {f"{one}_123_456_bot.py": FIRST, f"{two}_124_457_bot.py": LAST})
    done = bring_in(project, {f"{two}_123_556_bot.py": LAST, f"{one}_130_557_bot.py": FIRST})
    assert sorted(who(done)) == sorted([(one, "130", "unchanged"), (two, "123", "unchanged")])


def test_a_moodle_groups_number_is_no_students(project):
    files = {moodle("Owls", 5): FIRST, "Default group_assignsubmission_file/bot.py": LAST}
    assert who(bring_in(project, files)) == [("default-group", "", "new"), ("owls", "", "new")]
    assert who(bring_in(project, {moodle("Bats", 6): FIRST}, groups=True)) == [("bats", "", "new")]


@pytest.mark.parametrize("word", ["Participant", "Teilnehmer_in", "Résztvevő"])
def test_moodle_blind_marking_goes_by_numbers_alone(project, word):
    first = bring_in(project, {moodle(word, n): f"{FIRST}#{n}" for n in (11, 12, 13)})
    bots = [row.bot for row in first.students]
    revealed = bring_in(
        project, {moodle(name, n): f"{FIRST}#{n}" for n, name in enumerate("CBA", 11)}
    )
    assert [(row.bot, row.student) for row in revealed.students] == list(
        zip(bots, "CBA", strict=True)
    )
    later = bring_in(project, {moodle(word, n + 10): f"{FIRST}#{n}" for n in (11, 12, 13)})
    assert {row.status for row in later.students} == {"new"}
    assert {row.bot for row in later.students}.isdisjoint(bots)


@pytest.mark.parametrize(
    ("code", "uploads", "names"),
    [
        ("", ["w-1.json", "w-2.json"], ["w-1.json", "w-2.json"]),
        ("f'w-{n}.json'", ["w-1-1.json", f"w-2-{UUID}.json"], ["w-1.json", "w-2.json"]),
        ("f'w-{n}.json'", ["w-1.json"], ["w-1.json"]),
        ("'w-2.json'", ["w-2-1.json"], ["w-2.json"]),
        ("'w.json.gz'", ["w-1.json.gz"], ["w.json.gz"]),
        ("", [f"model-{UUID}.pth.tar", "helper (2)-7.py"], ["helper.py", "model.pth.tar"]),
    ],
)
def test_canvas_renaming_is_undone_and_no_file_is_dropped(project, code, uploads, names):
    files = {f"ann_1_{n}_{name}": name for n, name in enumerate(uploads, 2)}
    done = bring_in(project, files | {"ann_1_1_bot-3.py": f"{FIRST}{code}"})
    assert (sorted(files_in(project, "ann")), done.unused) == (["bot.py", *names], [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "PageOne.ipynb",
            notebook("!pip install x", f"%%writefile bots/mybot.py\n{MINE}", "1 / 0"),
        ),
        ("PageOne.ipynb", notebook("%matplotlib inline\nif True:\n    !ls", MINE)),
        ("untitled0.py", f"!pip install numpy\n{MINE}"),
        ("bot.py", re.sub("(?m)^(?=.)", "# ", f"%%writefile mybot.py\n{MINE}")),
        ("bot.txt", MINE),
        ("bot.py", MINE.replace("\n", "\r\n").encode("utf-16")),
        ("bot.txt", b"\xfe\xff" + MINE.encode("utf-16-be")),
        ("bot.py", f"name = 'Exémple'\n{MINE}".encode("cp1252")),
        ("bot.tar.gz", tarred({"./work/bot.py": MINE.encode(), "work/._bot.py": b""})),
        ("work.zip", zipped({"work/Mine.ipynb": notebook(MINE)})),
        (
            "hw1.zip",
            zipped(
                {f"hw1/bots/{path.name}": path.read_bytes() for path in ROOT.glob("bots/*.py")}
                | {"hw1/bots/mybot.py": MINE, "hw1/results/arena.db": ""}
            ),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_work_as_beginners_send_it_is_one_file_that_runs(name, content):
    bundle = bot_of_upload(name, content if isinstance(content, bytes) else content.encode()).bundle
    scope = {}
    exec(bundle.files["bot.py"], scope)
    assert (list(bundle.files), scope["play"](type("View", (), {"legal": "abc"}))) == (
        ["bot.py"],
        "b",
    )


def test_code_that_python_reads_is_never_touched():
    source = f'HELP = """\r\n!pip install x\r\n"""\r\nx = (7\r\n%len("ab"))\r\n{MINE}'.encode()
    made = bot_of_upload("bot.py", source)
    assert (made.bundle.files, made.notes) == ({"bot.py": source}, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tarred({"../bot.py": b""}), "leads out"),
        (tarred({"bot.py": b""}, link="other.py"), "a link"),
        (tarred({"bot.py": bytes(65 << 20)}), "more than 64 MB"),
        (tarred({"bot.py": os.urandom(999)})[:-99], "damaged"),
    ],
    ids=["outside", "link", "large", "cut"],
)
def test_a_bad_tar_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnusableBot, match=cause):
        bot_of_upload("work.tgz", content)


def test_a_helper_can_still_import_the_file_that_plays(project):
    agent = "LIMIT = 1\nimport helper\ndef play(view):\n    return helper.choose(view)\n"
    helper = "from agent import LIMIT\ndef choose(view):\n    return view.legal[-LIMIT]\n"
    bring_in(project, {"ann/agent.py": agent, "ann/helper.py": helper})
    (row,) = project.json("grade", "--baseline", "lowest", "--deals", 1, "--workers", 1)
    assert row["status"] == "ok"


@pytest.mark.parametrize("other", ["bot_final.py", "bot-1.py", "old/bot.py", "work.ipynb"])
def test_of_two_files_that_could_be_the_bot_the_choice_is_told(project, other):
    upload = "ann_1_2_" if other == "bot-1.py" else "ann_1_2_all.zip/"
    first = "ann_1_1_bot.py" if other == "bot-1.py" else f"{upload}bot.py"
    (row,) = bring_in(project, {first: MINE, upload + other: LAST}).students
    assert (row.status, other.replace("-1", "") in row.note) == ("new", True)


@pytest.mark.parametrize(
    ("name", "content"),
    [("work.zip", zipped({"bot.py": LAST})), ("bot-1.ipynb", notebook(LAST)), ("bot.txt", LAST)],
    ids=["zip", "notebook", "text"],
)
def test_a_later_attempt_wins_whatever_its_file_type(project, name, content):
    files = {"ann_1_1_bot.py": FIRST, f"ann_1_9_{name}": content}
    files |= {f"bob_2_2_{name}": content, "bob_2_8_bot.py": FIRST}
    ann, bob = bring_in(project, files).students
    assert "view.legal[-1]" in (project.folder / "bots/ann.py").read_text()
    assert "was uploaded after bot.py" in ann.note
    assert "bot.py is taken" in bob.note


def test_attempts_of_unknown_order_are_told(project):
    files = {"ann.py": FIRST, "ann.zip": zipped({"bot.py": LAST}), "bob.py": FIRST}
    assert "ann.zip also holds a bot" in bring_in(project, files).students[0].note


def test_everyone_in_a_plain_download_has_a_row(project):
    files = {"ann.py.txt": MINE, "bob.ipynb": notebook(MINE), "cat.pdf": "", "dan.example.rar": ""}
    done = bring_in(project, files | {"README.txt": "", "grades.csv": ""})
    assert [(bot, status) for bot, _, status in who(done)] == [
        *(("ann", "new"), ("bob", "new"), ("cat", "unusable"), ("dan-example", "unusable"))
    ]


def test_no_bot_is_called_like_a_baseline_or_a_device_of_windows(project):
    done = bring_in(project, dict.fromkeys(["Con.py", "Starter.py", "Ann.py", "ann.py"], MINE))
    assert [row.bot for row in done.students] == ["ann", "ann-2", "con-2", "starter-2"]


BLACKBOARD = {
    "HW1_ann1_attempt_2026-10-01-12-00-00.txt": "Name: Ann Example",
    "HW1_ann1_attempt_2026-10-01-12-00-00_old.py": FIRST,
    "HW1_ann1_attempt_2026-10-02-09-00-00_bot.py": MINE,
    "HW1_ann1_attempt_2026-10-02-09-00-00_helper.py": "",
    "HW1_bob2_attempt_2026-10-01-13-00-00_bot.py": LAST,
}


@pytest.mark.parametrize(
    ("files", "first"),
    [
        (BLACKBOARD, "ann1"),
        (
            {"export/submission_1/bot.py": MINE, "export/submission_1/helper.py": ""}
            | {"export/submission_2/bot.py": LAST, "export/submission_metadata.yml": ""},
            "submission_1",
        ),
        (
            {"ann_bot.py": f"import helper\n{MINE}", "ann_helper.py": "x = 1", "bob_bot.py": LAST},
            "ann",
        ),
    ],
    ids=["blackboard", "gradescope", "prefixes"],
)
def test_an_unknown_download_is_refused_with_a_pattern_that_works(project, files, first):
    with pytest.raises(ArenaError, match="--pattern") as refusal:
        bring_in(project, files)
    assert not (project.folder / "bots").exists()
    done = bring_in(project, files, pattern=str(refusal.value).split("'")[-2])
    assert [row.status for row in done.students] == ["new", "new"]
    assert sorted(files_in(project, first)) == ["bot.py", "helper.py"]
    assert files_in(project, first)["bot.py"].endswith(MINE)


def test_dates_do_not_pass_for_canvas_numbers_and_a_bad_pattern_is_explained(project):
    files = {"ann_2026_10_01_bot.py": FIRST, "bob_2026_10_02_bot.py": LAST}
    for pattern, cause in [
        (None, "dates"),
        ("(", "not a regular"),
        ("(.*)_", "group for the student"),
    ]:
        with pytest.raises(ArenaError, match=cause):
            bring_in(project, files, pattern=pattern)


def test_the_same_download_again_keeps_a_repair_and_a_new_upload_replaces_it(project):
    bring_in(project, {"ann_1_1_bot.py": "def play(view:"})
    repaired = project.bot("ann", FIRST)
    (row,) = bring_in(project, {"ann_1_1_bot.py": "def play(view:"}).students
    assert (row.status, "your edit" in row.note, repaired.read_text()) == ("unchanged", True, FIRST)
    (row,) = bring_in(project, {"ann_1_2_bot.py": LAST}).students
    assert (row.status, "your edit" in row.note, repaired.read_text()) == ("updated", True, LAST)


def test_what_cannot_load_is_not_imported_and_blocks_no_corrected_upload(project):
    crowded = {f"ann/{n}/{n}/x": "" for n in range(700)} | {"ann/bot.py": FIRST, "bob.py": FIRST}
    assert [row.status for row in bring_in(project, crowded).students] == ["unusable", "new"]
    # As release 0.2 left it: its own register, and a bot that it should not have taken.
    old = {
        "name": "ann",
        "site": "plain",
        "id": "",
        "late": False,
        "source": "a.zip",
        "problem": None,
    }
    project.write("bots/.students.json", json.dumps({"ann": old}))
    for name in crowded:
        project.write(f"bots/{name}", crowded[name])
    assert {key: getattr(read_register(project.folder / "bots")["ann"], key) for key in old} == old
    assert bring_in(project, {"ann.py": LAST}).students[0].status == "updated"
    assert (project.folder / "bots/ann.py").read_text() == LAST
    assert (project.folder / "bots/_unloadable/1/ann/bot.py").read_text() == FIRST
