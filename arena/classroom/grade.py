"""`arena grade`: plays an assignment's bots against its baselines, and updates its gradebook."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from time import monotonic
from typing import Annotated

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.classroom.assignment import Assignment
from arena.classroom.copies import flag_copies
from arena.classroom.games import Played, planned_run, play_against_baselines
from arena.classroom.gradebook import Grade, Gradebook, gradebook_of
from arena.classroom.history import runs_of_gradebook, same_test
from arena.classroom.points import write_gradebook
from arena.classroom.rubric import points_text
from arena.classroom.settings import AssignmentSettings, check_out, settled, starters_mark
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError, OptionError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.records.causes import Cause
from arena.records.options import Option, check_options
from arena.results.kinds import GradeKind
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.results.store.runs import Run
from arena.runs.conditions import LABEL, MAX_BOTS, SEED, Conditions
from arena.runs.field import Field
from arena.runs.listener import Listener


class GradeOptions(AssignmentSettings, frozen=True, kw_only=True):
    bots: tuple[str, ...] = ()  # empty for the whole class
    out: Annotated[Path | None, Option("Also write the gradebook as CSV.", "FILE")] = None
    seed: Annotated[str | None, SEED] = None
    label: Annotated[
        str | None,
        structs.replace(LABEL, help="Like --assignment, but a new name starts another gradebook."),
    ] = None


class GradeOutcome(Struct, frozen=True):
    book: Gradebook
    games: int  # that this call played
    seconds: float
    changes: list[str]  # to the grades that the assignment had
    out: Path | None


def grade(conditions: Conditions, options: GradeOptions, listener: Listener) -> GradeOutcome:
    """Play the students' bots against the baseline bots, and return the grades.

    `options` choose the assignment. Only the games that are not stored yet are played.
    """
    began = monotonic()
    conditions.check()
    check_options(options)
    if options.out is not None:
        check_out(options.out, conditions.db, "grades.csv")
    with open_database(conditions.db, "play") as db:
        term = open_term(db, conditions.db, conditions.bots)
        assignment = _chosen_assignment(term, options, listener)
        term.start(assignment)
        listener.notice(f"Assignment: {assignment.name}.")
        earlier = term.last_run(assignment)
        before = gradebook_of(db, earlier, assignment) if earlier else None
        played, assignment = _play(db, term, assignment, conditions, options, listener)
        book = gradebook_of(db, played.run, assignment)
        flag_copies(db, book)
    for doubt in (*book.doubts_about_baselines(), *book.passed_without_work()):
        listener.warning(doubt)
    if played.run.kind_as(GradeKind).assignment is None:
        listener.warning(
            "These bots played other baselines, deals or rules than the class did. So their "
            f"grades are kept separate, and the gradebook of {assignment.name} is unchanged."
        )
        before, assignment.out = None, None
    out = options.out or (term.path_of(assignment.out) if assignment.out else None)
    if out:
        write_gradebook(book, out)
    changes = list(_changes(before, book)) if before else []
    return GradeOutcome(book, played.games, monotonic() - began, changes, out)


def _chosen_assignment(term: Term, options: GradeOptions, listener: Listener) -> Assignment:
    """Return the assignment of `term` that `arena grade` should grade, which may be a new one."""
    name, newest = options.assignment or options.label, term.newest
    if options.label not in (None, name):
        raise OptionError("--label and --assignment both name the assignment. Give only one.")
    if name and (found := term.find(name)):
        return found
    if newest is None:
        return term.choose(None) if term.assignments and not name else term.add(name)
    is_graded = term.last_run(newest) is not None
    is_imported = newest.is_imported and (bool(term.register) or not term.folder.exists())
    if name and not (newest.is_named or is_graded):
        newest.name, newest.is_named = name, True
        return newest
    if name and is_imported:
        if options.assignment:
            term.choose(name)  # raises, with the names that there are
        listener.warning(
            f"{name} is a new assignment with the submissions of {newest.name}. If it has "
            f"submissions of its own, run `arena import ZIP --assignment {name}` first."
        )
        return _with_work_of(newest, term.add(name))
    if name:
        return term.add(name)
    for assignment in reversed(term.started) if is_graded else ():
        if (run := term.last_run(assignment)) and run.seed == options.seed:
            return assignment
    # Without imports, the folder may now hold other work. The old deals may be public by now.
    is_new_test = options.seed or (options.baselines and not options.bots)
    if is_graded and not is_imported and is_new_test:
        listener.warning(
            f"This starts a new gradebook, on new deals. To update {newest.name}, add "
            f"--assignment {newest.name}."
        )
        return term.add(None)
    return newest


def _with_work_of(other: Assignment, new: Assignment) -> Assignment:
    new.students, new.edits = deepcopy(other.students), dict(other.edits)
    new.class_lists, new.inherited_list = list(other.class_lists), other.inherited_list
    return new


def _play(
    db: Database,
    term: Term,
    assignment: Assignment,
    conditions: Conditions,
    options: GradeOptions,
    listener: Listener,
) -> tuple[Played, Assignment]:
    """Play the assignment's games, and return the played run and the assignment.

    If only some bots play, under other settings than the class had, the run is a trial. A copy of
    the assignment is then returned, so that the stored one stays unchanged."""
    earlier, stored = term.last_run(assignment), assignment.setup
    known = {name.rpartition("@")[0] for name in stored.baselines} if stored else set()
    if options.bots and known.issuperset(options.baselines):
        options = structs.replace(options, baselines=())  # the versions that the class met
    now = settled(assignment, conditions, options)
    field = Field(conditions.bots, db)
    baselines = list(dict.fromkeys(map(field.add, now.setup.baselines)))
    pupils, chosen = _add_pupils(field, term, assignment, options.bots, baselines)
    label_of = labels([*baselines, *pupils])
    names = [*dict.fromkeys([*(label_of[b] for b in baselines), *(b.name for b in baselines)])]
    rubric = options.applied_to(now.rubric, names)
    kind = GradeKind(
        baselines=baselines, pupils=pupils, whole_class=not options.bots, assignment=assignment.id
    )
    seed = options.seed or (earlier.seed if earlier else seeds.new_seed())
    plan = planned_run(now.conditions, kind, seed, now.setup.deals, assignment.label)
    if earlier and same_test(earlier, plan):
        runs.check_same_limits(earlier, plan.limits)
    elif earlier and options.bots and _covers_class(term, earlier):
        kind.assignment, plan.label, assignment = None, None, deepcopy(assignment)
    has_new_rubric = rubric.total and rubric != assignment.rubric and kind.assignment is not None
    assignment.setup = structs.replace(now.setup, baselines=tuple(map(str, baselines)))
    assignment.rubric = rubric
    for bot in chosen if kind.assignment is not None else ():
        listener.notice(
            f"From now on, the mark of {bot.name} in {assignment.name} is based on the version "
            f"{bot}."
        )
    assignment.edits |= {bot.name: bot.version for bot in chosen}
    if options.out and kind.assignment is not None:
        key = term.path_key(options.out)
        for other in term.assignments:  # a regrade of one must not overwrite another's file
            other.out = key if other is assignment else None if other.out == key else other.out
    played = play_against_baselines(
        db, now.conditions, field, plan, listener, on_start=lambda: term.save(db)
    )
    if has_new_rubric and played.run.finished:
        opponents = [field.bundles[bot] for bot in baselines]
        mark = starters_mark(now.conditions, opponents, plan.deals, rubric, listener)
        if mark is not None:
            total = points_text(rubric.total)
            listener.notice(f"An unchanged starter earns about {mark:.0f} of {total} points.")
    return played, assignment


def _covers_class(term: Term, run: Run) -> bool:
    """Return whether the gradebook that `run` updated began with a run of all students' bots."""
    return runs_of_gradebook(term.runs, run)[0].kind_as(GradeKind).whole_class


