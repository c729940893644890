"""Fills the points into the sheet that the teacher downloaded, for the course site to take back."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.classroom.assignment import MarkingScheme, remember
from arena.classroom.grade import check_out
from arena.classroom.gradebook import Gradebook
from arena.classroom.people import is_group_of, people_behind
from arena.classroom.points import book_to_hand_back, points_of, points_text, scheme_for
from arena.classroom.sheets import CANVAS_ASSIGNMENT, Sheet, number_in, read_sheet
from arena.classroom.sites import SITES, renumbers
from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.records.rows import csv_cell
from arena.results.store.database import open_database
from arena.roster.register import Person, Student
from arena.text import suggestion

_OWN_COLUMN: Final = "Points"
_EXCUSED: Final = "EX"


class MarksOptions(Struct, frozen=True, kw_only=True):
    """Of the first four, what is left out is as the assignment was last marked."""

    points: dict[str, float] | None = None
    late_penalty: float | None = None
    missing: float | None = None
    count_earlier: bool | None = None
    column: str | None = None
    encoding: str | None = None
    run: str | None = None


class Marked(Struct, kw_only=True):
    """A row of the sheet, or a bot that has none. The fields are the keys of `arena marks`."""

    student: str | None
    student_id: str | None
    bot: str | None = None
    points: float | None = None  # None: the cell is left as it was
    note: str | None = None


class MarksOutcome(Struct, frozen=True):
    column: str
    rows: list[Marked]
    warnings: list[str]


def fill_marks(
    source: Path, out: Path, folder: Path, db: Path, options: MarksOptions
) -> MarksOutcome:
    check_out(out, db, "marks.csv")
    sheet = read_sheet(source, options.encoding)
    if out.exists() and out.samefile(source):
        raise ArenaError(f"--out would overwrite {source}, the sheet itself. Give another name.")
    with open_database(db) as results:
        book, warnings = book_to_hand_back(results, folder, options.run)
    scheme = scheme_for(
        book, {key: getattr(options, key) for key in MarkingScheme.__struct_fields__}
    )
    if scheme is None:
        example = " ".join(f"{name}=10" for name in book.baselines)
        raise ArenaError(f"Say what passing each baseline is worth, as in --points {example}.")
    column = _column(sheet, options.column)
    warnings += _check_maximum(sheet, column, scheme)
    rows = list(_fill(sheet, column, book, scheme))
    warnings += _doubts(sheet, book, scheme)
    warnings += _made_safe(sheet, column)
    write_whole(out.resolve(), _content(sheet))
    with open_database(db, "edit") as results:
        learned = {"participants": _participants(sheet, book)} if renumbers(sheet.site) else {}
        remember(results, book.run, scheme=scheme, **learned)
    return MarksOutcome(sheet.headings[column], rows, warnings)


def _column(sheet: Sheet, wanted: str | None) -> int:
    headings, teachers_own = sheet.headings, not SITES[sheet.site].imports_sheet
    if teachers_own:
        wanted = wanted or _OWN_COLUMN
    elif sheet.site == "moodle" and wanted is None:
        if sheet.grade_column is None:
            raise ArenaError(f"Name the grade's column with --column: {', '.join(headings)}.")
        return sheet.grade_column
    names = {place: {heading.casefold()} for place, heading in enumerate(headings)}
    if sheet.site == "canvas":
        found = ((place, CANVAS_ASSIGNMENT.fullmatch(h)) for place, h in enumerate(headings))
        assignments = {p: {name.casefold() for name in (m[0], *m.groups())} for p, m in found if m}
        names = assignments if wanted is None else names | assignments
    for place in sheet.columns("name", "first", "last", "canvas_id", "id", "alias", "group"):
        names.pop(place, None)
    fitting = [place for place in names if wanted is None or wanted.casefold() in names[place]]
    if len(fitting) == 1:
        return fitting[0]
    # A course site would take a column of ours for a new assignment.
    if teachers_own and wanted and wanted.casefold() not in map(str.casefold, headings):
        sheet.rows[sheet.header].append(wanted)
        return len(headings)
    offered = [headings[place] for place in fitting or names]
    raise ArenaError(
        f"Say which column of {sheet.path} takes the points, with --column."
        f"{suggestion(wanted or '', offered)} It has: {'; '.join(offered) or 'no assignment'}."
    )


def _check_maximum(sheet: Sheet, column: int, scheme: MarkingScheme) -> list[str]:
    most, first = max(sum(scheme.points.values()), scheme.missing or 0), min(sheet.people)
    if sheet.site == "moodle":
        stated = sheet.cell(first, next(iter(sheet.columns("maximum")), column + 1))
        if "Scale" in sheet.headings:
            raise ArenaError("The assignment is graded on a scale. Set it to points in Moodle.")
    else:
        stated = sheet.cell(sheet.points_possible, column) if sheet.points_possible else ""
    maximum = number_in(stated)
    if maximum is None or most <= maximum:
        return []
    fact = f"--points add up to {points_text(most)}, and the sheet's maximum is {stated}."
    if SITES[sheet.site].skips_over_maximum:
        raise ArenaError(
            f"{fact} {sheet.site.title()} would skip such a grade without a word. Lower them."
        )
    return [fact]


def _fill(sheet: Sheet, column: int, book: Gradebook, scheme: MarkingScheme) -> Iterator[Marked]:
    grades = {grade.label: grade for grade in book.grades}
    students = {
        label: grade.student or Student(name=grade.entry.name, site="plain", source=label)
        for label, grade in grades.items()
    }
    rows = list(sheet.people)
    found = people_behind(students, list(sheet.people.values()))
    bot_at = {rows[place]: label for label, places in found.items() for place in places}
    if not any(students[label].source for label in bot_at.values()):
        raise ArenaError(f"Nobody in {sheet.path} has a bot in run {book.run.id}. {_why(students)}")
    # A submission that fits nobody may be that of somebody who seems to have none.
    strays = [label for label, s in students.items() if s.source and not (s.missed or found[label])]
    comma = _has_decimal_commas(sheet)
    for row, person in sheet.people.items():
        marked = Marked(student=person.title, student_id=person.id or None, bot=bot_at.get(row))
        grade = grades.get(marked.bot or "")
        points, note = points_of(grade, scheme) if grade else (scheme.missing, "no submission fits")
        if strays and points is not None and (not grade or grade.handed_in in ("no", "earlier")):
            points, note = None, f"{note}; left open while a submission fits nobody"
        old = sheet.cell(row, column)
        if old.upper() == _EXCUSED or _is_locked(sheet, row):
            points, note = None, "excused" if old.upper() == _EXCUSED else "locked in Moodle"
        if points is not None and number_in(old) != points:
            note = "; ".join(filter(None, [note, old and f"it replaces {old}"]))
            sheet.rows[row] += [""] * (column + 1 - len(sheet.rows[row]))
            sheet.rows[row][column] = points_text(points).replace(".", "," if comma else ".")
        sheet.rows[row] += [""] * (len(sheet.headings) - len(sheet.rows[row]))
        marked.points, marked.note = points, note or None
        yield marked
    for label in strays:
        note = "no row of the sheet fits, or several do"
        yield Marked(student=students[label].name, student_id=None, bot=label, note=note)


def _participants(sheet: Sheet, book: Gradebook) -> dict[str, list[Person]]:
    """For the feedback: the download has no numbers for a group's members, or for the absent."""
    students = {grade.label: grade.student for grade in book.grades if grade.student}
    people = list(sheet.people.values())
    found = {}
    for bot, places in people_behind(students, people).items():
        student, behind = students[bot], [people[place] for place in places]
        if (
            student.missed
            or not student.source
            or any(is_group_of(student.name, p) for p in behind)
        ):
            found[bot] = behind
    return found


