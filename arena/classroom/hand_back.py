"""Gets the gradebook from which marks and feedback are made."""

from pathlib import Path

from sqlite_utils import Database

from arena.classroom.assignment import Assignment
from arena.classroom.copies import flag_copies
from arena.classroom.gradebook import Gradebook, gradebook_of
from arena.classroom.rubric import RubricOptions
from arena.classroom.term import Term
from arena.errors import ArenaError, OptionError
from arena.results.kinds import GradeKind
from arena.results.store import runs
from arena.results.store.database import NoResults, has_results
from arena.results.store.runs import Run


def require_grades(db: Path) -> None:
    """Raise `NoResults` if the database file `db` does not exist.

    Call this before opening the database, because opening would create an empty one.
    """
    if not has_results(db):
        raise NoResults(f"No grades are stored in {db}. Run `arena grade`, or check --db.")


def named_assignment(term: Term, name: str | None, run: str | None) -> Assignment | None:
    """Return the assignment that --assignment or --run names, or None if neither is given."""
    if run is None:
        return None if name is None else term.choose(name)
    assert term.db is not None
    found = term.find(run)
    if found is None:
        kind = runs.find_run(term.db, run).kind
        own = kind.assignment if isinstance(kind, GradeKind) else None
        found = next((one for one in term.assignments if one.id == own), None)
    if found is None:
        raise ArenaError(f"Run {run} is not part of a gradebook. Use --assignment NAME.")
    if name not in (None, found.name):
        raise OptionError(f"Run {run} belongs to {found.name}. Give only --assignment.")
    return found


def graded_run(term: Term, assignment: Assignment) -> Run:
    """Return the assignment's last run. Raise `NoResults` if it has not been graded."""
    if run := term.last_run(assignment):
        return run
    raise NoResults(
        f"The assignment {assignment.name} has not been graded. Run `arena grade --assignment "
        f"{assignment.name}`, or choose another with --assignment."
    )


def book_to_hand_back(
    db: Database, term: Term, assignment: Assignment, options: RubricOptions
) -> tuple[Gradebook, list[str]]:
    """Return the gradebook from which students get their marks, and warnings for the teacher.

    `options` are first applied to the assignment's rubric, which turns scores into marks.
    """
    run = graded_run(term, assignment)
    baselines = gradebook_of(db, run, assignment).baselines
    names = [*dict.fromkeys([*baselines, *(bot.name for bot in baselines.values())])]
    assignment.rubric = options.applied_to(assignment.rubric, names)
    book = gradebook_of(db, run, assignment)
    flag_copies(db, book)
    warnings = list(book.doubts_about_baselines())
    if edited := _edited_since(term, assignment):
        warnings.append(
            f"These bots were edited after they were graded: {', '.join(edited)}. To mark the "
            "edits, run `arena grade` and then this command again."
        )
    return book, warnings


def _edited_since(term: Term, assignment: Assignment) -> list[str]:
    if not (term.owns_folder(assignment) and term.folder.is_dir()):
        return []
    seen = assignment.seen_in_folder
    return [
        bot
        for bot, bundle in term.in_folder().items()
        if bundle and bot in seen and bundle.entrant.version != seen[bot]
    ]
