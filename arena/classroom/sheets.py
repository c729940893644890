"""Reads a list of people: Canvas's gradebook, Moodle's grading worksheet, or a teacher's own."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.classroom.headings import Role, role_of, submission_status
from arena.classroom.people import is_participant_word
from arena.classroom.register import CourseSite, Person
from arena.errors import ArenaError
from arena.records.options import Option
from arena.uploads.encodings import UnknownEncoding, check_encoding, decode_text

MAX_BYTES: Final = 16 << 20
MAX_PEOPLE: Final = 5000
CANVAS_ASSIGNMENT: Final = re.compile(r"(?P<title>.*) \((?P<id>[0-9]+)\)", re.DOTALL)

ENCODING: Final = Option(
    "The encoding of a sheet or of file names that are not in UTF-8, such as cp1251.",
    "NAME",
    check=lambda _, encoding: check_encoding(encoding),
)

_SPREADSHEETS: Final = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .xls files start
_DEEPEST_HEADER: Final = 20  # rows
_IDENTIFIER: Final = re.compile(r"(\D+?) ?([0-9]+)")
_NUMBER: Final = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")

_Rows = list[list[str]]


class Sheet(Struct, kw_only=True):
    """A CSV file with a row for each student, such as a class list or a Canvas gradebook.

    Every cell is kept as it was, so that the file can be written back.
    """

    path: Path
    site: CourseSite
    rows: _Rows
    header: int  # its place in `rows`
    people: dict[int, Person] = {}  # by place in `rows`
    grade_column: int | None = None  # on Moodle
    delimiter: str = ","
    newline: str = "\n"
    encoding: str = "utf-8"  # that it was read in: utf-8-sig with a byte order mark

    @property
    def headings(self) -> list[str]:
        return [heading.strip() for heading in self.rows[self.header]]

    def columns(self, *roles: Role) -> list[int]:
        """Return the indexes of the columns with the kinds of data in `roles`, in that order."""
        found = list(map(role_of, self.headings))
        return [place for role in roles for place, own in enumerate(found) if own == role]

    def cell(self, row: int, column: int) -> str:
        return "".join(self.rows[row][column : column + 1]).strip()

    def body(self) -> Iterator[int]:
        """Return the numbers of the rows below the header that hold anything."""
        below = range(self.header + 1, len(self.rows))
        return (row for row in below if "".join(self.rows[row]).strip())

    @property
    def points_possible(self) -> int | None:
        """The row in which Canvas gives each assignment's maximum."""
        return next((r for r in self.body() if self.cell(r, 0).lower() == "points possible"), None)


def read_class_list(path: Path, encoding: str | None = None) -> list[Person]:
    """Return the people in the CSV file `path`. Equal rows that have an ID count only once.

    Canvas can list a person again for each course section that they are in.
    """
    people = read_sheet(path, encoding).people.values()
    return [*dict.fromkeys(p for p in people if p.id), *(p for p in people if not p.id)]


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """Read a CSV file that has a row for each student.

    `encoding` is used only if the file is in neither UTF-8 nor UTF-16.
    """
    check_encoding(encoding)
    text, read_as = _text_of(path, encoding)
    sheet = _recognised(path, text)
    sheet.encoding = read_as
    sheet.newline = "\r\n" if "\r\n" in text else "\n"
    read = _participants if sheet.site == "moodle" else _listed
    sheet.people = dict(read(sheet))
    if not 0 < len(sheet.people) <= MAX_PEOPLE:
        raise ArenaError(
            f"{path} lists {len(sheet.people):,} people, and a class has 1 to {MAX_PEOPLE:,}."
        )
    return sheet


