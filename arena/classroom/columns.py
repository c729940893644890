"""Finds the column of a sheet that takes an assignment's marks, and writes the filled sheet."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Final

from arena.classroom.assignment import Assignment
from arena.classroom.headings import is_no
from arena.classroom.rubric import Rubric, points_text
from arena.classroom.sheets import CANVAS_ASSIGNMENT, Sheet, number_in
from arena.classroom.sites import SITES
from arena.errors import ArenaError
from arena.records.rows import csv_cell
from arena.text import suggestion

OWN_COLUMN: Final = "Points"
"""The column that is added to the teacher's own list."""


def fitting_columns(sheet: Sheet, wanted: str | None) -> list[int]:
    """Return the indexes of the columns of `sheet` into which students' marks can be written.

    If `wanted` is given, only the columns with that heading are returned.
    """
    names = {place: {heading.casefold()} for place, heading in enumerate(sheet.headings)}
    if sheet.site == "canvas":
        found = ((p, CANVAS_ASSIGNMENT.fullmatch(h)) for p, h in enumerate(sheet.headings))
        assignments = {p: {name.casefold() for name in (m[0], *m.groups())} for p, m in found if m}
        names = assignments if wanted is None else names | assignments
    for place in sheet.columns("name", "first", "last", "canvas_id", "id", "alias", "group"):
        names.pop(place, None)
    return [place for place in names if wanted is None or wanted.casefold() in names[place]]


def is_column_of(assignment: Assignment, heading: str) -> bool:
    """Return whether `heading` names the column that the assignment's marks were written to.

    Two Canvas headings are compared only by the assignment number that they contain."""
    own, other = (CANVAS_ASSIGNMENT.fullmatch(text) for text in (assignment.column or "", heading))
    return own["id"] == other["id"] if own and other else assignment.column == heading


def column_for(sheet: Sheet, assignment: Assignment, wanted: str | None) -> int:
    """Return the index of the column for the assignment's marks. `wanted` is the --column value.

    If the sheet is the teacher's own list, and not a course site's, a missing column is added."""
    headings, is_own_list = sheet.headings, not SITES[sheet.site].imports_sheet
    if sheet.site == "moodle" and wanted is None:
        if sheet.grade_column is None:
            raise ArenaError(f"Name the grade's column with --column: {', '.join(headings)}.")
        return sheet.grade_column
    for place, heading in enumerate(headings) if wanted is None else ():
        if is_column_of(assignment, heading):
            return place
    wanted = wanted or (OWN_COLUMN if is_own_list else None)
    fitting = fitting_columns(sheet, wanted)
    if len(fitting) == 1:
        return fitting[0]
    # A course site would take a column of ours for a new assignment.
    if is_own_list and wanted and wanted.casefold() not in map(str.casefold, headings):
        sheet.rows[sheet.header].append(wanted)
        return len(headings)
    offered = [headings[place] for place in fitting or fitting_columns(sheet, None)]
    problem = ""
    if wanted:
        how_many = "More than one column" if fitting else "No column for marks"
        problem = f"{how_many} is called {wanted!r}. "
    raise ArenaError(
        f"{problem}Say with --column which column of {sheet.path} takes the marks of "
        f"{assignment.name}. Give the column's whole name, in quotes, or Canvas's number for it."
        f"{suggestion(wanted or '', offered)} The choices are: {'; '.join(offered) or 'none'}."
    )


def check_maximum(sheet: Sheet, column: int, rubric: Rubric) -> list[str]:
    """Return a warning if the rubric allows a mark above the sheet's maximum for `column`.

    Raise `ArenaError` instead if the course site would ignore such a mark, or grades on a scale."""
    most, first = max(rubric.total, rubric.missing or 0), min(sheet.people)
    if sheet.site == "moodle":
        stated = sheet.cell(first, _maximum_column(sheet, column))
        # In any language, a scale's items stand where the maximum would.
        is_list = number_in(stated) is None and re.search(r"\D[,\n]|[,\n]\D", stated)
        if is_list or sheet.columns("scale"):
            raise ArenaError("The assignment is graded on a scale. Set it to points in Moodle.")
    else:
        stated = sheet.cell(sheet.points_possible, column) if sheet.points_possible else ""
    maximum = number_in(stated)
    if maximum is None or most <= maximum:
        return []
    fact = (
        f"The rubric's points add up to {points_text(most)}, but the sheet's maximum is {stated}."
    )
    if SITES[sheet.site].skips_over_maximum:
        raise ArenaError(
            f"{fact} {sheet.site.title()} would silently skip a mark above the maximum. "
            "Lower the points."
        )
    return [fact]


def is_locked(sheet: Sheet, row: int, column: int) -> bool:
    """Return whether Moodle will refuse to change the grade at `row` and `column` of `sheet`."""
    if sheet.site != "moodle":
        return False
    # "Grade can be changed" follows the maximum, or the marking workflow's state after that.
    after = _maximum_column(sheet, column)
    columns = sheet.columns("changeable") or [after + 1, after + 2]
    return any(is_no(sheet.cell(row, place)) for place in columns)


def has_decimal_commas(sheet: Sheet) -> bool:
    """Return whether the sheet writes decimals with a comma, as in 7,5.

    If the sheet has no decimal numbers, return whether semicolons separate its cells.
    """
    cells = (cell.strip() for row in sheet.body() for cell in sheet.rows[row])
    marks = [found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d{1,2}", cell))]
    return 2 * marks.count(",") > len(marks) if marks else sheet.delimiter == ";"


def defuse_formulas(sheet: Sheet, column: int) -> Iterator[str]:
    """Put ' before each name that a spreadsheet would run as a formula, and yield a warning.

    Course sites match students by number, so they ignore the change. `column` is the column of
    marks: in Moodle's worksheet, the columns before it are checked too."""
    columns = {*sheet.columns("name", "first", "last", "group")}
    if sheet.site == "moodle":
        columns |= {*range(1, column)}
    for row in sheet.people:
        for place in columns:
            name = sheet.rows[row][place]
            if name.strip("- ") and name[0] != "'" and csv_cell(name).startswith("'"):
                sheet.rows[row][place] = f"'{name}"
                yield (
                    f"An apostrophe (') was put before the name {name}, so that a spreadsheet "
                    "does not run it as a formula."
                )


def sheet_content(sheet: Sheet) -> bytes:
    """Return the sheet as a CSV file that its course site, such as Canvas or Moodle, accepts."""
    rows, delimiter = sheet.rows, sheet.delimiter
    if SITES[sheet.site].imports_sheet:
        rows, delimiter = rows[sheet.header :], delimiter.replace("\t", ",")
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=sheet.newline).writerows(rows)
    return text.getvalue().encode("utf-8" if sheet.encoding == "utf-8" else "utf-8-sig")


def _maximum_column(sheet: Sheet, grade_column: int) -> int:
    return next(iter(sheet.columns("maximum")), grade_column + 1)
