"""Works out a student's mark, for the course site's sheet and for the feedback alike."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from arena.classroom.gradebook import BaselineResult, Grade, Gradebook
from arena.classroom.register import Person
from arena.records.files import write_whole
from arena.records.rows import csv_text

MarkBasis = Literal[
    "rubric", "by_hand", "excused", "missing", "unusable", "broken", "held", "not_graded"
]


class Mark(Struct, frozen=True):
    points: float | None  # None while it is not decided, and for an excused student
    basis: MarkBasis
    note: str = ""  # the reason for the teacher, where the rubric alone does not explain it
    late_penalty: float = 0  # the points that were taken off


def mark_of(book: Gradebook, grade: Grade | None, person: Person | None = None) -> Mark:
    """Return the mark of `person`, with any adjustments that the teacher has made.

    `grade` is the result of that person's bot, or None if they have no bot."""
    exception = book.assignment.adjustment_for(grade.entry.name if grade else None, person)
    if exception.excused:
        return Mark(None, "excused", "excused")
    if exception.mark is not None:
        return Mark(exception.mark, "by_hand", "set by hand")
    return earned_mark(book, grade, on_time=exception.on_time)


def earned_mark(book: Gradebook, grade: Grade | None, *, on_time: bool = False) -> Mark:
    """Return the mark that the rubric of `book` gives for `grade`, before a teacher's changes.

    `grade` is None for a student without a bot. `on_time` waives the late penalty.
    """
    rubric = book.rubric
    if grade is None:
        return Mark(rubric.missing, "missing", "no submission was found")
    student = grade.student
    if grade.is_outdated or grade.status == "unfinished":
        return Mark(None, "not_graded", "its games are not all played; run `arena grade`")
    if grade.handed_in == "no" or (grade.handed_in == "earlier" and not rubric.count_earlier):
        if student and student.handed_in:
            return Mark(0, "unusable", "the last submission is unusable")
        return Mark(rubric.missing, "missing", "nothing was handed in")
    if grade.status == "missing":
        return Mark(None, "not_graded", "it has not been graded; run `arena grade`")
    if reason := held_because(book, grade):
        return Mark(None, "held", f"held for your decision, because {reason}")
    if not grade.plays:
        return Mark(0, "broken", "it is broken")
    points = fault_free_points(book, grade)
    points += sum(points_against(book, name, result) for name, result in grade.results.items())
    notes = [f"it is {grade.copy_of}, unchanged"] * bool(grade.copy_of)
    notes += ["it is an earlier bot"] * (grade.handed_in == "earlier")
    penalty = 0.0
    if points and student and student.is_late and rubric.late_penalty:
        penalty = 0 if on_time else points * rubric.late_penalty / 100
        notes.append(
            "late, with no penalty" if on_time else f"{rubric.late_penalty:g}% off for being late"
        )
    return Mark(round(points - penalty, 2), "rubric", "; ".join(notes), round(penalty, 2))


def points_against(book: Gradebook, baseline: str, result: BaselineResult) -> float:
    """Return the points towards a mark that a bot's `result` against the bot `baseline` earns.

    A pass earns all points that the rubric gives for that baseline. Any other result earns partial
    credit, if the rubric has any.
    """
    worth, start = book.rubric.points.get(baseline, 0), book.rubric.partial_start(baseline)
    if result.passed:
        return worth
    if start is None or result.score <= start or result.needed <= start:
        return 0
    return round(worth * min(1, (result.score - start) / (result.needed - start)), 1)


def fault_free_points(book: Gradebook, grade: Grade) -> float:
    return book.rubric.fault_free if grade.status == "ok" else 0


def held_because(book: Gradebook, grade: Grade) -> str | None:
    """Return why a student's bot gets no mark until the teacher has looked at it, or None.

    For example, the submission is only a draft, or is nearly a copy of a sample bot.
    """
    version, assignment = str(grade.entry.entrant), book.assignment
    if not grade.version or version in assignment.accepted or version in assignment.marked_before:
        return None
    if grade.student and grade.student.is_draft:
        return "Moodle says that it is only a draft"
    if grade.plays and grade.near_copy_of:
        return f"it is a near copy of the sample {grade.near_copy_of}"
    if grade.plays and grade.is_unread:
        return "its code could not be checked for copying"
    return None


def write_gradebook(book: Gradebook, path: Path) -> None:
    """Write the gradebook, with its marks, as a CSV file."""
    table = csv_text([*book.columns, "mark"], rows_with_marks(book))
    write_whole(path.resolve(), table.encode())


def rows_with_marks(book: Gradebook) -> list[dict[str, Any]]:
    """Return the gradebook's rows with a last column `mark`, which is empty without a rubric."""
    people = ((g, p) for g in book.grades for p in (g.student.people if g.student else [None]))
    return [
        row | {"mark": mark_of(book, grade, person).points if book.rubric.total else None}
        for row, (grade, person) in zip(book.rows(), people, strict=True)
    ]
