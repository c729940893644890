"""One student's feedback as text. It names no classmate, and shows only what their own seat saw."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Final

from sqlite_utils import Database

from arena.classroom.assignment import MarkingScheme, settings_of
from arena.classroom.gradebook import BaselineResult, Grade, Gradebook
from arena.classroom.points import points_of, points_text
from arena.records.causes import Cause
from arena.records.games import StoredGame
from arena.records.narration import Narrator, quoted, seat_names
from arena.results.store.deals import FaultCount
from arena.results.store.games import GameReader, load_game
from arena.text import counted, printable

_GAMES_SHOWN: Final = 2
_LOSSES_READ: Final = 5
_FAULTS_SHOWN: Final = 3
_LONGEST_GAME: Final = 80  # lines


def student_report(
    db: Database, book: Gradebook, grade: Grade, scheme: MarkingScheme | None, pseudonym: str
) -> str:
    baselines = _baseline_names(book)
    paragraphs = chain(
        _summary(book, grade, scheme, baselines),
        _failures(db, grade),
        [_wrapped(f"Where the class's results use pseudonyms, yours is {pseudonym}.")],
        _lost_games(db, grade, baselines),
    )
    return printable("\n\n".join(paragraphs), keep="\n") + "\n"


def _baseline_names(book: Gradebook) -> dict[str, str]:
    """A classmate's bot may serve as a baseline, and is then not named."""
    students = settings_of(book.run).students or {g.entry.name for g in book.grades if g.student}
    return {
        label: f"baseline {number}" if bot.name in students else label
        for number, (label, bot) in enumerate(book.baselines.items(), 1)
    }


def _summary(
    book: Gradebook, grade: Grade, scheme: MarkingScheme | None, baselines: dict[str, str]
) -> Iterator[str]:
    student = grade.student
    yield f"Page One: feedback for {student.name if student else grade.label}"
    verdict = {True: "passed", False: "not passed", None: "not decided yet"}
    lines = [f"Result: {verdict[grade.passed]}"]
    passes = sum(bool(result.passed) for result in grade.results.values())
    if grade.plays and 0 < passes < len(baselines):
        lines = [f"Result: passed against {passes} of {len(baselines)} baselines"]
    if scheme:
        points, why = points_of(grade, scheme)
        most = points_text(sum(scheme.points.values()))
        given = "not decided yet" if points is None else f"{points_text(points)} of {most}"
        lines.append(f"Points: {given}{f' ({why})' if why else ''}")
    elif grade.copy_of:
        lines.append(f"Your bot is {grade.copy_of}, unchanged.")
    for name, r in grade.results.items():
        lines.append(
            f"Against {baselines[name]}: {verdict[r.passed and grade.plays]}, with a score of "
            f"{r.score:.3f} ({r.low:.3f} to {r.high:.3f}) in {counted(r.games, 'game')}"
        )
    yield "\n".join(lines)
    if grade.results:
        yield _wrapped(
            f"A score is the share of points won, with its 95% range. {book.pass_rule} Everyone "
            f"met the same deals. The code that played is version {grade.version}."
        )
    if grade.handed_in == "no":
        yield "Nothing of yours was among the submissions."
    elif grade.handed_in == "earlier":
        now = student.problem if student and not student.missed else "none was found."
        yield _wrapped(f"This is about an earlier bot of yours. As for the new one: {now}")
    elif grade.handed_in == "edited":
        yield "Your teacher edited or added the bot before it played."
    elif student and student.note:
        yield _wrapped(f"About your files: {student.note}")


def _failures(db: Database, grade: Grade) -> Iterator[str]:
    if grade.entry.benched and grade.handed_in != "no":
        yield _explained("Your bot could not play", grade.entry.benched)
    kinds: Counter[str] = Counter()
    examples: dict[str, FaultCount] = {}
    for result in grade.results.values():
        for fault in result.own_faults:
            kinds[fault.kind] += fault.count
            examples.setdefault(fault.kind, fault)
    for kind, count in kinds.most_common(_FAULTS_SHOWN):
        game = load_game(db, examples[kind].game)
        cause = next(f.cause for f in game.faults if game.seats[f.seat] == grade.entry.entrant)
        yield _explained(f"It lost {counted(count, 'game')} by faults such as this", cause)
    if kinds or grade.entry.benched:
        yield "`arena check BOT` finds most such faults before you hand in."


def _explained(heading: str, cause: Cause) -> str:
    lines = [f"{heading}. {cause.title}:", *quoted(cause.detail, 2), _wrapped(f"Fix: {cause.fix}")]
    return "\n".join(lines)


def _lost_games(db: Database, grade: Grade, baselines: dict[str, str]) -> Iterator[str]:
    """Short ones, against the baselines that it did worst against."""
    worst = sorted(grade.results, key=lambda name: grade.results[name].score)[:_GAMES_SHOWN]
    for name in worst if grade.plays else ():
        losses = sorted(_first_losses(db, grade, grade.results[name]), key=lambda g: len(g.log))
        for game in losses[: _GAMES_SHOWN // len(worst)]:
            seat = next(s for s, bot in enumerate(game.seats) if bot == grade.entry.entrant)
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


def _first_losses(db: Database, grade: Grade, result: BaselineResult) -> list[StoredGame]:
    """The first, so that the class's reports together give away few of the deals."""
    assert grade.entry.entrant is not None
    return GameReader(db).select(
        "table_id = :table AND deal < :deals AND NOT instr(winners, instr(seating, :place) - 1) "
        "ORDER BY deal, rotation LIMIT :count",
        {
            "table": result.table.id,
            "deals": len(result.deals),
            "place": str(result.table.lineup.index(grade.entry.entrant)),
            "count": _LOSSES_READ,
        },
    )


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 90, break_long_words=False, break_on_hyphens=False)
