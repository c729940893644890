"""Writes one student's feedback. It names no classmate, and shows only what their own seat saw."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Final

from sqlite_utils import Database

from arena.classroom import store
from arena.classroom.gradebook import Grade, Gradebook
from arena.classroom.points import Mark, fault_free_points, mark_of, points_against
from arena.classroom.rubric import percent, points_text
from arena.records.causes import Cause
from arena.records.narration import Narrator, quoted, seat_names
from arena.results.store.deals import FaultCount
from arena.results.store.games import load_game
from arena.roster.bundle import MAIN_FILE
from arena.text import counted, printable

_GAMES_SHOWN: Final = 2
_LOSSES_READ: Final = 5  # only the first, so that the class's reports give away few of the deals
_FAULTS_SHOWN: Final = 3
_LONGEST_GAME: Final = 80  # lines

_WHY_NO_MARK: Final = {
    "excused": "You are excused from this assignment, so it has no mark.",
    "held": "Your mark is not decided yet. Your teacher will look at your work first.",
    "not_graded": "Your mark is not decided yet, because your bot has not played all its games.",
    "missing": "No mark has been given.",
}


def student_report(db: Database, book: Gradebook, grade: Grade, pseudonym: str) -> str:
    """Return the feedback text for the student or group whose bot has the result `grade`.

    `pseudonym` is the bot's name on the results web site, if that site hides real names.
    """
    student, baselines = grade.student, _baseline_names(book)
    heading = [
        f"Page One: feedback for {student.title if student else grade.label}",
        f"Assignment: {book.assignment.name}",
    ]
    if student and student.handed_in and student.files:
        heading.append(f"You handed in: {', '.join(student.files)}")
    mark, about_mark = _shared_mark(book, grade)
    has_games = mark.basis not in ("missing", "unusable") and not grade.is_outdated
    has_games &= grade.handed_in != "earlier" or book.rubric.count_earlier
    paragraphs = chain(
        ["\n".join(heading)],
        map(_wrapped, about_mark),
        map(_wrapped, _about_files(book, grade)),
        score_lines(book, grade, mark, baselines) if has_games else (),
        _failures(db, grade) if has_games else (),
        [_wrapped(f"If your teacher publishes results with pseudonyms, yours is {pseudonym}.")],
        _lost_games(db, grade, baselines) if has_games else (),
    )
    return printable("\n\n".join(paragraphs), keep="\n") + "\n"


def score_lines(
    book: Gradebook, grade: Grade, mark: Mark, baselines: dict[str, str]
) -> Iterator[str]:
    """Yield paragraphs that give the score against each baseline, and the points that it earns."""
    rubric, players = book.rubric, book.run.players
    shows_points = mark.basis == "rubric" and bool(rubric.total)
    if grade.results:
        yield _wrapped(
            "Your bot played against test opponents. Its score is the share of the games that it "
            "won; a tie counts as part of a win. Bots of equal strength score "
            f"{percent(1 / players)}."
        )
    counts = grade.plays or grade.status == "unfinished"  # a broken bot passes nothing
    for name, result in grade.results.items():
        verdict = {True: "passed", False: "not passed", None: "not decided yet"}
        line = (
            f"Against {baselines[name]}: {verdict[result.passed and counts]}. Your bot scored "
            f"{percent(result.score)} in {counted(result.games, 'game')} (allowing for luck, "
            f"{percent(result.low)} to {percent(result.high)}). To pass, it needs "
            f"{rubric.requirement(name, players)}."
        )
        if shows_points and (worth := rubric.points.get(name)):
            if not result.passed and (start := rubric.partial_start(name)) is not None:
                line += f" A score above {percent(start)} earns part of the points."
            earned = points_against(book, name, result)
            line += f" You get {points_text(earned)} of {points_text(worth)} points for this."
        yield _wrapped(line)
    if shows_points and rubric.fault_free:
        had = f"had {counted(grade.faults, 'fault')}" if grade.faults else "had no faults"
        yield _wrapped(
            f"Your bot {had}. A fault is a crash, an illegal move or taking too long. You get "
            f"{points_text(fault_free_points(book, grade))} of {points_text(rubric.fault_free)} "
            "points for running without faults."
        )
    if mark.late_penalty:
        yield _wrapped(
            f"Your work was late, so {rubric.late_penalty:g}% was taken off: "
            f"{points_text(mark.late_penalty)} points."
        )


def _shared_mark(book: Gradebook, grade: Grade) -> tuple[Mark, list[str]]:
    """Return the mark for a bot's report, and sentences that explain it.

    A group's report never shows a mark that was set for only one of its members."""
    student, assignment = grade.student, book.assignment
    people = (student.people if student else None) or [None]
    marks = {mark_of(book, grade, person) for person in people}
    reasons = {assignment.adjustment_for(grade.entry.name, person).reason for person in people}
    is_shared = len(marks) == 1 and (
        not (student and student.group) or bool(student and student.members)
    )
    mark = next(iter(marks)) if is_shared else mark_of(book, grade)
    if mark.points is None:
        lines = [_WHY_NO_MARK[mark.basis]] * bool(book.rubric.total or mark.basis == "excused")
    else:
        total = f" of {points_text(book.rubric.total)}" * bool(book.rubric.total)
        lines = [f"Your mark: {points_text(mark.points)}{total}"] * bool(
            total or mark.basis == "by_hand"
        )
    if mark.basis == "by_hand":
        lines.append("Your teacher set this mark by hand. It does not come from the scores.")
    if mark.basis == "broken" and book.rubric.total:
        lines.append("Your bot earns no points, because it could not play its games. See below.")
    if marks != {mark}:
        lines.append(
            "This is the mark for the group's work. Your teacher has changed it for some members, "
            "so check your own mark on the course site."
        )
    if is_shared and len(reasons) == 1 and (reason := reasons.pop()):
        lines.append(f"Your teacher writes: {reason}")
    return mark, lines