def _why(students: dict[str, Student]) -> str:
    if any(student.anonymous and student.site == "canvas" for student in students.values()):
        return (
            "Canvas takes no sheet while grading is anonymous. Enter the marks in SpeedGrader, or "
            "post the grades there and import the download again, which then has names."
        )
    return "Check that it is this assignment's, and that it has a column for any groups."


def _is_locked(sheet: Sheet, row: int) -> bool:
    cells = dict(zip(sheet.headings, sheet.rows[row], strict=False))
    return sheet.site == "moodle" and cells.get("Grade can be changed") == "No"


def _has_decimal_commas(sheet: Sheet) -> bool:
    """As its own numbers have. Where it has none, semicolons tell of such a country."""
    cells = (cell.strip() for row in sheet.body() for cell in sheet.rows[row])
    marks = [found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d{1,2}", cell))]
    return 2 * marks.count(",") > len(marks) if marks else sheet.delimiter == ";"


def _doubts(sheet: Sheet, book: Gradebook, scheme: MarkingScheme) -> Iterator[str]:
    students = [g.student for g in book.grades if g.student and g.student.source]
    if scheme.late_penalty and not any(s.late or SITES[s.site].marks_late for s in students):
        yield "--late-penalty took nothing off: only Canvas's downloads say what is late."
    listed = {person.id for person in sheet.people.values()}
    numbers = {s.id for s in students if s.site == sheet.site and not s.group}
    if renumbers(sheet.site) and numbers and numbers.isdisjoint(listed):
        yield "No participant number is the download's. Is this another assignment's worksheet?"
    if SITES[sheet.site].names_one_member and any(s.group and not s.members for s in students):
        yield "Canvas names one member of a group. For the rest, import with --roster GROUPS.csv."
    for grade in book.grades:
        if twins := sorted(book.baselines.keys() & {*grade.same_code, *grade.same_choices}):
            yield f"{grade.label} plays just as the baseline {twins[0]} does."
        elif grade.copy_of:
            yield f"{grade.label} is {grade.copy_of}, unchanged."
    if unpaid := [name for name in book.baselines if name not in scheme.points]:
        yield f"Passing {', '.join(unpaid)} earns no points."
    if not sheet.encoding.startswith("utf-8"):
        yield f"{sheet.path} was read as {sheet.encoding}, and the filled sheet is in UTF-8."


def _made_safe(sheet: Sheet, column: int) -> Iterator[str]:
    """The sites go by numbers, so they take no notice of a mark before a name."""
    columns = {*sheet.columns("name", "first", "last", "group")}
    if sheet.site == "moodle":
        columns |= {*range(1, column)}
    for row in sheet.people:
        for place in columns:
            name = sheet.rows[row][place]
            if name.strip("- ") and name[0] != "'" and csv_cell(name).startswith("'"):
                sheet.rows[row][place] = f"'{name}"
                yield f"{name} now starts with ', or a spreadsheet would run it as a formula."


def _content(sheet: Sheet) -> bytes:
    rows, delimiter = sheet.rows, sheet.delimiter
    if SITES[sheet.site].imports_sheet:
        rows, delimiter = rows[sheet.header :], delimiter.replace("\t", ",")
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=sheet.newline).writerows(rows)
    return text.getvalue().encode("utf-8" if sheet.encoding == "utf-8" else "utf-8-sig")
