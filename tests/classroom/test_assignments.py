"""A term of several assignments in one folder. Every student here is made up.

Against the baseline `lowest`, GOOD passes and BAD does not, so each mark shows whose code earned
it.
"""

import random
import re
import shutil

import pytest
from support import course_sites as sites
from support.course_sites import WORKSHEET, as_csv, cells_of
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.made_up_class import zipped

from arena.classroom.pseudonyms import pseudonyms

GOOD = "def play(view):\n    return view.legal[0]\n"  # it ties with lowest, which passes
BAD = "def play(view):\n    return 1 / 0\n"
EXAM = ("--baseline", "lowest", "--deals", 1, "--pass", "lowest=0.5", "--workers", 1)
NAMES = {
    1: "Ann Example",
    2: "Bob Example",
    3: "Maria Example",
    4: "Maria Example",
    5: "Dan Example",
}
PAIRS = {1: "Owls", 3: "Owls", 2: "Bats", 4: "Bats"}


class Site:
    """A course site: it holds the uploads and the marks, and takes marks and feedback back."""

    def __init__(self, project):
        self.project, self.enrolled = project, list(NAMES)
        self.uploads = {week: {} for week in (1, 2, 3)}  # by student: upload number, code, late
        self.marks = {week: {} for week in (1, 2, 3)}
        self.count = 0

    def hand_in(self, week, work, *, late=False):
        for student, code in work.items():
            self.count += 1
            self.uploads[week][student] = self.count, f"{code}# {week} {student}\n", late

    def download(self, week):
        uploads = self.uploads[week].items()
        present = {s: upload for s, upload in uploads if s in self.enrolled}
        return zipped({self.path(week, s, n, late): code for s, (n, code, late) in present.items()})

    def run_import(self, week, *options, status=0):
        self.project.write("submissions.zip", self.download(week))
        self.project.write("roster.csv", as_csv(self.roster(week)))
        arguments = ("import", "submissions.zip", "--roster", "roster.csv", *options)
        return self.project.run(*arguments, status=status).stderr

    def run_marks(self, week, *options):
        self.project.write("sheet.csv", as_csv(self.sheet(week)))
        done = self.project.run("marks", "sheet.csv", "--out", "marks.csv", *options)
        self.take_marks(week, cells_of((self.project.folder / "marks.csv").read_bytes()))
        return done.stderr

    def reports(self, week):
        self.project.run("feedback", "--out", "feedback.zip", "--assignment", f"a{week}")
        files = self.deliver(week, (self.project.folder / "feedback.zip").read_bytes())
        return {to: " ".join(file.decode().replace("#", "").split()) for to, file in files.items()}


class Canvas(Site):
    def path(self, week, student, upload, late):
        name = PAIRS[student] if week == 2 else "".join(NAMES[student].split()[::-1])
        return f"{name.lower()}_{'LATE_' * late}{student}_{upload}_mine.py"

    def column(self, week):
        return ("--column", f"Bot {week}")

    def roster(self, week):
        rows = [[NAMES[s], s, PAIRS.get(s, "") * (week == 2)] for s in self.enrolled]
        return [["name", "canvas_user_id", "group_name"], *rows]

    def sheet(self, _):
        rows = [["Student", "ID", "Section", *(f"Bot {week} (7{week})" for week in self.marks)]]
        for s in self.enrolled:
            rows.append([NAMES[s], s, "A", *(marks.get(s, "") for marks in self.marks.values())])
        return rows

    def take_marks(self, _, rows):
        for row in rows[1:]:
            for week, cell in enumerate(row[3:], 1):
                self.marks[week] |= {int(row[1]): cell} if cell else {}

    def deliver(self, week, packed):
        files = {int(to): f for to, f in sites.canvas_delivers(packed, self.download(week)).items()}
        if week != 2:
            return files
        return {s: file for to, file in files.items() for s in PAIRS if PAIRS[s] == PAIRS[to]}


