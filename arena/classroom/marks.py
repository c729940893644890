"""`arena marks`: fills an assignment's marks into the sheet that the teacher downloaded."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from msgspec import Struct, structs

from arena.classroom import columns
from arena.classroom.assignment import ASSIGNMENT, Assignment
from arena.classroom.gradebook import Gradebook
from arena.classroom.hand_back import book_to_hand_back, named_assignment, require_grades
from arena.classroom.hand_marks import (
    EXCUSED,
    SheetRow,
    cell_value,
    forget_sheet_marks,
    notice_hand_marks,
    record_written,
)
from arena.classroom.people import people_behind
from arena.classroom.points import mark_of, write_gradebook
from arena.classroom.register import Student, write_register
from arena.classroom.rubric import MAX_POINTS, RubricOptions, points_text
from arena.classroom.settings import check_out
from arena.classroom.sheets import ENCODING, Sheet, number_in, read_sheet
from arena.classroom.sites import SITES, numbers_last
from arena.classroom.submissions.enrolment import add_class_list, enrol, update_register
from arena.classroom.submissions.identity import mistaken_namesakes
from arena.classroom.submissions.placement import numbers_fit
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.records.options import Option, check_options
from arena.results.store.database import open_database


class MarksOptions(RubricOptions, frozen=True, kw_only=True):
    assignment: Annotated[
        str | None, structs.replace(ASSIGNMENT, default_text="the sheet's, or the newest")
    ] = None
    column: Annotated[
        str | None, Option("The column to fill. It is remembered for the assignment.", "NAME")
    ] = None
    missing: Annotated[
        float | None,
        Option(
            "The mark for handing nothing in.",
            "N",
            (0, MAX_POINTS),
            default_text="the cell is left as it is",
        ),
    ] = None
    count_earlier: bool | None = None
    overwrite: Annotated[
        bool, Option("Replace the marks that were set by hand in this column of the sheet.")
    ] = False
    encoding: Annotated[str | None, ENCODING] = None
    run: Annotated[str | None, Option("Choose the assignment by one of its runs.", "ID")] = None


class Marked(Struct, kw_only=True):
    """The mark for one row of the course site's sheet, or for a bot that matches no row.

    The fields are the keys that `arena marks` prints.
    """

    student: str | None
    student_id: str | None
    bot: str | None = None
    points: float | None = None  # None if the cell is left as it was
    note: str | None = None


class MarksOutcome(Struct, frozen=True):
    assignment: str
    column: str
    rows: list[Marked]
    warnings: list[str]
    held: list[str]  # the bots whose marks wait for the teacher's decision
    gradebook: Path | None  # the file of `arena grade --out`, if its marks were updated


def fill_marks(
    source: Path, out: Path, folder: Path, db: Path, options: MarksOptions
) -> MarksOutcome:
    """Copy the class's CSV sheet `source` to `out`, with an assignment's marks filled in.

    The written marks are also recorded in `db`. `folder` is the bots folder.
    """
    check_options(options)
    check_out(out, db, "marks.csv")
    sheet = read_sheet(source, options.encoding)
    if out.exists() and out.samefile(source):
        raise ArenaError(f"--out would overwrite {source}, the sheet itself. Give another name.")
    require_grades(db)
    with open_database(db, "edit") as results:
        term = open_term(results, db, folder)
        assignment = named_assignment(term, options.assignment, options.run) or _sheets_assignment(
            term, sheet, options.column
        )
        if sheet.site == "moodle":
            _take_worksheet(term, assignment, sheet)
        given = {key: getattr(options, key) for key in ("missing", "count_earlier")}
        assignment.rubric = structs.replace(
            assignment.rubric, **{key: value for key, value in given.items() if value is not None}
        )
        book, warnings = book_to_hand_back(results, term, assignment, options)
        if not book.rubric.total:
            example = " ".join(f"{name}=10" for name in book.baselines)
            raise ArenaError(f"Say what passing each baseline is worth, as in --points {example}.")
        column = _claim_column(term, assignment, sheet, options)
        warnings += columns.check_maximum(sheet, column, book.rubric)
        rows, strays = _match_rows(sheet, column, book)
        warnings += _keep_hand_marks(book, rows, source, overwrite=options.overwrite)
        marked = [*_fill(sheet, column, book, rows, strays)]
        warnings += _doubts(sheet, book)
        warnings += columns.defuse_formulas(sheet, column)
        term.save(results)
        write_whole(out.resolve(), columns.sheet_content(sheet))
    if sheet.site == "moodle" and assignment.is_imported and term.register and folder.is_dir():
        write_register(folder, term.register)
    held = (r.grade for r in rows if mark_of(book, r.grade, r.person).basis == "held")
    names = sorted({grade.entry.name for grade in held if grade})
    gradebook = _gradebook_file(term, assignment, source, out)
    if gradebook:
        try:
            write_gradebook(book, gradebook)
        except (ArenaError, OSError) as error:  # for example, it is open in a spreadsheet
            warnings.append(f"The gradebook {gradebook} still has the old marks: {error}")
            gradebook = None
    return MarksOutcome(assignment.name, sheet.headings[column], marked, warnings, names, gradebook)


def _gradebook_file(term: Term, assignment: Assignment, *sheets: Path) -> Path | None:
    """Return the path of the CSV file that `arena grade --out` wrote for `assignment`.

    Return None if there is no such file now, or if it is one of `sheets`, the files that `arena
    marks` reads and writes.
    """
    path = term.path_of(assignment.out) if assignment.out else None
    return path if path and path.is_file() and not any(map(path.samefile, sheets)) else None


def _sheets_assignment(term: Term, sheet: Sheet, column: str | None) -> Assignment:
    """Return the assignment whose marks belong in `sheet`, or the newest if nothing shows which.

    `column` is the heading that was given with --column, if any. Raise `ArenaError` if a Canvas
    column could also be for another assignment that has been graded but has no column yet.
    """
    if sheet.site == "moodle":
        fitting = (a for a in reversed(term.started) if numbers_fit(a, sheet.people.values()))
        return next(fitting, None) or term.choose(None)
    places = columns.fitting_columns(sheet, column) if column or sheet.site == "canvas" else []
    for assignment in reversed(term.started) if len(places) == 1 else ():
        if columns.is_column_of(assignment, sheet.headings[places[0]]):
            return assignment
    newest = term.choose(None)
    unmarked = [one for one in term.started if one.column is None and term.last_run(one)]
    if sheet.site == "canvas" and len(places) == 1 and any(one is not newest for one in unmarked):
        raise ArenaError(
            f"Use --assignment to say which assignment the column {sheet.headings[places[0]]} "
            f"is for. The assignments are {', '.join(one.name for one in term.started)}."
        )
    return newest


def _take_worksheet(term: Term, assignment: Assignment, sheet: Sheet) -> None:
    """Use `sheet`, a Moodle grading worksheet, as the class list of an imported `assignment`.

    The worksheet gives each student's participant number and group, and says who was late. Raise
    `ArenaError` if it belongs to another assignment, or shows that the import mixed up students of
    the same name.
    """
    people = list(sheet.people.values())
    if numbers_fit(assignment, people) is False:
        raise ArenaError(
            f"{sheet.path} is the worksheet of another assignment: its participant numbers are "
            f"not those of {assignment.name}. Download the right worksheet, or give --assignment."
        )
    if assignment.is_imported:
        add_class_list(assignment, people)
        enrol(term, assignment)
        if mistaken := mistaken_namesakes(assignment.students, term.register):
            raise ArenaError(
                f"The email addresses in {sheet.path} show that the import mixed up students of "
                f"the same name: {', '.join(mistaken)}. Import the download again with --roster "
                f"{sheet.path}, and then run `arena grade` and this command."
            )
        update_register(term, assignment)


def _claim_column(term: Term, assignment: Assignment, sheet: Sheet, options: MarksOptions) -> int:
    """Return the index of the column of `sheet` for the marks, and record it in `assignment`.

    Raise `ArenaError` if the column belongs to another assignment, unless --overwrite was given. A
    Moodle worksheet is for only one assignment, so its column is not recorded.
    """
    existing = len(sheet.headings)
    column = columns.column_for(sheet, assignment, options.column)
    heading = sheet.headings[column]
    if sheet.site == "moodle" or columns.is_column_of(assignment, heading):
        return column
    for other in term.assignments if column < existing else ():
        if columns.is_column_of(other, heading):
            if not options.overwrite:
                raise ArenaError(
                    f"The column {heading} holds the marks of {other.name}. Give --column another "
                    f"column for {assignment.name}, or add --overwrite to replace those marks."
                )
            other.column = None
    if assignment.column is not None:
        assignment.cells, assignment.sheets_read = {}, set()
    assignment.column = heading
    return column


def _match_rows(
    sheet: Sheet, column: int, book: Gradebook
) -> tuple[list[SheetRow], dict[str, Student]]:
    """Match the people in `sheet` to their bots' grades in `book`.

    Return the sheet's rows with their grades, and the submissions that fit no row. `column` is the
    index of the column of marks.
    """
    grades = {grade.label: grade for grade in book.grades}
    students = {
        label: grade.student or Student(name=grade.entry.name, site="plain", source=label)
        for label, grade in grades.items()
    }
    places = list(sheet.people)
    found = people_behind(students, list(sheet.people.values()))
    bot_at = {places[index]: label for label, indexes in found.items() for index in indexes}
    if not any(students[label].source for label in bot_at.values()):
        raise ArenaError(
            f"Nobody in {sheet.path} has a bot in {book.assignment.name}. {_why_none(students)}"
        )
    rows = [
        SheetRow(at, person, grades.get(bot_at.get(at, "")), cell_value(sheet.cell(at, column)))
        for at, person in sheet.people.items()
    ]
    return rows, {label: s for label, s in students.items() if s.handed_in and not found[label]}


def _keep_hand_marks(
    book: Gradebook, rows: list[SheetRow], source: Path, *, overwrite: bool
) -> Iterator[str]:
    """Store the marks that the teacher typed into a spreadsheet, and yield a warning for each.

    `rows` were read from the file `source`. With `overwrite`, such marks are forgotten instead.
    """
    assignment, digest = book.assignment, sha256(source.read_bytes()).hexdigest()[:16]
    if overwrite:
        forget_sheet_marks(assignment)
        assignment.cells |= {row.key: [row.cell] for row in rows}
    elif digest not in assignment.sheets_read:  # an old sheet says nothing new
        for row in notice_hand_marks(book, rows):
            if row.cell != EXCUSED:
                yield (
                    f"{row.person.title} has {row.cell} in the sheet, which the arena did not "
                    "write. It is kept as a mark set by hand. To replace all such marks with the "
                    "arena's own, run this command again with --overwrite."
                )
    assignment.sheets_read.add(digest)


def _fill(
    sheet: Sheet, column: int, book: Gradebook, rows: list[SheetRow], strays: dict[str, Student]
) -> Iterator[Marked]:
    # A submission that fits nobody may be the work of somebody who seems to have none. One whose
    # student is known belongs to another section, or to a student who has left.
    unknown = {
        label
        for label, student in strays.items()
        if not (
            student.members
            or (student.id and student.site == sheet.site and numbers_last(sheet.site))
        )
    }
    groups = (g.student.has_unknown_members for g in book.grades if g.student)
    is_in_doubt = bool(unknown) or any(groups)
    decimal_mark = "," if columns.has_decimal_commas(sheet) else "."
    for row in rows:
        mark, cells = mark_of(book, row.grade, row.person), sheet.rows[row.place]
        points, note = mark.points, mark.note
        if is_in_doubt and mark.basis == "missing" and points is not None:
            points, note = (
                None,
                f"{note}; left open while it is not known whose every submission is",
            )
        is_text = row.cell not in ("", EXCUSED) and number_in(row.cell) is None
        if columns.is_locked(sheet, row.place, column):
            points, note = None, "locked in Moodle"
        elif is_text and mark.basis != "by_hand":
            points, note = None, f"the cell holds {row.cell}, which is not a number"
        value = None if points is None else points_text(points)
        if mark.basis == "excused" and sheet.site != "moodle":
            value = EXCUSED
        cells += [""] * (max(len(sheet.headings), column + 1) - len(cells))
        if value is not None:
            record_written(book.assignment, row, value)
        if value not in (None, row.cell):
            note = "; ".join(filter(None, [note, row.cell and f"{value} replaces {row.cell}"]))
            cells[column] = str(value).replace(".", decimal_mark)
        elif value is None and number_in(row.cell) is not None:
            note = "; ".join(filter(None, [note, f"the {row.cell} that is in the sheet stays"]))
        yield Marked(
            student=row.person.title,
            student_id=row.person.id or None,
            bot=row.grade.label if row.grade else None,
            points=points,
            note=note or None,
        )
    for label, student in strays.items():
        note = (
            "no row of the sheet fits, or several do" if label in unknown else "not in this sheet"
        )
        yield Marked(student=student.name, student_id=None, bot=label, note=note)


def _why_none(students: dict[str, Student]) -> str:
    if any(student.anonymous and student.site == "canvas" for student in students.values()):
        return (
            "Canvas takes no sheet while grading is anonymous. Enter the marks in SpeedGrader, or "
            "post the grades there and import the download again, which then has names."
        )
    return "Check that the sheet is for this class, and that it has a column for any groups."


def _doubts(sheet: Sheet, book: Gradebook) -> Iterator[str]:
    students = [g.student for g in book.grades if g.student and g.student.handed_in]
    late = [student for student in students if student.is_late]
    if book.rubric.late_penalty and late and sheet.site == "canvas":
        yield (
            "If the course has a late policy in Canvas, Canvas takes that off too. Use only one "
            "of the two penalties."
        )
    if (
        book.rubric.late_penalty
        and not late
        and not any(SITES[s.site].marks_late for s in students)
    ):
        yield "--late-penalty took nothing off, because no work is known to be late."
    if SITES[sheet.site].names_one_member and any(s.has_unknown_members for s in students):
        yield (
            "Canvas's download names only one member of each group. To give marks to the other "
            "members, import it again with --roster GROUPS.csv."
        )
    for grade in book.grades:
        if twins := sorted(book.baselines.keys() & {*grade.same_code, *grade.same_choices}):
            yield f"{grade.label} plays exactly like the baseline {twins[0]}."
        elif grade.copy_of:
            yield f"{grade.label} is {grade.copy_of}, unchanged."
    if unpaid := [name for name in book.baselines if name not in book.rubric.points]:
        yield f"Passing against {', '.join(unpaid)} earns no points."
    if not sheet.encoding.startswith("utf-8"):
        yield f"{sheet.path} was read as {sheet.encoding}, and the filled sheet is in UTF-8."
