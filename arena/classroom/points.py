"""What a grade is worth, for the course site's sheet and for the student's feedback alike."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from msgspec import structs
from sqlite_utils import Database

from arena.classroom.assignment import MarkingScheme, find_assignment, settings_of
from arena.classroom.copies import flag_copies
from arena.classroom.gradebook import Grade, Gradebook, gradebook_of
from arena.errors import ArenaError
from arena.records.options import check_range
from arena.roster.register import read_register
from arena.runs.field import Field
from arena.text import suggestion

MAX_POINTS: Final = 1_000_000


def book_to_hand_back(db: Database, folder: Path, run: str | None) -> tuple[Gradebook, list[str]]:
    """The assignment's gradebook, with warnings: of what has changed since, above all."""
    book = gradebook_of(db, find_assignment(db, run), read_register(folder))
    flag_copies(db, book)
    changed = _changed_since(book, folder, db) if folder.is_dir() else ()
    return book, [*book.doubts_about_baselines(), *changed]


def scheme_for(book: Gradebook, chosen: dict[str, Any]) -> MarkingScheme | None:
    """The one that the assignment had, with what is `chosen` now. None if it gives no points."""
    kept = settings_of(book.run).scheme
    values = (structs.asdict(kept) if kept else {}) | {
        k: v for k, v in chosen.items() if v is not None
    }
    if not values.get("points"):
        return None
    scheme = MarkingScheme(**values)
    for name, points in scheme.points.items():
        if name not in book.baselines:
            raise ArenaError(
                f"{name} is no baseline of run {book.run.id}.{suggestion(name, book.baselines)} "
                f"Give --points for {', '.join(book.baselines)}."
            )
        check_range("--points", points, 0, MAX_POINTS)
    check_range("--late-penalty", scheme.late_penalty, 0, 100)
    check_range("--missing", scheme.missing or 0, 0, MAX_POINTS)
    return scheme


def points_of(grade: Grade, scheme: MarkingScheme) -> tuple[float | None, str]:
    """With the reason, where there is more to it than the baselines passed."""
    if grade.handed_in == "no":
        return scheme.missing, "nothing was handed in"
    if grade.handed_in == "earlier" and not scheme.count_earlier:
        if grade.student and not grade.student.missed:
            return 0, "the last submission is unusable, and an earlier bot does not count"
        return scheme.missing, "nothing was handed in, and an earlier bot does not count"
    if grade.status == "unfinished":
        return None, "its games are not all played"
    if grade.status == "missing":
        return None, "it was not graded"
    if not grade.plays:
        return 0, "it is broken"
    points = sum(scheme.points.get(name, 0) for name, r in grade.results.items() if r.passed)
    notes = [f"it is {grade.copy_of}, unchanged"] * bool(grade.copy_of)
    notes += ["it is a bot from an earlier download"] * (grade.handed_in == "earlier")
    if points and grade.student and grade.student.late and scheme.late_penalty:
        points *= 1 - scheme.late_penalty / 100
        notes.append(f"{scheme.late_penalty:g}% off for being late")
    return round(points, 2), "; ".join(notes)


def points_text(points: float) -> str:
    return f"{points:.2f}".rstrip("0").rstrip(".")


def _changed_since(book: Gradebook, folder: Path, db: Database) -> Iterator[str]:
    field, register = Field(folder, db), read_register(folder)
    graded = {grade.entry.name: grade for grade in book.grades}
    changed = {name for name, student in register.items() if name not in graded}
    for name, grade in graded.items():
        present = field.present(name) if name in field.found else None
        if (present and present.entrant != grade.entry.entrant) or grade.student != register.get(
            name
        ):
            changed.add(name)
    if changed:
        yield (
            f"Changed since run {book.run.id} graded them: {', '.join(sorted(changed))}. "
            "Unless that is another assignment's work, run `arena grade` and then this again."
        )
