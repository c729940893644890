"""Reads an assignment's games as one grade for each bot: for the CSV, the site and the marks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final, Literal

from msgspec import Struct
from sqlite_utils import Database

from arena.classroom.assignment import Assignment
from arena.classroom.history import runs_of_gradebook, table_for
from arena.classroom.register import Register, Student
from arena.classroom.rubric import Rubric
from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.kinds import GradeKind
from arena.results.ratings import score_range
from arena.results.store import runs
from arena.results.store.deals import FaultCount, faults_of
from arena.results.store.evidence import samples_of
from arena.results.store.runs import Entry, Run
from arena.runs.conditions import BROKEN_SHARE, FEWEST_TO_CALL_BROKEN
from arena.text import counted, gist

GradeStatus = Literal["ok", "faults", "broken", "unfinished", "missing"]
HandedIn = Literal["yes", "edited", "earlier", "no"]

_FIRST_COLUMNS: Final = ("bot", "student", "student_id", "version", "status", "passed")
_FOR_EACH_BASELINE: Final = ("score", "low", "high", "passed")
_LAST_COLUMNS: Final = (
    *("games", "faults", "cause", "same_code", "same_choices"),
    *("late", "submission", "handed_in", "copy_of", "group"),
)


class BaselineResult(Struct, frozen=True, kw_only=True):
    """One bot's games against one baseline. `passed` is None until all the deals are played."""

    score: float
    low: float
    high: float
    passed: bool | None
    needed: float  # the score at which it would just pass
    table: Table
    deals: range
    tally: Tally
    own_faults: list[FaultCount]
    baseline_faults: int

    @property
    def games(self) -> int:
        return self.tally.games

    @property
    def faults(self) -> int:
        return sum(fault.count for fault in self.own_faults)


class Grade(Struct, kw_only=True):
    label: str
    entry: Entry
    run: Run  # the last run that graded it
    student: Student | None
    status: GradeStatus
    results: dict[str, BaselineResult] = {}  # by baseline, where any deal is played
    handed_in: HandedIn | None = None  # whether the graded code is the student's submission
    is_outdated: bool = False  # the student's work has changed since it was graded
    # `copies.flag_copies` fills in the rest.
    same_code: list[str] = []
    same_choices: list[str] = []
    copy_of: str | None = None
    near_copy_of: str | None = None
    is_unread: bool = False  # its code could not be read within the limits

    @property
    def passed(self) -> bool | None:
        """Whether the student's bot passed against every baseline bot, or None if undecided."""
        if self.status == "unfinished" or (self.status, self.handed_in) == ("missing", "yes"):
            return None
        return self.plays and all(result.passed for result in self.results.values())

    @property
    def plays(self) -> bool:
        return self.status in ("ok", "faults")

    @property
    def version(self) -> str | None:
        return self.entry.entrant.version if self.entry.entrant else None

    @property
    def games(self) -> int:
        return sum(result.games for result in self.results.values())

    @property
    def faults(self) -> int:
        return sum(result.faults for result in self.results.values())

    @property
    def cause(self) -> str | None:
        causes = [gist(self.entry.benched.detail)] if self.entry.benched else []
        faults = [fault for result in self.results.values() for fault in result.own_faults]
        if commonest := max(faults, key=lambda fault: fault.count, default=None):
            causes.append(f"{commonest.kind}: {gist(commonest.detail)}")
        if self.handed_in == "no":
            causes = ["Nothing was handed in."]
        elif self.is_outdated or self.status == "missing":
            causes = ["The latest work has not been graded. Run `arena grade`."]
        elif self.student and self.handed_in == "earlier":
            why = f"the submission is unusable: {self.student.problem}"
            why = why if self.student.handed_in else "nothing was handed in."
            causes.append(f"An earlier bot was graded, because {why}")
        if self.copy_of:
            causes.append(f"It is {self.copy_of}, unchanged.")
        elif self.near_copy_of:
            causes.append(f"The bot is a near copy of the sample {self.near_copy_of}.")
        elif self.is_unread:
            causes.append(
                "Reading the bot's code took too long, so it was not checked for copying."
            )
        return " ".join(causes) or None