def _about_files(book: Gradebook, grade: Grade) -> Iterator[str]:
    student = grade.student
    if grade.handed_in == "edited":
        yield "Your teacher edited or added your bot before it played."
    elif student and not student.handed_in:
        yield "We found no submission from you for this assignment."
    elif student and student.problem:
        yield f"We could not make a bot from your submission, because {student.problem}"
    elif student and student.note:
        yield f"About your files: {student.note}"
    if grade.handed_in == "earlier" and book.rubric.count_earlier and not grade.is_outdated:
        yield "Your teacher chose to grade an earlier bot of yours instead."
    if grade.copy_of:
        yield f"Your bot is {grade.copy_of}, unchanged."


def _baseline_names(book: Gradebook) -> dict[str, str]:
    """Return the name that feedback shows for each baseline opponent in `book`.

    If a classmate's bot is a baseline, its real name is hidden.
    """
    return {
        label: f"baseline {number}" if bot.name in book.assignment.students else label
        for number, (label, bot) in enumerate(book.baselines.items(), 1)
    }


def _failures(db: Database, grade: Grade) -> Iterator[str]:
    if grade.entry.benched and (grade.entry.entrant or not grade.student):
        yield _explained("Your bot could not play", grade.entry.benched, grade)
    kinds: Counter[str] = Counter()
    examples: dict[str, FaultCount] = {}
    for result in grade.results.values():
        for fault in result.own_faults:
            kinds[fault.kind] += fault.count
            examples.setdefault(fault.kind, fault)
    for kind, count in kinds.most_common(_FAULTS_SHOWN):
        game = load_game(db, examples[kind].game)
        cause = next(f.cause for f in game.faults if game.seats[f.seat] == grade.entry.entrant)
        yield _explained(
            f"Your bot lost {counted(count, 'game')} by a fault like this", cause, grade
        )
    if kinds or grade.entry.benched:
        yield "Next time, run `arena check` on your bot before you hand it in."


def _explained(heading: str, cause: Cause, grade: Grade) -> str:
    detail = cause.detail
    own = grade.student.main_file if grade.student else ""
    if own.endswith(".py"):  # the import gave the file another name
        for given in (f"{grade.entry.name}.py", MAIN_FILE):
            detail = re.sub(rf"(?<![\w./-]){re.escape(given)}\b", lambda _: own, detail)
    lines = [f"{heading}. {cause.title}:", *quoted(detail, 2), _wrapped(f"Fix: {cause.fix}")]
    return "\n".join(lines)


def _lost_games(db: Database, grade: Grade, baselines: dict[str, str]) -> Iterator[str]:
    """Yield accounts of a few short games that a student's bot lost, for the feedback report.

    The games are against the opponents that the bot scored worst against. `baselines` gives the
    name to show for each opponent.
    """
    worst = sorted(grade.results, key=lambda name: grade.results[name].score)[:_GAMES_SHOWN]
    for name in worst if grade.plays else ():
        bot, result = grade.entry.entrant, grade.results[name]
        assert bot is not None
        losses = store.first_losses(db, result.table, result.deals, bot, _LOSSES_READ)
        for game in sorted(losses, key=lambda game: len(game.log))[: _GAMES_SHOWN // len(worst)]:
            seat = game.seats.index(bot)
            names = ["You" if s == seat else baselines[name] for s in range(len(game.seats))]
            narrator = Narrator(seat_names(names), {seat: game.hands[seat]}, game.rules, seat)
            lines = [
                *narrator.deal(game.upcard),
                *narrator.tell(game.events(seat)),
                *narrator.ending(game.end, game.winners),
            ]
            if len(lines) > _LONGEST_GAME:
                lines[_LONGEST_GAME // 2 : -_LONGEST_GAME // 2] = ["  ..."]
            yield "\n".join(
                [f"A game that you lost to {baselines[name]} (game {game.id}):", *lines]
            )


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 90, break_long_words=False, break_on_hyphens=False)
