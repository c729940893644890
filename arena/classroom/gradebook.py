"""Reads a grade run's games as one line for each bot."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from hashlib import sha256
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup, labels
from arena.records.matches import Table
from arena.results.ratings import score_range
from arena.results.store import runs
from arena.results.store.deals import FaultCount, deals_in_a_row, faults_of, logs_of, tally_of
from arena.results.store.runs import Entry, Run
from arena.results.store.versions import load_bundle
from arena.roster.likeness import fingerprint
from arena.roster.register import Register, Student
from arena.runs.conditions import BROKEN_SHARE
from arena.text import gist

Mark = Literal["beats", "matches"] | float
"""What passes: a range above a fair share, a range that reaches it, or at least this score."""
Status = Literal["ok", "faults", "broken", "unfinished"]

_FIRST_COLUMNS: Final = ("bot", "student", "student_id", "version", "status", "passed")
_FOR_EACH_BASELINE: Final = ("score", "low", "high", "passed")
_LAST_COLUMNS: Final = (
    *("games", "faults", "cause", "same_code", "same_choices"),
    *("late", "submission"),
)


class Score(Struct, frozen=True):
    """Against one baseline. `passed` is None until all the deals are played."""

    score: float
    low: float
    high: float
    passed: bool | None


class Grade(Struct, kw_only=True):
    bot: str
    student: str | None = None
    student_id: str | None = None
    version: str | None = None
    status: Status = "broken"
    passed: bool | None = False  # against every baseline
    scores: dict[str, Score] = {}  # by baseline
    games: int = 0
    faults: int = 0
    cause: str | None = None
    same_code: list[str] = []
    same_choices: list[str] = []
    late: bool | None = None
    submission: str | None = None  # the download that last had anything of this student's


class Gradebook(Struct, frozen=True):
    run: Run
    baselines: dict[str, int]  # with the faults of each
    mark: Mark
    grades: list[Grade]
    same_code: list[list[str]]  # groups, which may hold baselines
    same_choices: list[list[str]]

    @property
    def columns(self) -> list[str]:
        scores = [f"{name}_{part}" for name in self.baselines for part in _FOR_EACH_BASELINE]
        return [*_FIRST_COLUMNS, *scores, *_LAST_COLUMNS]

    def rows(self) -> list[dict[str, Any]]:
        """One for each bot, with the keys of `columns`."""
        rows = []
        for grade in self.grades:
            row = dict.fromkeys(self.columns)
            row |= {key: getattr(grade, key) for key in (*_FIRST_COLUMNS, *_LAST_COLUMNS)}
            for name, score in grade.scores.items():
                row |= {
                    f"{name}_{key}": round(getattr(score, key), 4) for key in _FOR_EACH_BASELINE[:3]
                }
                row[f"{name}_passed"] = score.passed
            rows.append(row)
        return rows


class Setting(Struct, frozen=True):
    """What a grade run keeps in its options."""

    baselines: list[Entrant]
    pupils: list[Entrant]
    mark: Mark


class _Sitting(Struct, frozen=True):
    """One bot's games against one baseline."""

    score: Score | None
    games: int
    faults: list[FaultCount]
    baseline_faults: int
    choices: bytes  # a hash of all that happened
    mirrors_baseline: bool


def check_mark(mark: Mark) -> None:
    if mark not in ("beats", "matches") and (isinstance(mark, str) or not 0 <= mark <= 1):
        raise ArenaError(f"--pass must be beats, matches or a score from 0 to 1, not {mark}.")


def setting_of(run: Run) -> Setting:
    return msgspec.convert(run.options, Setting)


def table_for(run: Run, bot: Entrant, baseline: Entrant) -> tuple[Lineup, bytes]:
    """The bot among copies of the baseline, whose name alone decides the deals."""
    lineup = tuple(sorted([bot, *[baseline] * (run.players - 1)]))
    return lineup, seeds.stream(run.seed, "grade", [baseline.name])


