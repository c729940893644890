"""The options that `arena grade` and `arena handout` share, and how they change an assignment."""

from pathlib import Path
from typing import Annotated, Final

from msgspec import Struct

from arena.classroom.assignment import ASSIGNMENT, DEFAULT_DEALS, Assignment, Setup
from arena.classroom.games import try_on_other_deals
from arena.classroom.points import earned_mark
from arena.classroom.rubric import DEFAULT_BASELINES, Rubric, RubricOptions, default_rubric
from arena.errors import ArenaError
from arena.records.options import Option, check_range
from arena.roster.bundle import Bundle
from arena.roster.handouts import samples
from arena.runs.conditions import MAX_DEALS, Conditions
from arena.runs.listener import Listener

MAX_BASELINES: Final = 20


class AssignmentSettings(RubricOptions, frozen=True, kw_only=True):
    """The command-line options that set how an assignment is played and marked.

    An option that is left out keeps the assignment's stored value, or else has its default.
    """

    assignment: Annotated[str | None, ASSIGNMENT] = None
    baselines: Annotated[
        tuple[str, ...],
        Option(
            "The opponents that every bot plays. Without this option, a new assignment gets "
            f"{', '.join(DEFAULT_BASELINES)} and the default rubric.",
            "BOT...",
            flag="--baseline",
            check=lambda _, names: check_range(
                "The number of baselines", len(names), 0, MAX_BASELINES
            ),
        ),
    ] = ()
    deals: Annotated[
        int | None,
        Option(
            "Deals against each baseline. Every deal is played once for each seat.",
            "N",
            (1, MAX_DEALS),
            default_text=str(DEFAULT_DEALS),
        ),
    ] = None


class Settled(Struct, frozen=True):
    """An assignment's stored settings, with the command-line options applied on top."""

    conditions: Conditions
    setup: Setup
    rubric: Rubric  # before the rubric's own options, which need the baselines' labels


def settled(assignment: Assignment, conditions: Conditions, given: AssignmentSettings) -> Settled:
    """Return the stored settings of `assignment`, overridden by the command-line options.

    `conditions` holds the options for playing games, and `given` holds those for grading.
    """
    stored, rubric = assignment.setup, assignment.rubric
    if stored:
        conditions = conditions.continuing(stored)
    conditions.check()
    baselines = given.baselines or (stored.baselines if stored else DEFAULT_BASELINES)
    if not (given.baselines or stored):
        rubric = default_rubric(conditions.players)
    deals = given.deals or (stored.deals if stored else DEFAULT_DEALS)
    return Settled(conditions, Setup.of(baselines, deals, conditions), rubric)


def starters_mark(
    conditions: Conditions, baselines: list[Bundle], deals: int, rubric: Rubric, listener: Listener
) -> float | None:
    """Return the mark that the unchanged starter bot earns under `rubric`, or None if time ran out.

    The starter plays `deals` deals against each opponent in `baselines`.
    """
    starter = next(sample for sample in samples() if sample.name == "starter")
    book = try_on_other_deals(conditions, starter, baselines, deals, rubric, listener, "starter")
    book.assignment.accepted.add(str(starter.entrant))
    return earned_mark(book, book.grades[0]).points


def check_out(out: Path, db: Path, example: str) -> None:
    """Raise `ArenaError` if `out` cannot be written, is the database `db`, or may be a bot.

    `example` is a file name to suggest in the error message. A .py or .zip file counts as a
    possible bot, unless `example` has the same suffix."""
    if out.is_dir() or not out.parent.is_dir():
        raise ArenaError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    if out.suffix in {".py", ".zip"} - {Path(example).suffix} or out.resolve() == db.resolve():
        raise ArenaError(f"--out would overwrite {out}. Give a name such as {example}.")
