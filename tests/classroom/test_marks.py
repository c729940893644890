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
from arena.classroom.register import Person, Student
from arena.classroom.sheets import read_class_list
from arena.errors import ArenaError

PASSING = ("--baseline", "lowest", "--deals", 2, "--pass", 0, "--workers", 1, "--seed", "s")
CANVAS = [
    ["Student", "ID", "Section", ASSIGNMENT],
    ["    Points Possible", "", "", "100.00"],
    ["Exémple, Zoë", "1", "A", ""],
    ["Example, Bob", "2", "A", ""],
    ["Example, Cat", "3", "A", ""],
    ["Example, Dan", "4", "A", "EX"],
    ["Example, Eve", "5", "A", "7.50"],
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
    assert [row[3] for row in filled[1:]] == [
        f"100{mark}00",
        "75",
        f"67{mark}5",
        "0",
        "EX",
        f"7{mark}50",
    ]
    assert sites.canvas_takes_marks(as_csv(filled[:5])) == {1: 75, 2: 67.5, 3: 0}


def test_a_mistake_is_named_and_nothing_is_overwritten(course):
    two = [[*row, "Essay (9)" if row is CANVAS[0] else ""] for row in CANVAS]
    points = ("--points", "lowest=5")
    for content, options, cause in [
        (as_csv(CANVAS), (), "--points lowest=10"),
        (as_csv(CANVAS), ("--points", "lowset=5"), "Did you mean lowest"),
        (as_csv(CANVAS), (*points, "--out", "./sheet.csv"), "the sheet itself"),
        (as_csv(CANVAS), (*points, "--column", "Student"), "which column of"),
        (as_csv(two), points, "Page One bot (4711); Essay (9)"),
        (as_csv([["Name"], ["Nobody Example"]]), points, "Nobody in"),
        (f"Name\n{name_of(10)[8:]}".encode("cp1251"), points, "cp1251 gives Пример"),
        (b"Name,ID\nExample, Ann,1\n", points, "row 2 has more cells"),
        (b"a,b\n1,2\n", points, "no column that identifies"),
        (zipped({"xl/workbook.xml": ""}), points, "save it as CSV UTF-8"),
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


def test_absent_work_earns_what_the_teacher_says_and_a_stale_grade_is_not_used(course):
    def points(*options):
        return [row[3] for row in marks(course, as_csv(CANVAS), *options)[2:]]

    course.write("submissions.zip", zipped({"examplebob_2_22_bot.py": LAST}))
    course.run("import", "submissions.zip", "--add")
    assert points("--points", "lowest=9") == ["9", "", "0", "EX", "7.50"]
    course.run("import", "submissions.zip", "--assignment", "two")
    course.run("grade", *PASSING)
    assert points("--points", "lowest=9", "--overwrite", "--assignment", "two")[:3] == ["", "9", ""]
    assert points("--missing", 0) == ["0", "9", "0", "0", "0"]
    assert points("--count-earlier")[0] == ""
    course.run("grade")
    assert points() == ["9", "9", "0", "9", "0"]


def test_a_cell_that_gets_no_mark_says_what_it_holds_now(course):
    course.run("adjust", "Bob Example", "--excuse")
    course.write("sheet.csv", as_csv(CANVAS))
    course.run("marks", "sheet.csv", "--points", "lowest=75", "--out", "uploaded.csv")
    course.run("adjust", "Zoë Exémple", "--excuse")
    said = course.run("marks", "uploaded.csv", "--out", "marks.csv").stderr
    assert "No mark: Exémple, Zoë: excused; EX replaces 75." in said

    course.run("adjust", "Zoë Exémple", "--clear")
    course.write("submissions.zip", zipped(DOWNLOAD | {"exémplezoë_1_11_bot.py": LAST}))
    course.run("import", "submissions.zip", "--assignment", "assignment1")
    said = course.run("marks", "uploaded.csv", "--out", "marks.csv").stderr
    assert "the 75 that is in the sheet stays" in said


def test_canvas_feedback_opens_as_the_file_that_it_is_shown_as(course):
    marks(course, as_csv(CANVAS), "--points", "lowest=9")
    packed = feedback(course)
    files = sites.canvas_delivers(packed, zipped(DOWNLOAD))
    assert all(line.startswith("#") for line in files["1"].decode().splitlines())
    assert b"Your mark: 9 of 9" in sites.files_of(files["2"])["feedback.txt"]
    assert "You are excused" in json.loads(files["4"])["cells"][0]["source"]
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
    assert [row[3] for row in filled[2:]] == ["9", "9", "", "EX", "7.50"]


@pytest.mark.parametrize("roster", [True, False])
def test_a_moodle_group_gets_its_feedback_under_the_groups_number(project, roster):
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
    assert list(reports) == ["7"] and b"feedback for Owls" in reports["7"]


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


@pytest.mark.parametrize(
    ("headings", "late", "draft", "no"),
    [
        (WORKSHEET[:7], "Submitted for grading - 3 days late", "Draft (not submitted)", "No"),
        (
            [
                "ID",
                "Vollständiger Name",
                "E-Mail-Adresse",
                "Status",
                "Bewertung",
                "Bestwertung",
                "x",
            ],
            "Zur Bewertung abgegeben - 3 Tage zu spät",
            "Entwurf (nicht abgegeben)",
            "Nein",
        ),
    ],
    ids=["english", "german"],
)
def test_the_worksheet_says_what_is_late_a_draft_locked_or_on_a_scale(
    project, headings, late, draft, no
):
    cells = {"Ann": (late, "y"), "Bob": (draft, "y"), "Cat": ("", no), "Dan": ("x" * 200_000, "y")}
    sheet = [list(headings)]
    for number, (name, (status, changeable)) in enumerate(cells.items(), 1):
        sheet.append([f"Participant {number}", name, "", status, "", "10", changeable])
    graded(
        project, {f"{n}_{i}_assignsubmission_file/bot.py": FIRST for i, n in enumerate(cells, 1)}
    )
    filled = marks(project, as_csv(sheet), "--points", "lowest=10", "--late-penalty", 20)
    assert [row[4] for row in filled[1:]] == ["8", "", "", "10"]
    project.run("adjust", "Bob", "--accept")
    project.run("adjust", "1", "--on-time")
    assert [row[4] for row in marks(project, as_csv(sheet))[1:]] == ["10", "10", "", "10"]
    on_scale = [sheet[0], *([*row[:5], "gut\nschlecht", "y"] for row in sheet[1:])]
    assert "on a scale" in marks(project, as_csv(on_scale), status=1)


def test_canvas_test_student_is_left_out_when_names_have_two_columns(project):
    rows = [["LastName", "FirstName", "ID", "Section", ASSIGNMENT]]
    rows += [["Example", "Ann", "1", "A", ""], ["Student", "Test", "2", "A", ""]]
    assert [p.name for p in read_class_list(project.write("s.csv", as_csv(rows)))] == [
        "Ann Example"
    ]


def test_a_mark_set_by_hand_stays_and_the_arenas_own_marks_are_updated(course):
    def fill(zoe, bob, *options):
        rows = [*CANVAS[:2], [*CANVAS[2][:3], zoe], [*CANVAS[3][:3], bob]]
        return [row[3] for row in marks(course, as_csv(rows), *options)[2:]]

    assert fill("", "", "--points", "lowest=70") == ["70", "70"]
    assert fill("70.00", "0", "--points", "lowest=80") == ["80", "0"]
    assert fill("", "") == ["80", "0"]  # the first sheet again
    report = sites.files_of(sites.canvas_delivers(feedback(course), zipped(DOWNLOAD))["2"])
    assert b"Your mark: 0 of 80\n\nYour teacher set this mark" in report["feedback.txt"]
    course.run("adjust", "examplebob", "--mark", 85)
    assert fill("80", "0.0") == ["80", "85"]
    assert fill("80", "85", "--points", "lowest=90") == ["90", "85"]
    assert fill("90", "60") == ["90", "60"]
    course.run("adjust", "examplebob", "--clear")
    course.run("adjust", "exémplezoë", "--excuse")
    assert fill("90.0", "60") == ["EX", "90"]


def test_a_corrected_identity_lasts_through_another_import(project):
    sheet = as_csv([["Name", "Email"], ["Ann Example", "ann@example.org"], ["Bob Example", ""]])
    project.write("list.csv", sheet)
    files = {"final_version.py": FIRST, "Bob Example.py": LAST}
    graded(project, files, "--roster", "list.csv")
    assert [row[2] for row in marks(project, sheet, "--points", "lowest=5")[1:]] == ["", "5"]
    project.run("adjust", "final_version", "--belongs-to", "ann@example.org")
    assert [row["student"] for row in graded(project, files)] == ["Bob Example", "Ann Example"]
    assert [row[2] for row in marks(project, sheet)[1:]] == ["5", "5"]


def test_pseudonyms_stay_on_and_a_lost_key_is_not_replaced(course):
    def shows_names(*options):
        course.run("report", *options)
        return "examplebob" in (course.folder / "site/index.html").read_text(encoding="utf-8")

    assert [shows_names(), shows_names("--pseudonyms"), shows_names()] == [True, False, False]
    (course.folder / "bots/.pseudonym-key").unlink()
    for command in (["report"], ["feedback", "--out", "f.zip"]):
        assert "key of this class's pseudonyms is missing" in course.run(*command, status=1).stderr
    assert not shows_names("--new-pseudonyms")
    assert [shows_names("--no-pseudonyms"), shows_names()] == [True, True]


def test_the_gradebook_file_gets_the_marks_that_the_sheet_gets(course):
    gradebook = course.folder / "grades.csv"
    course.run("grade", "--out", "grades.csv")
    course.run("adjust", "examplebob", "--mark", 3)
    marks(course, as_csv(CANVAS), "--points", "lowest=9")
    found = {row[0]: row[-1] for row in cells_of(gradebook.read_bytes())[1:]}
    assert (float(found["exémplezoë"]), float(found["examplebob"])) == (9, 3)
    course.run("marks", "sheet.csv", "--out", "grades.csv")
    assert cells_of(gradebook.read_bytes())[0] == CANVAS[0]
    gradebook.unlink()
    marks(course, as_csv(CANVAS))
    assert not gradebook.exists()


def test_students_are_shown_and_suggested_by_their_names_on_the_class_list(course):
    course.write("sheet.csv", as_csv(CANVAS))
    assert "Example, Bob" in course.run("import", "submissions.zip", "--roster", "sheet.csv").stdout
    refusal = course.run("adjust", "bob", "--mark", 3, status=1).stderr
    assert "Did you mean Example, Bob (the bot examplebob)?" in refusal