class Moodle(Site):
    """The namesakes' numbers change order each time, and groups' numbers are participants' too."""

    def number(self, week, student):
        return 10 * week + (student if week == 1 else 6 - student)

    def group_number(self, student):
        return {"Owls": 21, "Bats": 25}[PAIRS[student]]

    def path(self, week, student, upload, late):
        who = f"{NAMES[student]}_{self.number(week, student)}"
        who = f"{PAIRS[student]}_{self.group_number(student)}" if week == 2 else who
        return f"{who}_assignsubmission_file/mine.py"

    def column(self, week):
        return ()

    def sheet(self, week):
        rows = [[*WORKSHEET[:4], "Group", *WORKSHEET[4:7]]]
        for s in self.enrolled:
            late = s in self.uploads[week] and self.uploads[week][s][2]
            person = [f"Participant {self.number(week, s)}", NAMES[s], f"s{s}@example.org"]
            state = [
                "Submitted for grading" + " - 1 day late" * late,
                PAIRS.get(s, "") * (week == 2),
            ]
            rows.append([*person, *state, self.marks[week].get(s, ""), "100.00", "Yes"])
        return rows

    roster = sheet

    def take_marks(self, week, rows):
        student = {f"Participant {self.number(week, s)}": s for s in NAMES}
        self.marks[week] |= {student[row[0]]: row[5] for row in rows[1:] if row[5]}

    def deliver(self, week, packed):
        files = {int(to): file for to, file in sites.moodle_delivers(packed).items()}
        if week == 2:
            assert files.keys() <= {21, 25}
            return {s: files[self.group_number(s)] for s in PAIRS}
        return {s: files[n] for s in self.enrolled if (n := self.number(week, s)) in files}


# Written before the term is played. Dan (5) drops after the first assignment.
EXPECTED_MARKS = {
    1: {1: "100", 2: "100", 3: "90", 4: "85", 5: "100"},  # 2 appealed, 3 was late, 4 is by hand
    2: {1: "0", 2: "50", 3: "0", 4: "50"},
    3: {1: "0", 2: "0", 3: "0", 4: "80"},  # 3 handed in nothing
}
EXPECTED_REPORTS = {
    1: {
        1: ["Ann Example", "Your mark: 100 of 100", "You handed in: mine.py"],
        2: ["Bob Example", "Your mark: 100 of 100", "Your teacher edited"],
        3: ["Maria Example", "Your mark: 90 of 100", "Your work was late, so 10% was taken off"],
        4: ["Maria Example", "Your mark: 85 of 100", "set this mark by hand", 'File "mine.py"'],
    },
    2: {s: [PAIRS[s], f"Your mark: {EXPECTED_MARKS[2][s]} of 50"] for s in PAIRS},
    3: {
        1: ["Ann Example", "Your mark: 0 of 80", "ZeroDivisionError"],
        2: ["Bob Example", "Your mark: 0 of 80", "ZeroDivisionError"],
        3: ["Maria Example", "Your mark: 0 of 80", "We found no submission from you"],
        4: ["Maria Example", "Your mark: 80 of 80"],
    },
}


