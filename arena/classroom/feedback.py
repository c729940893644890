"""Packs each student's report so that the course site hands it to them, and to nobody else."""

import io
import json
import tarfile
from pathlib import Path
from typing import Annotated, Final, assert_never
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Struct

from arena.classroom import store
from arena.classroom.assignment import ASSIGNMENT
from arena.classroom.gradebook import Grade
from arena.classroom.hand_back import book_to_hand_back, named_assignment, require_grades
from arena.classroom.names import bot_name
from arena.classroom.pseudonyms import ensure_key, pseudonyms
from arena.classroom.register import Student
from arena.classroom.rubric import RubricOptions
from arena.classroom.settings import check_out
from arena.classroom.student_report import student_report
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.records.options import Option, check_options
from arena.results.store.database import open_database

BY_HAND: Final = "by-hand"
"""The folder for reports that the site cannot deliver. Both sites ignore it."""

_STAMP: Final = b"Page One Arena feedback"
_SLASH_COMMENTS: Final = (".c", ".h", ".cpp", ".js", ".rs", ".go", ".java")


class Delivery(Struct, frozen=True):
    """Where one student's feedback report is in the zip, and whether it can be delivered.

    The fields are the JSON keys and CSV columns of `arena feedback`.
    """

    bot: str
    student: str | None
    file: str  # in the zip
    by_hand: str | None  # why the course site cannot deliver it


class FeedbackOptions(RubricOptions, frozen=True, kw_only=True):
    """The options of `arena feedback`. Rubric options apply to its reports, and are not stored."""

    assignment: Annotated[str | None, ASSIGNMENT] = None
    run: Annotated[str | None, Option("Choose the assignment by one of its runs.", "ID")] = None


class FeedbackOutcome(Struct, frozen=True):
    assignment: str
    deliveries: list[Delivery]
    warnings: list[str]


def write_feedback(out: Path, folder: Path, db: Path, options: FeedbackOptions) -> FeedbackOutcome:
    """Write the zip `out`, with a report on the assignment for each student.

    The reports are named so that the course site can deliver them. `folder` is the bots folder.
    """
    check_options(options)
    check_own_zip(out, db, "feedback.zip", _STAMP)
    require_grades(db)
    files, deliveries = {}, []
    with open_database(db, "edit") as results:
        term = open_term(results, db, folder)
        assignment = named_assignment(term, options.assignment, options.run) or term.choose(None)
        book, warnings = book_to_hand_back(results, term, assignment, options)
        had_key = store.uses_pseudonyms(results) is not None
        ensure_key(folder, had_key=had_key)
        if not had_key:  # the students are about to learn their pseudonyms
            store.set_pseudonyms(results, True)
        pseudonym = pseudonyms(folder)
        has_groups = any(student.group for student in assignment.students.values())
        for grade in book.grades:
            report = student_report(results, book, grade, pseudonym(grade.entry.name))
            delivery = _delivery(grade, has_groups)
            shown_as = (
                grade.student.attachment_name if grade.student and not delivery.by_hand else ""
            )
            files[delivery.file] = _dressed(report, shown_as)
            deliveries.append(delivery)
    write_whole(out.resolve(), zipped(files, _STAMP))
    if not book.rubric.total:
        warnings.append("The reports give no marks. Run `arena marks` first, or give --points.")
    return FeedbackOutcome(assignment.name, deliveries, warnings)


def check_own_zip(out: Path, db: Path, example: str, stamp: bytes) -> None:
    """Raise `ArenaError` unless a zip can safely be written to the path `out`.

    An existing file is replaced only if it ends with `stamp`, the zip comment that marks the
    calling command's own output. `out` must not be the database `db`. `example` is a file name to
    suggest in the error message."""
    check_out(out, db, example)
    if out.suffix.lower() != ".zip":
        raise ArenaError(f"This command writes a zip. Give a name such as {example}, not {out}.")
    if out.exists() and not out.read_bytes().endswith(stamp):  # it could be the download
        raise ArenaError(
            f"--out would overwrite {out}, which this command did not write. Give another name."
        )


def _delivery(grade: Grade, has_groups: bool) -> Delivery:
    bot, student = grade.label, grade.student
    if student is None or student.site == "plain":
        name = student.name if student else None
        return Delivery(bot, name, f"{BY_HAND}/{bot}.txt", "it did not come from a course site")
    by_hand = f"{BY_HAND}/{bot.replace('_', '-')}.txt"  # the sites read what stands between _
    is_senders = student.owner is None or student.owner.id == student.id
    match student.site:
        case "canvas" if student.attachment and student.handed_in and is_senders:
            prefix = "_".join(filter(None, [student.name, student.id, student.attachment]))
            return Delivery(bot, student.title, f"{prefix}_feedback.txt", None)
        case "canvas":
            why = "Canvas can add feedback only to a file that the student handed in"
            return Delivery(bot, student.title, by_hand, why)
        case "moodle" if number := _moodle_number(student, has_groups):
            who = f"{bot_name(student.title).replace('_', '-')}_{number}"
            return Delivery(bot, student.title, f"{who}_assignsubmission_file_/feedback.txt", None)
        case "moodle":
            why = "the participant number is not known: import with --roster WORKSHEET"
            if has_groups:
                why = "in group work, Moodle can reach only a numbered group that handed in"
            return Delivery(bot, student.title, by_hand, why)
        case _:
            assert_never(student.site)


def _moodle_number(student: Student, has_groups: bool) -> str:
    """Return the number that Moodle needs to deliver feedback to `student`, or "" if unknown.

    If the assignment `has_groups`, Moodle reads the number as a group's. A participant's number is
    then not used, because it could send the file to another group."""
    if student.handed_in and not student.owner:
        return student.id
    people = () if has_groups else student.members
    return next((person.id for person in people if person.site == "moodle"), "")


def _dressed(report: str, shown_as: str) -> bytes:
    """Return `report` as the content of a valid file of the type that the name `shown_as` has.

    Canvas shows feedback under the name of the student's upload, such as bot.zip or bot.py."""
    name, text = shown_as.lower(), report.encode()
    if name.endswith(".zip"):
        return zipped({"feedback.txt": text})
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


def zipped(files: dict[str, bytes], comment: bytes = b"") -> bytes:
    """Return a zip archive of `files`, which maps each path to its content.

    `comment` becomes the archive's comment.
    """
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.comment = comment
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()