def gradebook_of(db: Database, run: Run, register: Register) -> Gradebook:
    setting = setting_of(run)
    label_of = labels({*setting.pupils, *setting.baselines})
    tables = {(table.lineup, table.stream): table for table in runs.tables_of(db, run)}
    grades: dict[str, Grade] = {}
    baseline_faults = {label_of[bot]: 0 for bot in setting.baselines}
    choices: dict[str, Hashable] = {}
    mirrors: defaultdict[str, list[str]] = defaultdict(list)
    for entry in runs.entries_of(db, run):
        bot = entry.entrant
        if bot and bot not in setting.pupils:
            continue
        label = label_of[bot] if bot else entry.name
        sittings = {
            label_of[base]: _sitting(db, run, tables[table_for(run, bot, base)], bot, setting.mark)
            for base in setting.baselines
            if bot and entry.benched is None
        }
        for name, sitting in sittings.items():
            baseline_faults[name] += sitting.baseline_faults
        grades[label] = grade = _grade(entry, sittings, register.get(entry.name))
        if grade.status in ("ok", "faults"):  # bots that crash at once all play alike
            choices[label] = tuple(sitting.choices for sitting in sittings.values())
            for name, sitting in sittings.items():
                if sitting.mirrors_baseline and name != label:
                    mirrors[name].append(label)
    same_code = _groups({label_of[bot]: fingerprint(load_bundle(db, bot)) for bot in label_of})
    same_choices = _joined(_groups(choices), mirrors)
    for label, grade in grades.items():
        grade.same_code = _company(label, same_code)
        grade.same_choices = _company(label, same_choices)
    return Gradebook(
        run, baseline_faults, setting.mark, list(grades.values()), same_code, same_choices
    )


def _sitting(db: Database, run: Run, table: Table, bot: Entrant, mark: Mark) -> _Sitting:
    place = table.lineup.index(bot)
    deals = range(min(deals_in_a_row(db, table), run.deals))
    tally = tally_of(db, table, deals)
    score, low, high = score_range(tally, place)
    if mark == "beats":
        passed = low > 1 / run.players
    elif mark == "matches":
        passed = high >= 1 / run.players
    else:
        passed = score >= mark
    faults = faults_of(db, table, deals)
    digest, mirrors = sha256(), True
    # If it plays as the baseline does, where it sits makes no difference to a deal.
    for rotations in zip(*[logs_of(db, table, deals, place)] * run.players, strict=True):
        digest.update(msgspec.msgpack.encode(rotations))
        mirrors = mirrors and len(set(rotations)) == 1
    return _Sitting(
        Score(score, low, high, passed if len(deals) == run.deals else None) if deals else None,
        tally.games,
        [fault for fault in faults if fault.place == place],
        sum(fault.count for fault in faults if fault.place != place),
        digest.digest(),
        mirrors,
    )


def _grade(entry: Entry, sittings: Mapping[str, _Sitting], student: Student | None) -> Grade:
    grade = Grade(bot=entry.name, version=entry.entrant.version if entry.entrant else None)
    causes = [gist(entry.benched.detail)] if entry.benched else []
    if student:
        grade.student, grade.student_id = student.name, student.id or None
        grade.late, grade.submission = student.late, student.source
        if student.problem and entry.entrant:
            causes.append(f"An earlier bot was graded, as the last is unusable: {student.problem}")
    if sittings:
        faults = [fault for sitting in sittings.values() for fault in sitting.faults]
        grade.scores = {name: s.score for name, s in sittings.items() if s.score}
        grade.games = sum(sitting.games for sitting in sittings.values())
        grade.faults = sum(fault.count for fault in faults)
        passes = [sitting.score.passed if sitting.score else None for sitting in sittings.values()]
        if None in passes:
            grade.status, grade.passed = "unfinished", None
        elif grade.faults < BROKEN_SHARE * grade.games:
            grade.status, grade.passed = "faults" if faults else "ok", all(passes)
        if faults:
            commonest = max(faults, key=lambda fault: fault.count)
            causes.insert(0, f"{commonest.kind}: {gist(commonest.detail)}")
    grade.cause = " ".join(causes) or None
    return grade


def _groups(keys: Mapping[str, Hashable]) -> list[list[str]]:
    """The bots that share a key with another."""
    alike = defaultdict(list)
    for label, key in sorted(keys.items()):
        alike[key].append(label)
    return [group for group in alike.values() if len(group) > 1]


def _joined(groups: list[list[str]], mirrors: Mapping[str, list[str]]) -> list[list[str]]:
    """The groups, with each baseline among the bots that play as it does."""
    with_baselines = [{name, *bots} for name, bots in mirrors.items()]
    others = [group for group in groups if not any(j.issuperset(group) for j in with_baselines)]
    return sorted([*others, *map(sorted, with_baselines)])


def _company(label: str, groups: list[list[str]]) -> list[str]:
    return sorted({other for group in groups if label in group for other in group} - {label})