@pytest.mark.parametrize("kind", [Canvas, Moodle])
def test_a_whole_term(project, kind):
    site = kind(project)
    site.hand_in(1, {1: GOOD, 2: BAD, 4: BAD, 5: GOOD})
    site.run_import(1, "--assignment", "a1")
    project.run("grade", *EXAM)
    site.run_marks(1, *site.column(1), "--points", "lowest=100", "--late-penalty", 10)
    assert site.marks[1] == {1: "100", 2: "0", 4: "0", 5: "100"}
    site.marks[1][4] = "85"
    site.enrolled.remove(5)

    site.hand_in(2, {3: BAD, 2: GOOD})
    assert "late work or a new assignment" in site.run_import(2, status=1)
    site.run_import(2, "--assignment", "a2")
    rows = project.json("grade", *EXAM, "--rules", "family", "--trick-limit", 20)
    assert sorted(row["bot"] for row in rows) == ["bats", "bats", "owls", "owls"]
    site.run_marks(2, *site.column(2), "--points", "lowest=50")

    site.hand_in(1, {3: GOOD}, late=True)
    assert "Assignment: a1." in site.run_import(1)
    project.run("grade", "--assignment", "a1", "--workers", 1)

    site.hand_in(3, {1: BAD, 2: BAD, 4: GOOD})
    site.run_import(3, "--assignment", "a3")
    assert "Assignment: a3." in project.run("grade", *EXAM).stderr
    site.run_marks(3, *site.column(3), "--points", "lowest=80", "--missing", 0)

    bob = "examplebob" if kind is Canvas else "bob-example"
    project.write(f"appeal/{bob}.py", GOOD)
    done = project.run("grade", f"appeal/{bob}.py", "--assignment", "a1", "--workers", 1)
    assert re.findall("Changed: (.*?):", done.stderr) == [bob]
    assert "Played 0 games" in project.run("grade", "--assignment", "a1", "--workers", 1).stderr
    for week in (1, 2, 3):
        assert f"Assignment: a{week}." in site.run_marks(week, *site.column(week))
    assert site.marks == EXPECTED_MARKS

    pseudonym_of = {}
    for week, expected in EXPECTED_REPORTS.items():
        reports = site.reports(week)
        unreachable = {3} if (kind, week) == (Canvas, 3) else set()  # no upload to attach it to
        assert reports.keys() == expected.keys() - unreachable
        for student, report in reports.items():
            for text in (f"Assignment: a{week}", *expected[student]):
                assert text in report, (week, student)
            if week != 2:
                own = re.search(r"yours is (\S+)\.", report)[1]
                assert pseudonym_of.setdefault(student, own) == own
    assert len(set(pseudonym_of.values())) == 4
    assert pseudonym_of[2] == pseudonyms(project.folder / "bots")(bob)


def small_term(project):
    site = Canvas(project)
    site.hand_in(1, {1: GOOD, 2: BAD})
    site.hand_in(3, {1: BAD, 2: GOOD, 3: GOOD})
    return site


@pytest.mark.parametrize("seed", range(2))
def test_no_step_on_one_assignment_changes_the_other(project, seed):
    site, rng = small_term(project), random.Random(seed)

    def step(week, command):
        name = ("--assignment", f"a{week}")
        if command == "import":
            site.run_import(week, *name)
        elif command == "resubmit":
            site.hand_in(week, {rng.choice([1, 2, 5]): rng.choice([GOOD, BAD])})
            site.run_import(week, *name)
        elif command == "grade":
            project.run("grade", *EXAM, "--seed", "same", *name)
        elif command == "marks":
            site.run_marks(week, *site.column(week), "--points", f"lowest={10 * week}", *name)
        else:
            site.reports(week)

    def state(week):
        """Return what the assignment's marks and reports would be now, using a copy."""
        copy = project.folder.parent / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        site.project = InProcess(shutil.copytree(project.folder, copy))
        kept = {number: dict(marks) for number, marks in site.marks.items()}
        step(week, "marks")
        found = site.marks[week], site.reports(week)
        site.project, site.marks = project, kept
        return found

    def can_run(week, command):
        return (
            command in ("import", "resubmit")
            or ("import" if command == "grade" else "grade") in done[week]
        )

    project.write("bots/.pseudonym-key", "0" * 32)
    commands = ("import", "grade", "marks", "feedback", "resubmit", "grade")
    left, done = [(week, c) for week in (1, 3) for c in commands], {1: set(), 3: set()}
    states = {}
    while left:
        week, command = rng.choice([pair for pair in left if can_run(*pair)])
        left.remove((week, command))
        step(week, command)
        done[week].add(command)
        if 4 - week in states:
            assert state(4 - week) == states[4 - week], (week, command)
        if "grade" in done[week]:
            states[week] = state(week)
    for week in (1, 3):
        step(week, "grade")
        step(week, "marks")
        work = site.uploads[week].items()
        assert site.marks[week] == {s: f"{10 * week * (GOOD in c)}" for s, (_, c, _) in work}


