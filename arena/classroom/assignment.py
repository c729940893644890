"""An assignment is the grade runs that set the same test: a first run, and its regrades."""

from collections.abc import Sequence
from typing import Final, Literal

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup
from arena.results.kinds import GradeKind
from arena.results.store import runs
from arena.results.store.database import NoResults
from arena.results.store.runs import Run
from arena.roster.register import Person, Register

PassMark = Literal["beats", "matches"] | float
"""What passes: a range above a fair share, a range that reaches it, or at least this score."""

DEFAULT_PASS_MARK: Final = "beats"


class MarkingScheme(Struct, frozen=True):
    points: dict[str, float]  # for passing against each baseline
    late_penalty: float = 0  # percent
    missing: float | None = None  # for handing nothing in; None leaves that to the teacher
    count_earlier: bool = False  # whether a bot from an earlier download earns points


class GradeSettings(Struct, frozen=True):
    """What a grade run keeps in its options. Those of release 0.2 have only the first three."""

    baselines: list[Entrant]
    pupils: list[Entrant]
    mark: PassMark
    whole_class: bool = False
    students: Register | None = None  # as they were then: a later import changes no old gradebook
    out: str | None = None  # from the database's folder, so that the two can move together
    scheme: MarkingScheme | None = None
    participants: dict[str, list[Person]] | None = None  # by bot, from Moodle's worksheet


def check_pass_mark(mark: PassMark) -> None:
    if mark not in ("beats", "matches") and (isinstance(mark, str) or not 0 <= mark <= 1):
        raise ArenaError(f"--pass must be beats, matches or a score from 0 to 1, not {mark}.")


def settings_of(run: Run) -> GradeSettings:
    return msgspec.convert(msgspec.to_builtins(run.kind), GradeSettings)


def table_for(run: Run, bot: Entrant, baseline: Entrant) -> tuple[Lineup, bytes]:
    """The bot among copies of the baseline, whose name alone decides the deals."""
    lineup = tuple(sorted([bot, *[baseline] * (run.players - 1)]))
    return lineup, seeds.stream(run.seed, "grade", [baseline.name])


def runs_of_assignment(stored: Sequence[Run], run: Run) -> list[Run]:
    """Oldest first: those whose rows stand in the gradebook as of `run`."""
    found = []
    for other in reversed(stored):
        if other.id <= run.id and same_test(other, run):
            found.append(other)
            if other.kind_as(GradeKind).whole_class:
                break
    return found[::-1]


def same_test(one: Run, other: Run) -> bool:
    """Whether the grades of two runs can stand in one gradebook."""
    return one.kind.family == other.kind.family == "grade" and _test(one) == _test(other)


def latest_assignment(stored: Sequence[Run]) -> Run | None:
    """Its last run. A trial of a few bots on other terms does not displace the class's."""
    graded = [run for run in reversed(stored) if run.kind.family == "grade"]
    first = next((run for run in graded if run.kind_as(GradeKind).whole_class), None)
    return next((run for run in graded if first is None or same_test(run, first)), None)


def find_assignment(db: Database, id_or_label: str | None) -> Run:
    """The last run of the assignment that this run belongs to, or of the latest."""
    stored = runs.list_runs(db)
    if id_or_label is not None:
        named = runs.find_run(db, id_or_label)
        if named.kind.family != "grade":
            raise ArenaError(f"Run {named.id} is no grade run. `arena runs` lists them.")
        stored = [run for run in stored if same_test(run, named)]
    if run := latest_assignment(stored):
        return run
    raise NoResults("No grades are stored. Run `arena grade --baseline BOT`, or check --db.")


def remember(db: Database, run: Run, **settings: object) -> None:
    """Each keyword is a field of `GradeSettings`."""
    run.kind = msgspec.structs.replace(run.kind, **settings)
    runs.update_run(db, run)


def _test(run: Run) -> object:
    baselines = sorted(run.kind_as(GradeKind).baselines)
    return run.seed, run.rules, run.players, run.deals, baselines
