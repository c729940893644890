"""Tells the marks that the teacher typed into the course site from those that the arena wrote.

For each row, the assignment remembers what the cell held when it was last read, followed by the
marks that were written since. Any other value in that cell was set by hand.
"""

from typing import Final

from msgspec import Struct

from arena.classroom.assignment import Assignment
from arena.classroom.gradebook import Grade, Gradebook
from arena.classroom.points import earned_mark
from arena.classroom.register import Person
from arena.classroom.rubric import points_text
from arena.classroom.sheets import number_in

EXCUSED: Final = "EX"


class SheetRow(Struct, frozen=True):
    place: int  # in the sheet's rows
    person: Person
    grade: Grade | None
    cell: str  # a number is written as `points_text` writes it

    @property
    def key(self) -> str:
        person = self.person
        return f"{person.site}:{person.id or (person.aliases or [person.name])[0]}"


def cell_value(text: str) -> str:
    """Normalise a spreadsheet cell so that equal marks are equal text: "85,00" becomes "85"."""
    number = number_in(text)
    if number is not None:
        return points_text(number)
    return EXCUSED if text.upper() == EXCUSED else text.strip("-")


def notice_hand_marks(book: Gradebook, rows: list[SheetRow]) -> list[SheetRow]:
    """Find the marks that the teacher typed into a spreadsheet, and store them as adjustments.

    Return those of the spreadsheet's `rows` that have such a mark. `rows` must come from a sheet
    that has not been read before.
    """
    assignment = book.assignment
    histories = [_history(assignment, row) for row in rows]
    was_uploaded = any(
        row.cell in history[1:] and row.cell != history[0]
        for row, history in zip(rows, histories, strict=True)
    )
    found = []
    for row, history in zip(rows, histories, strict=True):
        # After an upload, a cell that shows its old value has been put back by hand.
        is_as_before = row.cell == history[0] and not (was_uploaded and history[1:])
        if row.cell in history[1:]:
            assignment.cells[row.key] = history[history.index(row.cell, 1) :]
        elif row.cell and not is_as_before:
            assignment.cells[row.key] = [row.cell]
            found += [row] * _store_exception(book, row, history)
    return found


def record_written(assignment: Assignment, row: SheetRow, value: str) -> None:
    history = _history(assignment, row)
    assignment.cells[row.key] = history if history[-1] == value else [*history, value]


def forget_sheet_marks(assignment: Assignment) -> None:
    """Clear the marks and "excused" flags that were read from the teacher's spreadsheets.

    Those that were set with `arena adjust` are kept.
    """
    for exception in assignment.adjustments:
        if exception.from_sheet:
            exception.mark, exception.excused, exception.from_sheet = None, False, False


def _history(assignment: Assignment, row: SheetRow) -> list[str]:
    """Return the values that the row's mark cell is known to have held, the oldest first.

    Earlier releases stored these values under the bot's name, so that name is tried too."""
    by_bot = assignment.cells.get(row.grade.entry.name) if row.grade else None
    return assignment.cells.get(row.key) or by_bot or [""]


def _store_exception(book: Gradebook, row: SheetRow, history: list[str]) -> bool:
    """Store the mark in a spreadsheet's `row` as an adjustment, if it overrides the earned mark.

    Return whether the mark overrides it. `history` lists the mark cell's earlier values. It shows
    whether a mark from `arena adjust` has reached the sheet yet.
    """
    assignment, grade, number = book.assignment, row.grade, number_in(row.cell)
    bot = grade.entry.name if grade else None
    current = assignment.adjustment_for(bot, row.person)
    if not current.from_sheet and (current.excused or current.mark is not None):
        ordered = EXCUSED if current.mark is None else points_text(current.mark)
        if ordered not in history or ordered == row.cell:
            return False  # `arena adjust` has set a mark that has yet to reach the sheet
    if number is None and row.cell != EXCUSED:
        return False
    is_earned = (
        number is not None and number == earned_mark(book, grade, on_time=current.on_time).points
    )
    if is_earned and current.mark is None and not current.excused:
        return False
    is_group = bool(grade and grade.student and grade.student.group)
    own = assignment.own_adjustment(None if is_group else bot, row.person)
    own.mark, own.excused = None if is_earned and not is_group else number, number is None
    own.from_sheet, own.reason = True, ""
    return not is_earned
