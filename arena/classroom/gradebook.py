"""Reads an assignment's games as one grade for each bot: for the CSV, the site and the marks."""

from collections.abc import Iterator
from typing import Any, Final, Literal

from msgspec import Struct
from sqlite_utils import Database

from arena.classroom.assignment import PassMark, runs_of_assignment, settings_of, table_for
from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.ratings import score_range
from arena.results.store import runs
from arena.results.store.deals import FaultCount, faults_of
from arena.results.store.evidence import samples_of
from arena.results.store.runs import Entry, Run
from arena.roster.register import Register, Student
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
    run: Run  # the last that graded it
    student: Student | None
    status: GradeStatus
    results: dict[str, BaselineResult] = {}  # by baseline, where any deal is played
    # `copies.flag_copies` fills in these.
    same_code: list[str] = []
    same_choices: list[str] = []
    copy_of: str | None = None

    @property
    def passed(self) -> bool | None:
        """Against every baseline."""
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
    def handed_in(self) -> HandedIn | None:
        """Whether the graded code is what the last download had."""
        student, version = self.student, self.version
        if student is None:
            return None
        if version is None:
            return "no" if student.missed or not student.source else "yes"
        # A register of release 0.2 tells of an earlier bot only by the problem.
        if version == student.earlier or (student.earlier is None and student.problem):
            return "earlier"
        usable = student.source and not (student.problem or student.missed)
        return "yes" if usable and student.version in ("", version) else "edited"

    @property
    def cause(self) -> str | None:
        causes = [gist(self.entry.benched.detail)] if self.entry.benched else []
        faults = [fault for result in self.results.values() for fault in result.own_faults]
        if commonest := max(faults, key=lambda fault: fault.count, default=None):
            causes.append(f"{commonest.kind}: {gist(commonest.detail)}")
        if self.student and self.handed_in == "earlier":
            why = f"is unusable: {self.student.problem}"
            why = "download has nothing of theirs." if self.student.missed else why
            causes.append(f"An earlier bot was graded, as the last {why}")
        if self.handed_in == "no":
            causes = ["Nothing was handed in."]
        elif self.status == "missing":
            causes = ["It was not graded: it is new since, a baseline, or not in the bots folder."]
        if self.copy_of:
            causes.append(f"It is {self.copy_of}, unchanged.")
        return " ".join(causes) or None


class Gradebook(Struct, kw_only=True):
    run: Run  # the last of `runs`
    runs: list[Run]
    baselines: dict[str, Entrant]  # by label
    pass_mark: PassMark
    grades: list[Grade]

    @property
    def pass_rule(self) -> str:
        fair = f"a fair share of {1 / self.run.players:.3f}"
        rule = {"beats": f"a 95% range above {fair}", "matches": f"a 95% range that reaches {fair}"}
        need = rule.get(str(self.pass_mark), f"a score of {self.pass_mark}")
        return f"Passing takes {need}, against every baseline."

    @property
    def columns(self) -> list[str]:
        scores = [f"{name}_{part}" for name in self.baselines for part in _FOR_EACH_BASELINE]
        return [*_FIRST_COLUMNS, *scores, *_LAST_COLUMNS]

    def doubts_about_baselines(self) -> Iterator[str]:
        """Raises `ArenaError` if one is broken. No one bot that trips it can void every grade."""
        games = sum(grade.games for grade in self.grades)
        seats = games * (self.run.players - 1) / len(self.baselines)
        for name in self.baselines:
            faults = sum(g.results[name].baseline_faults for g in self.grades if name in g.results)
            listing = f"`arena games --run {self.run.id} --faults`"
            fact = f"{counted(faults, 'fault')}. {listing} lists them."
            if faults >= max(BROKEN_SHARE * seats, FEWEST_TO_CALL_BROKEN):
                raise ArenaError(
                    f"No grades: the baseline {name} is broken. Mend it, and give --baseline "
                    f"again. It had {fact}"
                )
            if faults:
                yield f"Some grades are flattered. The baseline {name} had {fact}"

    def passed_without_work(self) -> Iterator[str]:
        for name in self.baselines:
            given = (g for g in self.grades if g.copy_of == "the starter" and name in g.results)
            if any(grade.results[name].passed for grade in given):
                yield (
                    f"The untouched starter passes against {name}. Only a better bot beats "
                    "--baseline starter."
                )

    def rows(self) -> list[dict[str, Any]]:
        """With the keys of `columns`: one for each bot, or for each member of its group."""
        blank = dict.fromkeys(self.columns)
        return [blank | row for grade in self.grades for row in _rows(grade)]


def gradebook_of(db: Database, run: Run, register: Register | None = None) -> Gradebook:
    """The assignment as of `run`. `register` serves the runs that kept no copy of it."""
    settings = settings_of(run)
    history = runs_of_assignment(runs.list_runs(db), run)
    latest: dict[str, list[tuple[Run, Entry]]] = {}
    for each in history:
        pupils = settings_of(each).pupils
        entries = [e for e in runs.entries_of(db, each) if not e.entrant or e.entrant in pupils]
        for name in {entry.name for entry in entries}:
            latest[name] = [(each, entry) for entry in entries if entry.name == name]
    graded = [pair for pairs in latest.values() for pair in pairs]
    label_of = labels([*settings.baselines, *(e.entrant for _, e in graded if e.entrant)])
    book = Gradebook(
        run=run,
        runs=history,
        baselines={label_of[bot]: bot for bot in settings.baselines},
        pass_mark=settings.mark,
        grades=[],
    )
    tables = {(t.lineup, t.stream): t for each in history for t in runs.tables_of(db, each)}
    samples = samples_of(db, history)
    students = {each.id: settings_of(each).students or register or {} for each in history}
    for each, entry in graded:
        label = label_of[entry.entrant] if entry.entrant else entry.name
        student = students[each.id].get(entry.name)
        grade = Grade(label=label, entry=entry, run=each, student=student, status="broken")
        if (bot := entry.entrant) and not entry.benched:
            for name, baseline in book.baselines.items():
                table = tables[table_for(run, bot, baseline)]
                if (tally := samples[table.id].tally).deals:
                    grade.results[name] = _result(db, book, table, tally, bot)
            grade.status = _status(grade, book)
        book.grades.append(grade)
    if settings_of(history[0]).whole_class:
        book.grades += _not_graded(book, students[run.id])
    book.grades.sort(key=lambda grade: (grade.entry.name, grade.label))
    return book


def _result(
    db: Database, book: Gradebook, table: Table, tally: Tally, bot: Entrant
) -> BaselineResult:
    deals = range(tally.deals)
    place, fair = table.lineup.index(bot), 1 / book.run.players
    score, low, high = score_range(tally, place)
    if book.pass_mark == "beats":
        passed = low > fair
    elif book.pass_mark == "matches":
        passed = high >= fair
    else:
        passed = score >= book.pass_mark
    faults = faults_of(db, table, deals) if any(tally.faults) else []
    return BaselineResult(
        score=score,
        low=low,
        high=high,
        passed=passed if len(deals) == book.run.deals else None,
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
    row |= {"late": student.late, "submission": student.source or None}
    row["group"] = student.name if student.group else None
    for person in student.people:
        yield row | {"student": person.title, "student_id": person.id or None}