def _add_pupils(
    field: Field,
    term: Term,
    assignment: Assignment,
    names: tuple[str, ...],
    baselines: list[Entrant],
) -> tuple[list[Entrant], list[Entrant]]:
    """Add the students' bots to `field`, the set of bots that will play in a grading run.

    These are the bots in `names`, or else all bots of the assignment. `baselines` are their
    opponents.

    Return two lists: all added bots, and the versions among them that `names` chose to be graded
    instead of a student's current version.
    """
    students, unreadable = assignment.students, term.take_edits(assignment)
    own = {*students, *assignment.edits, *unreadable}
    taught = {bot.name for bot in baselines} - students.keys()
    wanted = names or sorted(own - taught)
    if len(wanted) > MAX_BOTS:
        raise ArenaError(f"A run takes at most {MAX_BOTS:,} bots, not {len(wanted):,}.")
    in_folder = assignment.seen_in_folder if term.owns_folder(assignment) else {}
    present = (
        set(field.found) if in_folder and (field.folder.is_dir() or field.uses_samples) else set()
    )
    pupils, chosen = [], []
    for name in wanted:
        version, student = assignment.version_of(name), students.get(name)
        if name in unreadable:
            field.add_all([name])
        elif name not in own and name in term.register:
            raise ArenaError(f"{name} has no submission in {assignment.name}.")
        elif name not in own:
            pupils.append(bot := field.add(name))
            is_kept = bot.name in students or (bot.name in own and not in_folder)
            chosen += [bot] * (is_kept and bot.version != assignment.version_of(bot.name))
        elif version and name in present and in_folder.get(name) == version and field.present(name):
            pupils.append(field.add(name))
        elif version and (bundle := term.bundle(Entrant(name, version))):
            field.bundles[bundle.entrant] = bundle
            pupils.append(bundle.entrant)
        elif student and student.handed_in and student.problem:
            why = f"the submission is unusable: {student.problem}"
            field.unreadable[name] = Cause("unreadable", why)
    if not (pupils or field.unreadable):
        raise ArenaError(
            f"There is no bot to grade in {assignment.name}. Run `arena import ZIP`, or "
            "check --bots."
        )
    return sorted(set(pupils)), chosen


def _changes(before: Gradebook, after: Gradebook) -> Iterator[str]:
    now = {grade.label: _verdict(grade) for grade in after.grades}
    for old in before.grades:
        new = now.get(old.label, "no row, because it is no longer in the bots folder")
        if old.status not in ("missing", "unfinished") and new != _verdict(old):
            yield f"{old.label}: was {_verdict(old)}; now {new}."


def _verdict(grade: Grade) -> str:
    if not grade.plays:
        return grade.status
    return ", ".join(
        f"{result.score:.3f} against {name} ({'passed' if result.passed else 'not passed'})"
        for name, result in grade.results.items()
    )
