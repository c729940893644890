"""An assignment's rubric: what counts as passing against each baseline, and what it is worth."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Final, Literal

from msgspec import Struct, structs

from arena.errors import ArenaError, OptionError
from arena.records.options import Option, check_range
from arena.text import clipped, suggestion

PassMark = Literal["beats", "matches"] | float
"""To pass, a bot must be clearly better, be not clearly worse, or score at least this much."""

MAX_POINTS: Final = 1_000_000
EVERY_BASELINE: Final = ""
"""Stands for a baseline's name where one value is given for all of them."""

DEFAULT_BASELINES: Final = ("starter", "counter", "learned")
_BY_BASELINE: Final = ("pass_marks", "points", "partial_from")


class Rubric(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass_marks: dict[str, PassMark] = {}  # by baseline
    points: dict[str, float] = {}  # for passing against each baseline
    partial_from: dict[str, float] = {}  # by baseline, the score from which partial credit starts
    fault_free: float = 0  # points for running without faults
    late_penalty: float = 0  # percent
    missing: float | None = None  # the mark for handing nothing in; None leaves the cell as it is
    count_earlier: bool = False  # whether an older bot stands in for missing or unusable work

    @property
    def total(self) -> float:
        """The highest possible mark. It is 0 until the teacher has assigned any points."""
        return sum(self.points.values()) + self.fault_free

    def pass_mark(self, baseline: str) -> PassMark:
        return self.pass_marks.get(baseline, self.pass_marks.get(EVERY_BASELINE, "beats"))

    def partial_start(self, baseline: str) -> float | None:
        """Return the score against the bot `baseline` at which partial credit starts, or None."""
        return self.partial_from.get(baseline, self.partial_from.get(EVERY_BASELINE))

    def for_baselines(self, baselines: Collection[str]) -> "Rubric":
        """Return a copy of this rubric with only the settings for the opponents in `baselines`."""
        known = {*baselines, EVERY_BASELINE}
        kept = {
            field: {name: value for name, value in getattr(self, field).items() if name in known}
            for field in _BY_BASELINE
        }
        return structs.replace(self, **kept)

    def renamed(self, names: Mapping[str, str]) -> "Rubric":
        """Return a copy with its baseline opponents renamed. `names` maps old names to new."""
        changed = {
            field: {names.get(name, name): value for name, value in getattr(self, field).items()}
            for field in _BY_BASELINE
        }
        return structs.replace(self, **changed)

    def requirement(self, baseline: str, players: int) -> str:
        """Return the score that passes against the bot `baseline`, at a table of `players` seats.

        The result is a phrase that can follow the words "your bot needs".
        """
        mark, fair = self.pass_mark(baseline), percent(1 / players)
        if mark == "beats":
            return f"a score above {fair} by more than luck can explain"
        if mark == "matches":
            return f"a score that is not below {fair} by more than luck can explain"
        return f"a score of at least {percent(float(mark))}"

    def explained(self, baselines: Mapping[str, str], players: int) -> Iterator[str]:
        """Yield the rubric as sentences. `baselines` gives the name to show for each baseline."""
        for name, shown in baselines.items():
            needs = self.requirement(name, players)
            if not (points := self.points.get(name)):
                yield f"To pass against {shown}, a bot needs {needs}."
                continue
            start = self.partial_start(name)
            partial = f" A score above {percent(start or 0)} earns part of these points."
            yield (
                f"{points_text(points)} points against {shown}, for {needs}."
                + partial * (start is not None)
            )
        if self.fault_free:
            yield (
                f"{points_text(self.fault_free)} points for playing every game without a fault "
                "(a crash, an illegal move or too much time)."
            )
        if self.total and self.late_penalty:
            yield f"Late work loses {self.late_penalty:g}% of its mark."


def default_rubric(players: int) -> Rubric:
    """Return a marking scheme of 100 points, for games of `players` seats.

    Stronger sample bots earn higher marks under it. At two seats, the sample `starter` earns 20,
    `apprentice` about 53 and `counter` about 88.
    """
    fair = 1 / players
    return Rubric(
        pass_marks={"starter": round(1.16 * fair, 2), EVERY_BASELINE: round(fair, 3)},
        points={"starter": 30, "counter": 30, "learned": 20},
        partial_from={"starter": round(fair, 3), EVERY_BASELINE: round(0.7 * fair, 2)},
        fault_free=20,
    )


def percent(score: float) -> str:
    return f"{100 * score:.1f}".removesuffix(".0") + "%"


def points_text(points: float) -> str:
    return f"{points:.2f}".rstrip("0").rstrip(".")


def _parse_number(text: str) -> tuple[str, float]:
    baseline, _, number = text.rpartition("=")
    try:
        return baseline, float(number)
    except ValueError:
        raise ArenaError(f"{clipped(number, 60)!r} is not a number.") from None


def _parse_pass_mark(text: str) -> tuple[str, PassMark]:
    baseline, _, mark = text.rpartition("=")
    try:
        value: Any = mark.lower() if mark.lower() in ("beats", "matches") else float(mark)
    except ValueError:
        value = -1
    if not (isinstance(value, str) or 0 <= value <= 1):
        raise ArenaError(f"{clipped(mark, 60)!r} is not beats, matches or a score from 0 to 1.")
    return baseline, value


def _check_scores(flag: str, values: tuple[tuple[str, PassMark], ...]) -> None:
    for _, score in values:
        if not isinstance(score, str):
            check_range(flag, score, 0, 1)


def _check_points(flag: str, values: tuple[tuple[str, float], ...]) -> None:
    names = [name for name, _ in values]
    if EVERY_BASELINE in names or len(set(names)) < len(names):
        raise OptionError(f"{flag} must name each baseline once, as in counter=40.")
    for _, points in values:
        check_range(flag, points, 0, MAX_POINTS)


class RubricOptions(Struct, frozen=True, kw_only=True):
    """The command-line options that change a rubric, which turns bots' scores into marks.

    An option that is left out keeps its stored value.
    """

    pass_mark: Annotated[
        tuple[tuple[str, PassMark], ...],
        Option(
            "What passes, against every baseline or against one: beats (clearly better, the "
            "default), matches (not clearly worse) or a score such as 0.6. Repeatable.",
            "[BASELINE=]MARK",
            flag="--pass",
            parse=_parse_pass_mark,
            check=_check_scores,
        ),
    ] = ()
    points: Annotated[
        tuple[tuple[str, float], ...],
        Option(
            "The points for passing against each baseline.",
            "BASELINE=N...",
            parse=_parse_number,
            check=_check_points,
        ),
    ] = ()
    partial_from: Annotated[
        tuple[tuple[str, float], ...],
        Option(
            "Give partial credit. The points rise evenly from none at this score to all at the "
            "pass mark. Repeatable.",
            "[BASELINE=]SCORE",
            parse=_parse_number,
            check=_check_scores,
        ),
    ] = ()
    fault_free: Annotated[
        float | None,
        Option("The points for playing every game without a fault.", "N", (0, MAX_POINTS)),
    ] = None
    late_penalty: Annotated[
        float | None, Option("Take this much off the mark for late work.", "PERCENT", (0, 100))
    ] = None

    def applied_to(self, rubric: Rubric, baselines: Collection[str]) -> Rubric:
        """Return `rubric` with these options applied.

        Raise `ArenaError` if an option names a baseline that is not in `baselines`."""
        for name, _ in (*self.pass_mark, *self.points, *self.partial_from):
            if name and name not in baselines:
                raise ArenaError(
                    f"{name} is not a baseline of this assignment.{suggestion(name, baselines)} "
                    f"The baselines are {', '.join(baselines)}."
                )
        rubric = rubric.for_baselines(baselines)
        return structs.replace(
            rubric,
            pass_marks=_updated(rubric.pass_marks, dict(self.pass_mark)),
            points=dict(self.points) or rubric.points,
            partial_from=_updated(rubric.partial_from, dict(self.partial_from)),
            fault_free=rubric.fault_free if self.fault_free is None else self.fault_free,
            late_penalty=rubric.late_penalty if self.late_penalty is None else self.late_penalty,
        )


def _updated(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Return a rubric setting's `stored` values, updated with the `given` ones.

    Both are keyed by the name of a baseline opponent. If `given` has a value that applies to every
    baseline, all stored values are dropped.
    """
    return given if EVERY_BASELINE in given else stored | given
