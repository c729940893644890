"""`arena marks` and `arena feedback`, and sheets as people save them. All names are made up."""

import json
import shutil

import pytest
from support import course_sites as sites
from support.course_sites import ASSIGNMENT, WORKSHEET, as_csv, cells_of
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.made_up_class import name_of, zipped
from support.project import FIRST, FORGETFUL, LAST

from arena.classroom.people import people_behind
from arena.classroom.pseudonyms import pseudonyms
from arena.classroom.sheets import read_class_list
from arena.errors import ArenaError
from arena.roster.register import Person, Student

PASSING = ("--baseline", "lowest", "--deals", 2, "--pass", 0, "--workers", 1, "--seed", "s")
CANVAS = [
    ["Student", "ID", "Section", ASSIGNMENT],
    ["    Points Possible", "", "", "100.00"],
    ["Exémple, Zoë", "1", "A", ""],
    ["Example, Bob", "2", "A", "55.50"],
    ["Example, Cat", "3", "A", ""],
    ["Example, Dan", "4", "A", "EX"],
    ["Example, Eve", "5", "A", "7"],
]
DOWNLOAD = {
    "exémplezoë_1_11_bot.py": FIRST,
    "examplebob_LATE_2_12_work.zip": zipped({"bot.py": FORGETFUL}),
    "examplecat_3_text.html": "",
    "exampledan_4_14_work.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": LAST}]}),
}


def graded(project, files, *importing):
    project.write("submissions.zip", zipped(files))
    project.run("import", "submissions.zip", *importing)
    return project.json("grade", *PASSING)


def marks(project, content, *options, status=0):
    project.write("sheet.csv", content)
    done = project.run("marks", "sheet.csv", "--out", "marks.csv", *options, status=status)
    assert (project.folder / "sheet.csv").read_bytes() == content
    return done.stderr if status else cells_of((project.folder / "marks.csv").read_bytes())


def feedback(project):
    project.run("feedback", "--out", "feedback.zip")
    return (project.folder / "feedback.zip").read_bytes()


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("class"))
    graded(project, DOWNLOAD)
    return project.folder