def test_one_assignment_takes_several_sections(project):
    site = Canvas(project)
    for section, work in ([1, 2], {1: GOOD}), ([3, 5], {5: GOOD}):
        site.enrolled = section
        site.hand_in(1, work)
        site.run_import(1, "--assignment", "a1")
    assert [row["handed_in"] for row in project.json("grade", *EXAM)] == ["yes", "no", "yes", "no"]
    site.run_marks(1, *site.column(1), "--points", "lowest=9", "--missing", 0)
    assert site.marks[1] == {3: "0", 5: "9"}


def test_marks_never_go_into_another_assignments_column_or_worksheet(project):
    site = small_term(project)
    for week in (1, 3):
        site.run_import(week, "--assignment", f"a{week}")
        project.run("grade", *EXAM)
    project.write("sheet.csv", as_csv(site.sheet(1)))
    fill = ("marks", "sheet.csv", "--out", "marks.csv", "--points", "lowest=1", *site.column(1))
    assert "Use --assignment to say" in project.run(*fill, status=1).stderr
    project.run(*fill, "--assignment", "a1")
    assert "holds the marks of a1" in project.run(*fill, "--assignment", "a3", status=1).stderr
    assert (
        "The assignments are a1, a3" in project.run("grade", "--assignment", "a2", status=1).stderr
    )


def test_new_moodle_numbers_start_a_new_assignment(project):
    site = Moodle(project)
    site.hand_in(1, {1: GOOD, 2: GOOD})
    site.hand_in(3, {1: BAD})
    site.run_import(1)
    project.run("grade", *EXAM)
    assert "Assignment: assignment2" in site.run_import(3)
    project.write("sheet.csv", as_csv(site.sheet(3)))
    wrong = ("marks", "sheet.csv", "--out", "m.csv", "--assignment", "assignment1")
    assert "worksheet of another assignment" in project.run(*wrong, status=1).stderr


def test_restoring_older_work_to_look_at_it_changes_no_mark(project):
    site = small_term(project)
    site.run_import(1, "--assignment", "a1")
    site.run_import(3, "--assignment", "a3")
    project.run("restore", "exampleann@prev")
    assert GOOD in (project.folder / "bots/exampleann.py").read_text()
    assert project.json("grade", *EXAM)[0]["status"] == "broken"
    assert project.json("similar", "exampleann", "examplebob", "--assignment", "a1")[1]["code"] == (
        "    return view.legal[0]"
    )


def test_the_worksheet_puts_right_namesakes_whom_their_code_mixed_up(project):
    site = Moodle(project)
    site.hand_in(1, {3: GOOD, 4: BAD})
    site.run_import(1)
    site.hand_in(3, {3: BAD, 4: GOOD})
    project.write("late.zip", site.download(3))
    project.write("sheet.csv", as_csv(site.sheet(3)))
    project.run("import", "late.zip", "--assignment", "a3")
    project.run("grade", *EXAM)
    fill = ("marks", "sheet.csv", "--out", "marks.csv", "--points", "lowest=5")
    assert "mixed up students of the same name" in project.run(*fill, status=1).stderr
    site.run_import(3)
    project.run("grade", "--workers", 1)
    marks = {row["bot"]: row["points"] for row in project.json(*fill)}
    assert (len(marks), marks["maria-example"], marks["maria-example-2"]) == (5, 0, 5)


def test_a_partner_is_not_called_absent_while_the_groups_are_not_known(project):
    site = small_term(project)
    site.run_import(1, "--assignment", "a1")
    project.write("pairs.zip", zipped({"pair1_2_99_bot.py": GOOD}))
    project.run("import", "pairs.zip", "--assignment", "a2")
    assert [row["bot"] for row in project.json("grade", *EXAM)] == ["pair1"]
    said = site.run_marks(2, *site.column(2), "--points", "lowest=5", "--missing", 0)
    assert site.marks[2] == {2: "5"} and "--roster GROUPS.csv" in said
