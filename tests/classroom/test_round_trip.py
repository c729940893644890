"""A made-up class of 60, from the course site's download and back, by the manual's commands."""

import csv
import re

import pytest
from support import course_sites as sites
from support.in_process import project_in_process  # noqa: F401
from support.made_up_class import BROKEN, CLASS_SIZE, COPIED, COPIER, canvas, moodle, zipped
from support.project import LAST, ROOT

from arena.classroom.pseudonyms import pseudonyms

LATE, NEVER = 59, 60  # hands in after the first round; is on the list and hands in nothing
SITES = {
    "canvas": (canvas, sites.canvas_sheet, sites.canvas_takes_marks, sites.canvas_delivers),
    "moodle": (moodle, sites.moodle_sheet, sites.moodle_takes_marks, sites.moodle_delivers),
}


def commands_of_the_manual():
    manual = (ROOT / "docs/teachers.md").read_text(encoding="utf-8")
    first, again = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)[:2]
    return [[line.split()[1:] for line in block.splitlines()] for block in (first, again)]


def text_of(file):
    return (sites.files_of(file)["feedback.txt"] if file.startswith(b"PK") else file).decode()


@pytest.mark.parametrize("site", SITES)
def test_a_class_goes_there_and_back_and_again_after_late_work(project, site):
    download, sheet_of, takes_marks, delivers = SITES[site]
    everything = sites.files_of(download())
    on_time = {name: file for name, file in everything.items() if f"_{1000 + LATE}_" not in name}
    sheet = sheet_of(range(CLASS_SIZE + 1))
    project.write("sheet.csv", sites.as_csv(sheet))

    def round_trip(commands, files, *grading):
        assert len(commands) <= 5
        project.write("submissions.zip", zipped(files))
        extra = {"grade": (*grading, "--workers", 1)}  # each worker would start every bot
        said = {c[0]: project.run(*c, *extra.get(c[0], ())).stderr for c in commands}
        with (project.folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = {int(row["student_id"]) - 1000: row for row in csv.DictReader(file)}
        assert sorted(rows) == [*range(CLASS_SIZE + 1)]
        return said, rows, takes_marks((project.folder / "marks.csv").read_bytes())

    first, again = commands_of_the_manual()
    quick = ("--deals", 3, "--pass", 0.5, "--seed", "s", *project.short_games(20))
    said, rows, marks = round_trip(first, on_time, *quick)
    assert {n for n, row in rows.items() if row["status"] != "ok"} == {*BROKEN, LATE, NEVER}
    assert {n for n, row in rows.items() if row["same_code"]} == {COPIER, COPIED}
    assert said["marks"].count("No mark") == 2
    worth = dict(word.split("=") for word in first[2] if "=" in word)
    expected = {
        1000 + n: sum(int(p) for name, p in worth.items() if row[f"{name}_passed"] == "true")
        for n, row in rows.items()
        if row["status"] != "missing"
    }
    assert marks == expected
    assert len(set(marks.values())) > 2

    said, rows, later = round_trip(again, everything | {next(iter(everything)): LAST})
    assert "Played 24 games" in said["grade"]
    assert {n for n in later if later[n] != marks.get(n)} <= {1000, 1000 + LATE}
    assert (len(later), rows[0]["status"], rows[NEVER]["handed_in"]) == (CLASS_SIZE, "ok", "no")
    filled = sites.cells_of((project.folder / "marks.csv").read_bytes())
    assert [row[:4] + row[5:] for row in filled] == [row[:4] + row[5:] for row in sheet]

    packed = (project.folder / "feedback.zip").read_bytes()
    reports = {int(to) - 1000: text_of(f) for to, f in delivers(packed, download()).items()}
    assert set(reports) >= {*range(CLASS_SIZE)}
    alias, bots = pseudonyms(project.folder / "bots"), {row["bot"] for row in rows.values()}
    for number in range(CLASS_SIZE):
        report, bot = reports[number], rows[number]["bot"]
        assert f"Your mark: {later[1000 + number]:g} of 100" in report
        assert {other for other in bots if alias(other) in report} == {bot}
        assert set(re.findall(r"(?i)student(\d+)", report)) <= {*re.findall(r"student(\d+)", bot)}
    assert re.search(r"line 2, in play.*ValueError.*Fix: ", reports[1], re.DOTALL)
    assert "\x1b" not in reports[1]
    assert "A game that you lost" in reports[COPIED]

    pages = {p: p.read_text(encoding="utf-8") for p in (project.folder / "site").rglob("*.html")}
    surname = re.compile(r"(?i)example(?!s\b)")
    assert not [path for path, page in pages.items() if surname.search(path.name + page)]
    index = pages[project.folder / "site/index.html"]
    assert all(alias(rows[number]["bot"]) in index for number in range(CLASS_SIZE))
    assert alias("starter") not in index