@pytest.fixture
def course(project, graded_once):
    shutil.copytree(graded_once, project.folder, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize(
    ("delimiter", "encoding"),
    [(",", "utf-8"), (";", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")],
)
def test_only_the_points_change_however_the_sheet_was_saved(course, delimiter, encoding):
    mark = "," if delimiter == ";" else "."
    sheet = [[cell.replace(".", mark) for cell in row] for row in CANVAS]
    scheme = ("--points", "lowest=75", "--late-penalty", 10)
    filled = marks(course, as_csv(sheet, delimiter, encoding), *scheme)
    assert [row[:3] for row in filled] == [row[:3] for row in sheet]
    assert [row[3] for row in filled[1:]] == [f"100{mark}00", "75", f"67{mark}5", "0", "EX", "7"]
    assert sites.canvas_takes_marks(as_csv(filled[:5])) == {1: 75, 2: 67.5, 3: 0}


def test_a_mistake_is_named_and_nothing_is_overwritten(course):
    two = [[*row, "Essay (9)" if row is CANVAS[0] else ""] for row in CANVAS]
    points = ("--points", "lowest=5")
    for content, options, cause in [
        (as_csv(CANVAS), (), "--points lowest=10"),
        (as_csv(CANVAS), ("--points", "lowset=5"), "Did you mean lowest"),
        (as_csv(CANVAS), (*points, "--out", "./sheet.csv"), "the sheet itself"),
        (as_csv(CANVAS), (*points, "--column", "Student"), "which column"),
        (as_csv(two), points, "Page One bot (4711); Essay (9)"),
        (as_csv([["Name"], ["Nobody Example"]]), points, "Nobody in"),
        (f"Name\n{name_of(10)[8:]}".encode("cp1251"), points, "cp1251 gives Пример"),
        (b"Name,ID\nExample, Ann,1\n", points, "row 2 has more cells"),
        (b"a,b\n1,2\n", points, "no heading"),
        (zipped({"xl/workbook.xml": ""}), points, "save it as CSV"),
    ]:
        assert cause in marks(course, content, *options, status=1)
    assert not (course.folder / "marks.csv").exists()
    assert marks(course, as_csv(two), *points, "--column", "essay")[2][3:] == ["", "5"]
    assert "overwrite" in course.run("feedback", "--out", "submissions.zip", status=1).stderr


def test_a_plain_list_gets_a_column_and_a_formula_stays_text(course):
    sheet = [["Class list"], [], ["Last name", "First name"], ["Exémple", "Zoë"], ["=1+1", "例"]]
    filled = marks(course, as_csv(sheet), "--points", "lowest=5", "--missing", 1)
    # The last may be one of those who handed in under another name.
    assert filled == [*sheet[:2], [*sheet[2], "Points"], [*sheet[3], "5"], ["'=1+1", "例", ""]]


def test_absent_work_earns_what_the_teacher_says_and_a_stale_grade_is_told(course):
    course.write("submissions.zip", zipped({"examplebob_2_22_bot.py": LAST}))
    course.run("import", "submissions.zip")
    marks(course, as_csv(CANVAS), "--points", "lowest=9")
    assert "Changed since run 1" in course.run("feedback", "--out", "f.zip").stderr
    course.run("grade")

    def points(*options):
        return [row[3] for row in marks(course, as_csv(CANVAS), *options)[2:]]

    assert points() == ["", "9", "", "EX", "7"]
    assert points("--missing", 0) == ["0", "9", "0", "EX", "0"]
    assert points("--count-earlier") == ["9", "9", "0", "EX", "0"]


def test_canvas_feedback_opens_as_the_file_that_it_is_shown_as(course):
    marks(course, as_csv(CANVAS), "--points", "lowest=9")
    packed = feedback(course)
    files = sites.canvas_delivers(packed, zipped(DOWNLOAD))
    assert all(line.startswith("#") for line in files["1"].decode().splitlines())
    assert b"Points: 9 of 9" in sites.files_of(files["2"])["feedback.txt"]
    assert "exampledan" in json.loads(files["4"])["cells"][0]["source"]
    assert b"online text" in sites.files_of(packed)["by-hand/examplecat.txt"]
    assert len(files) == 3


def test_a_classmate_who_serves_as_a_baseline_is_not_named(course):
    course.run("grade", "--baseline", "exampledan", "--deals", 4, "--seed", "s")
    files = sites.canvas_delivers(feedback(course), zipped(DOWNLOAD))
    assert (b"baseline 1" in files["1"], b"exampledan" in files["1"]) == (True, False)


def test_every_member_of_a_canvas_group_has_a_row_and_the_points(project):
    groups = [["name", "canvas_user_id", "sections", "group_name"]]
    groups += [[*row[:3], team] for row, team in zip(CANVAS[2:], "AABB", strict=False)]
    project.write("groups.csv", as_csv([*groups, [*CANVAS[2][:2], "B", "A"]]))
    rows = graded(project, {"a_2_11_bot.py": FIRST}, "--roster", "groups.csv")
    assert [(row["student_id"], row["group"], row["status"]) for row in rows] == [
        *(("1", "a", "ok"), ("2", "a", "ok"), ("3", None, "missing"), ("4", None, "missing"))
    ]
    filled = marks(project, as_csv(CANVAS), "--points", "lowest=9")
    assert [row[3] for row in filled[2:]] == ["9", "9", "", "EX", "7"]


@pytest.mark.parametrize("roster", [True, False])
def test_a_moodle_groups_number_hits_no_participant(project, roster):
    sheet = [[*WORKSHEET[:4], "Group", *WORKSHEET[4:]]]
    for number, team in enumerate(["Owls", "Owls", "Bats"], 5):
        person = [f"Participant {number}", f"Example {number}", "", "", team]
        sheet.append([*person, "", "10.00", "Yes", "-", "-", ""])
    project.write("sheet.csv", as_csv(sheet))
    download = {"Owls_7_assignsubmission_file/bot.py": FIRST}
    graded(project, download, *["--roster", "sheet.csv"] * roster)
    assert "maximum" in marks(project, as_csv(sheet), "--points", "lowest=11", status=1)
    filled = marks(project, as_csv(sheet), "--points", "lowest=9")
    assert sites.moodle_takes_marks(as_csv(filled)) == {5: 9, 6: 9}
    reports = sites.moodle_delivers(feedback(project))
    assert sorted(to for to, text in reports.items() if b"Owls" in text) == ["5", "6"]


@pytest.mark.parametrize(
    ("headings", "word", "blind"),
    [
        ("ID;Vollständiger Name;Status;Bewertung;Bestwertung;a;b;c", "Teilnehmer/in", False),
        ("Identifiant;Statut;Note;Note maximale;a;b;c", "Participant ", True),
        ("Azonosító;Teljes név;Állapot;Pont;Maximális pont;a;b;c", "Résztvevő ", False),
    ],
)
def test_a_worksheet_in_any_language(project, headings, word, blind):
    sheet = [headings.split(";")]
    for number in (11, 12):
        person = [f"{word}{number}", *[f"Example {number}"] * (not blind)]
        sheet.append([*person, "x", "", "10,00", "y", "-", "-"])
    name = "Participant" if blind else "Example 12"
    graded(project, {f"{name}_12_assignsubmission_file/bot.py": FIRST})
    filled = marks(project, as_csv(sheet), "--points", "lowest=7.5")
    assert filled == [*sheet[:2], [cell or "7,5" for cell in sheet[2]]]


@pytest.mark.parametrize(
    ("student", "people", "expected"),
    [
        (
            ("exampleann", "canvas", "1"),
            [("Ann Wed", "canvas", "1"), ("Ann Example", "canvas", "2")],
            [0],
        ),
        (("exampleann", "canvas", "1"), [("Ann Example", "canvas", "2")], []),
        (
            ("exampleann", "canvas", "1"),
            [("Bob Other", "plain", "1"), ("Ann Example", "plain", "2")],
            [1],
        ),
        (
            ("exampleann", "canvas", "1"),
            [("Bob Example", "plain", "1"), ("Ann Example", "plain", "2")],
            [1],
        ),
        (
            ("Ann Example", "moodle", "1"),
            [("Ann Example", "moodle", "2"), ("Ann Example", "moodle", "1")],
            [1],
        ),
        (("Ann Example", "moodle", "1"), [("Ann Example",), ("Example, Ann",)], []),
        (("Ann Example", "moodle", "1"), [("Anne Example",), ("Bob", "plain", "1")], []),
        (("Owls-Ann Example", "moodle", "1"), [("Ann Example", "moodle", "1")], [0]),
        (("ann1", "plain", ""), [("Ann Example", "canvas", "7", ("Ann1@example.org",))], [0]),
        (("0042", "plain", ""), [("Ann Example", "plain", "42")], [0]),
    ],
)
def test_no_match_is_guessed(student, people, expected):
    name, site, id = student
    register = {"bot": Student(name=name, site=site, id=id, source="a.zip")}
    assert people_behind(register, [Person(*person) for person in people]) == {"bot": expected}


def test_a_bare_list_of_names(project):
    path = project.write("list.csv", b"Name\r\nExample, Ann\r\n\r\n Bob  Example \r\n")
    assert read_class_list(path) == [Person("Example, Ann"), Person("Bob Example")]


def test_pseudonyms_are_stable_and_rest_on_the_folders_own_key(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    with pytest.raises(ArenaError, match="--bots"):
        pseudonyms(one)
    one.mkdir(), other.mkdir()
    assert pseudonyms(one)("ann") == pseudonyms(one)("ann") != pseudonyms(other)("ann")
    (one / ".pseudonym-key").write_text("0" * 32)
    assert len(set(map(pseudonyms(one), map(str, range(1000))))) == 1000
    assert pseudonyms(one)("ann") == "lilac-hare-qjj7"


@pytest.mark.parametrize("change", ["columns", "row", "numbers"])
def test_a_sheet_that_was_worked_on_is_still_the_sites(tmp_path, change):
    rows = sites.moodle_sheet([4, 5])
    site, changed = {
        "columns": ("moodle", [row[::-1] for row in rows]),
        "row": ("moodle", [rows[0], ["", "", "", "", "points", "points"], *rows[1:]]),
        "numbers": ("canvas", [CANVAS[0], ["A", "1004.0", "", ""], ["B", "1005.0", "", ""]]),
    }[change]
    (tmp_path / "sheet.csv").write_bytes(as_csv(changed))
    people = read_class_list(tmp_path / "sheet.csv")
    assert [(person.site, person.id) for person in people] == [(site, "1004"), (site, "1005")]


def test_last_weeks_participant_numbers_address_no_feedback(project):
    def worksheet(*names):
        rest = ["", "", "", "100", "Yes", "-", "-", ""]
        return as_csv(
            [WORKSHEET, *([f"Participant {n}", x, *rest] for n, x in enumerate(names, 1))]
        )

    def addressed():
        files = sites.moodle_delivers(feedback(project))
        return {int(number): file.split()[4].decode() for number, file in files.items()}

    project.write("old.csv", worksheet("Ann", "Bob", "Cat"))
    files = ("Ann_1_assignsubmission_file/bot.py", "Bob_2_assignsubmission_file/bot.py")
    graded(project, dict.fromkeys(files, FIRST), "--roster", "old.csv")
    graded(project, {"Ann_2_assignsubmission_file/bot.py": LAST})
    assert addressed() == {2: "Ann"}
    marks(project, worksheet("Cat", "Ann", "Bob"), "--points", "lowest=5")
    assert addressed() == {1: "Cat", 2: "Ann", 3: "Bob"}