def number_in(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _text_of(path: Path, encoding: str | None) -> tuple[str, str]:
    if not path.is_file():
        raise ArenaError(f"There is no sheet at {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise ArenaError(f"{path} is larger than {MAX_BYTES >> 20} MB, the limit for a sheet.")
    data = path.read_bytes()
    try:
        text, read_as = (
            ("\0", "") if data.startswith(_SPREADSHEETS) else decode_text(data, encoding)
        )
    except UnknownEncoding as error:
        raise ArenaError(f"{path} is not in UTF-8. {error}. Or save it as CSV UTF-8.") from None
    if "\0" in text:
        raise ArenaError(f"{path} is not a CSV file. In a spreadsheet, save it as CSV UTF-8.")
    return text, read_as


def _recognised(path: Path, text: str) -> Sheet:
    """Parse `text`, the content of the CSV file `path`, as a sheet of students.

    The delimiter and the header row are chosen to give the most known column headings.
    """
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's whole online text into one cell
    found = []
    for delimiter in ",;\t":
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        except csv.Error as error:
            raise ArenaError(f"{path} is damaged: {error}. Download it again.") from None
        for header in range(min(len(rows), _DEEPEST_HEADER)):
            sheet = Sheet(path=path, site="plain", rows=rows, header=header, delimiter=delimiter)
            known = sum(role_of(heading) is not None for heading in sheet.headings)
            if _identifier_column(sheet) is not None:
                sheet.site, sheet.grade_column = "moodle", _grade_column(sheet)
                return sheet
            if sheet.columns("name", "last", "id", "canvas_id", "alias"):
                found.append((known, -header, sheet))
    if not found:
        raise ArenaError(
            f"{path} has no column that identifies the students. Give Canvas's gradebook, "
            "Moodle's grading worksheet, or a CSV with a column called Name, ID or Email."
        )
    sheet = max(found, key=lambda candidate: candidate[:2])[2]
    headings = sheet.headings
    from_canvas = sheet.points_possible or any(
        heading.startswith("SIS ") or CANVAS_ASSIGNMENT.fullmatch(heading) for heading in headings
    )
    if from_canvas and {"id", "section"} <= {heading.lower() for heading in headings}:
        sheet.site = "canvas"
    return sheet


def _identifier_column(sheet: Sheet) -> int | None:
    """Return the index of the column of Moodle's participant numbers, or None if there is none.

    Only Moodle's grading worksheet has that column. The headings may be in any language, so the
    cells decide.
    """
    headings, rows = sheet.headings, list(islice(sheet.body(), _DEEPEST_HEADER))
    if len(headings) < 3 or not all(headings[:3]) or _IDENTIFIER.fullmatch(headings[0]):
        return None
    known = bool(sheet.columns("grade"))  # then columns may have been moved, and rows added
    for column, row in product(range(len(headings) if known else 1), rows if known else rows[:1]):
        if (found := _IDENTIFIER.fullmatch(sheet.cell(row, column))) and is_participant_word(
            found[1]
        ):
            return column
    numbered = rows and _IDENTIFIER.fullmatch(sheet.cell(rows[0], 0))
    return 0 if numbered and len(headings) > 6 and _by_maximum(sheet) else None


def _grade_column(sheet: Sheet) -> int | None:
    return next(iter(sheet.columns("grade")), _by_maximum(sheet))


def _by_maximum(sheet: Sheet) -> int | None:
    """Find the grade column of a Moodle worksheet from its cells. Return its index, or None.

    The grade column comes just before the maximum grade, which is the same number in every row."""
    for column in reversed(range(2, len(sheet.headings))):
        maxima = {sheet.cell(row, column) for row in sheet.body()}
        grades = {sheet.cell(row, column - 1) for row in sheet.body()} - {""}
        if len(maxima) == 1 and all(map(_NUMBER.fullmatch, maxima | grades)):
            return column - 1
    return None


def _participants(sheet: Sheet) -> Iterator[tuple[int, Person]]:
    own = _identifier_column(sheet) or 0
    blind = (
        own
        or 1 in sheet.columns("status", "group", "grade", "alias")
        or sheet.grade_column in (1, 2)
    )
    names = sheet.columns("name")[:1] or [1] * (not blind)
    aliases, groups = sheet.columns("alias", "id"), sheet.columns("group")[:1]
    before_grade = max((sheet.grade_column or 0) - 1 - len(groups), 0)
    status_column = next(iter(sheet.columns("status")), before_grade)
    for row in sheet.body():
        if found := _IDENTIFIER.fullmatch(sheet.cell(row, own)):
            known_as = _cells(sheet, row, [column for column in aliases if column != own])
            name, group = (" ".join(_cells(sheet, row, columns)) for columns in (names, groups))
            status = submission_status(sheet.cell(row, status_column))
            yield row, Person(name, "moodle", found[2], known_as, group, status)


def _listed(sheet: Sheet) -> Iterator[tuple[int, Person]]:
    # Beside a first name, "Name" is the family's.
    first = sheet.columns("first")[:1]
    names = (
        first + sheet.columns("last", "name")[:1] if first else sheet.columns("name", "last")[:1]
    )
    numbers = sheet.columns("canvas_id", "id")
    aliases, groups = numbers[1:] + sheet.columns("alias"), sheet.columns("group")[:1]
    site = "canvas" if sheet.columns("canvas_id") else sheet.site
    for row in sheet.body():
        name, id, group = (" ".join(_cells(sheet, row, c)) for c in (names, numbers[:1], groups))
        if len(sheet.headings) == 1 and names:  # nobody quotes "Example, Ann" in a bare list
            name = " ".join(",".join(sheet.rows[row]).split())
        elif any(cell.strip() for cell in sheet.rows[row][len(sheet.headings) :]):
            raise ArenaError(
                f"{sheet.path}: row {row + 1} has more cells than there are headings. Put quotes "
                f"around a name with a {sheet.delimiter} in it."
            )
        known_as = _cells(sheet, row, aliases)
        if sheet.site == "canvas" and (not id or name in ("Student, Test", "Test Student")):
            continue  # Canvas's rows about the columns, and its pretend student
        if (name or id or known_as) and sheet.rows[row] != sheet.rows[sheet.header]:
            yield row, Person(name or "".join(known_as[:1]), site, id, known_as, group)


def _cells(sheet: Sheet, row: int, columns: list[int]) -> tuple[str, ...]:
    """Return the non-empty cells of `row` in `columns`.

    Two things that a spreadsheet program may have added are removed: an apostrophe before a leading
    =, +, @ or -, and the ".0" after a whole number.
    """
    cells = (" ".join(sheet.cell(row, column).split()) for column in columns)
    return tuple(re.sub(r"^'(?=[=+@-])|^([0-9]+)[.,]0+$", r"\1", cell) for cell in cells if cell)
