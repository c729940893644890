"""Packs each student's report so that the course site hands it to them, and to nobody else."""

import io
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final, assert_never
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Struct

from arena.classroom.assignment import settings_of
from arena.classroom.grade import check_out
from arena.classroom.gradebook import Grade
from arena.classroom.names import bot_name
from arena.classroom.points import book_to_hand_back, scheme_for
from arena.classroom.pseudonyms import pseudonyms
from arena.classroom.student_report import student_report
from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.results.store.database import open_database
from arena.roster.register import Person, Student

BY_HAND: Final = "by-hand"
"""The folder for reports that the site cannot deliver. Both sites pass over it."""

_STAMP: Final = b"Page One Arena feedback"
_SLASH_COMMENTS: Final = (".c", ".h", ".cpp", ".js", ".rs", ".go", ".java")


class Delivery(Struct, frozen=True):
    """The fields are the JSON keys and CSV columns of `arena feedback`."""

    bot: str
    student: str | None
    file: str  # in the zip
    by_hand: str | None  # why the course site cannot deliver it


class FeedbackOutcome(Struct, frozen=True):
    deliveries: list[Delivery]
    warnings: list[str]


def write_feedback(
    out: Path,
    folder: Path,
    db: Path,
    *,
    run: str | None = None,
    points: dict[str, float] | None = None,
    late_penalty: float | None = None,
) -> FeedbackOutcome:
    """Without `points`, they are those that `arena marks` last gave."""
    _check(out, db)
    pseudonym = pseudonyms(folder)
    files, deliveries = {}, []
    with open_database(db) as results:
        book, warnings = book_to_hand_back(results, folder, run)
        scheme = scheme_for(book, {"points": points, "late_penalty": late_penalty})
        participants = settings_of(book.run).participants
        for grade in book.grades:
            report = student_report(results, book, grade, scheme, pseudonym(grade.entry.name))
            for delivery in _deliveries(grade, (participants or {}).get(grade.label)):
                student = grade.student
                shown_as = student.attachment_name if student and not delivery.by_hand else ""
                files[delivery.file] = _dressed(report, shown_as)
                deliveries.append(delivery)
    write_whole(out.resolve(), _zipped(files))
    if scheme is None:
        warnings.append("The reports give no points. Run `arena marks` first, or give --points.")
    students = [grade.student for grade in book.grades if grade.student]
    saw_worksheet = participants is not None or any(s.members for s in students)
    if any(s.site == "moodle" for s in students) and not saw_worksheet:
        warnings.append(
            "If this was group work, import it with --roster WORKSHEET before you upload this: "
            "Moodle may take a group's number for some student's."
        )
    return FeedbackOutcome(deliveries, warnings)


def _check(out: Path, db: Path) -> None:
    check_out(out, db, "feedback.zip")
    if out.suffix.lower() != ".zip":
        raise ArenaError(f"The feedback is a zip. Give a name such as feedback.zip, not {out}.")
    if out.exists() and not out.read_bytes().endswith(_STAMP):  # the download, say
        raise ArenaError(f"--out would overwrite {out}, which is no feedback. Give another name.")


def _deliveries(grade: Grade, members: list[Person] | None) -> Iterator[Delivery]:
    bot, student = grade.label, grade.student
    if student is None or student.site == "plain":
        name = student.name if student else None
        yield Delivery(bot, name, f"{BY_HAND}/{bot}.txt", "it came from no course site")
        return
    by_hand = f"{BY_HAND}/{bot.replace('_', '-')}.txt"  # the sites read what stands between _
    match student.site:
        case "canvas" if student.attachment and not student.missed:
            prefix = "_".join(filter(None, [student.name, student.id, student.attachment]))
            yield Delivery(bot, student.name, f"{prefix}_feedback.txt", None)
        case "canvas":
            why = "Canvas adds feedback only to a file that `arena import` has seen handed in"
            yield Delivery(bot, student.name, by_hand, why)
        case "moodle":
            people = members or _participants(student)
            for person in people:
                who = f"{bot_name(person.title).replace('_', '-')}_{person.id}"
                file = f"{who}_assignsubmission_file_/feedback.txt"
                yield Delivery(bot, person.title, file, None)
            if not people:
                why = "its participant number is not known: import with --roster WORKSHEET"
                yield Delivery(bot, student.name, by_hand, why)
        case _:
            assert_never(student.site)


def _participants(student: Student) -> list[Person]:
    """A number from an earlier download is that of another assignment."""
    people = student.members if student.missed else student.people
    return [person for person in people if person.site == "moodle" and person.id]


def _dressed(report: str, shown_as: str) -> bytes:
    """Canvas shows it under the name of the student's own file, and it has to open as that."""
    name, text = shown_as.lower(), report.encode()
    if name.endswith(".zip"):
        return _zipped({"feedback.txt": text})
    if name.endswith((".tar", ".tar.gz", ".tgz")):
        packed, member = io.BytesIO(), tarfile.TarInfo("feedback.txt")
        member.size = len(text)
        with tarfile.open(fileobj=packed, mode="w" if name.endswith(".tar") else "w:gz") as tar:
            tar.addfile(member, io.BytesIO(text))
        return packed.getvalue()
    if name.endswith(".ipynb"):
        cell = {"cell_type": "raw", "metadata": {}, "source": report}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps(notebook).encode()
    mark = "// " if name.endswith(_SLASH_COMMENTS) else "# " * name.endswith((".py", ".toml"))
    return "".join(f"{mark}{line}".rstrip() + "\n" for line in report.splitlines()).encode()


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.comment = _STAMP
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()