class Gradebook(Struct, kw_only=True):
    run: Run  # the last of `runs`
    runs: list[Run]
    baselines: dict[str, Entrant]  # by label
    assignment: Assignment
    rubric: Rubric  # the assignment's, with the baselines under their labels
    grades: list[Grade]

    @property
    def rubric_lines(self) -> list[str]:
        """Sentences that tell how the assignment's marks are computed from the scores."""
        return list(self.rubric.explained({b: b for b in self.baselines}, self.run.players))

    @property
    def columns(self) -> list[str]:
        scores = [f"{name}_{part}" for name in self.baselines for part in _FOR_EACH_BASELINE]
        return [*_FIRST_COLUMNS, *scores, *_LAST_COLUMNS]

    def doubts_about_baselines(self) -> Iterator[str]:
        """Yield a warning for each baseline that had faults. Raise `ArenaError` if one is broken.

        A baseline is broken only if it had faults in a large share of all its games. So one
        student's bot that makes a baseline fail cannot cancel the grades of the class."""
        games = sum(grade.games for grade in self.grades)
        seats = games * (self.run.players - 1) / len(self.baselines)
        for name in self.baselines:
            faults = sum(g.results[name].baseline_faults for g in self.grades if name in g.results)
            listing = f"`arena games --run {self.run.id} --faults`"
            fact = f"{counted(faults, 'fault')}. {listing} lists them."
            if faults >= max(BROKEN_SHARE * seats, FEWEST_TO_CALL_BROKEN):
                raise ArenaError(
                    f"No grades: the baseline {name} is broken. Fix it, and give --baseline "
                    f"again. It had {fact}"
                )
            if faults:
                yield f"Some scores are too high. The baseline {name} had {fact}"

    def passed_without_work(self) -> Iterator[str]:
        """Yield a warning for each baseline opponent that is too easy to pass against.

        That is shown when a student handed in the starter bot unchanged, and still passed.
        """
        for name in self.baselines:
            given = (g for g in self.grades if g.copy_of == "the starter" and name in g.results)
            if any(grade.results[name].passed for grade in given):
                yield (
                    f"The unchanged starter passes against {name}, so a student can pass without "
                    "doing any work. Choose a stronger --baseline, or a higher --pass."
                )

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each bot, or for each member of its group, with `columns` as keys."""
        blank = dict.fromkeys(self.columns)
        return [blank | row for grade in self.grades for row in _rows(grade)]


def gradebook_of(db: Database, run: Run, assignment: Assignment | None = None) -> Gradebook:
    """Return the class's results as they stood after the grading run `run`.

    Without `assignment`, the gradebook has the bots' scores but no details of their authors.
    """
    kind, assignment = run.kind_as(GradeKind), assignment or Assignment(id=0, name="")
    history = runs_of_gradebook(runs.list_runs(db), run)
    latest: dict[str, list[tuple[Run, Entry]]] = {}
    for each in history:
        pupils, own = set(each.kind_as(GradeKind).pupils), defaultdict(list)
        for entry in runs.entries_of(db, each):
            if not entry.entrant or entry.entrant in pupils:
                own[entry.name].append((each, entry))
        latest |= own
    graded = [pair for pairs in latest.values() for pair in pairs]
    label_of = labels([*kind.baselines, *(e.entrant for _, e in graded if e.entrant)])
    book = Gradebook(
        run=run,
        runs=history,
        baselines={label_of[bot]: bot for bot in kind.baselines},
        assignment=assignment,
        rubric=assignment.rubric.renamed({bot.name: label_of[bot] for bot in kind.baselines}),
        grades=[],
    )
    tables = {(t.lineup, t.stream): t for each in history for t in runs.tables_of(db, each)}
    samples = samples_of(db, history)
    for each, entry in graded:
        label = label_of[entry.entrant] if entry.entrant else entry.name
        student = assignment.students.get(entry.name)
        grade = Grade(label=label, entry=entry, run=each, student=student, status="broken")
        if (bot := entry.entrant) and not entry.benched:
            for name, baseline in book.baselines.items():
                table = tables[table_for(run, bot, baseline)]
                if (tally := samples[table.id].tally).deals:
                    grade.results[name] = _result(db, book, name, table, tally, bot)
            grade.status = _status(grade, book)
        book.grades.append(grade)
    if kind.assignment is not None:
        book.grades += _not_graded(book, assignment.students)
    for grade in book.grades:
        _compare_with_submission(grade, assignment)
    book.grades.sort(key=lambda grade: (grade.entry.name, grade.label))
    return book


def _result(
    db: Database, book: Gradebook, baseline: str, table: Table, tally: Tally, bot: Entrant
) -> BaselineResult:
    deals = range(tally.deals)
    place, fair = table.lineup.index(bot), 1 / book.run.players
    score, low, high = score_range(tally, place)
    pass_mark = book.rubric.pass_mark(baseline)
    if pass_mark == "beats":
        passed, needed = low > fair, fair + score - low
    elif pass_mark == "matches":
        passed, needed = high >= fair, fair - (high - score)
    else:
        passed, needed = score >= pass_mark, pass_mark
    faults = faults_of(db, table, deals) if any(tally.faults) else []
    return BaselineResult(
        score=score,
        low=low,
        high=high,
        passed=passed if len(deals) == book.run.deals else None,
        needed=needed,
        table=table,
        deals=deals,
        tally=tally,
        own_faults=[fault for fault in faults if fault.place == place],
        baseline_faults=sum(fault.count for fault in faults if fault.place != place),
    )


def _status(grade: Grade, book: Gradebook) -> GradeStatus:
    if sum(result.passed is not None for result in grade.results.values()) < len(book.baselines):
        return "unfinished"
    if grade.faults >= BROKEN_SHARE * grade.games:
        return "broken"
    return "faults" if grade.faults else "ok"


def _compare_with_submission(grade: Grade, assignment: Assignment) -> None:
    """Record in `grade` whether the graded code is what the student handed in for `assignment`."""
    student, version = grade.student, grade.version
    if student is None:
        return
    wanted = assignment.version_of(grade.entry.name)
    if version is None:
        grade.handed_in = (
            "yes"
            if student.handed_in
            else "edited"
            if grade.entry.name in assignment.edits
            else "no"
        )
    elif version == assignment.edits.get(grade.entry.name):
        grade.handed_in = "edited"
    elif student.handed_in and not student.problem and version == student.version:
        grade.handed_in = "yes"
    else:
        grade.handed_in = "earlier"
    grade.is_outdated = wanted is not None and wanted != version


def _not_graded(book: Gradebook, students: Register) -> list[Grade]:
    graded = {grade.entry.name for grade in book.grades}
    return [
        Grade(label=name, entry=Entry(name, None), run=book.run, student=student, status="missing")
        for name, student in students.items()
        if name not in graded
    ]


def _rows(grade: Grade) -> Iterator[dict[str, Any]]:
    own = ("version", "status", "passed", "games", "faults", "cause", "handed_in")
    row = {key: getattr(grade, key) for key in (*own, "same_code", "same_choices", "copy_of")}
    row["bot"] = grade.entry.name
    for name, result in grade.results.items():
        row |= {f"{name}_{key}": round(getattr(result, key), 4) for key in _FOR_EACH_BASELINE[:3]}
        row[f"{name}_passed"] = result.passed
    student = grade.student
    if student is None:
        yield row
        return
    row |= {"late": student.is_late, "submission": student.source if student.handed_in else None}
    row["group"] = student.name if student.group else None
    for person in student.people:
        yield row | {"student": person.title, "student_id": person.id or None}
