"""Carries out an import. The whole download is read and judged before any file is written."""

import codecs
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from arena.classroom.submissions.archive import Reader
from arena.classroom.submissions.assemble import assemble
from arena.classroom.submissions.identity import name_bots
from arena.classroom.submissions.layouts import Sender, Submission, Unused, submissions_in
from arena.classroom.submissions.names import as_text, doubt_about
from arena.errors import ArenaError
from arena.results.store.database import open_database
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.install import install, occupants
from arena.roster.register import Student, read_register, write_register
from arena.workbench.versions import keep_occupants

Status = Literal["new", "updated", "unchanged", "unusable"]


class Imported(Struct, kw_only=True):
    """One student. The fields are the JSON keys and CSV columns of `arena import`."""

    bot: str
    student: str
    student_id: str
    late: bool
    status: Status
    version: str | None = None
    replaced: str | None = None  # the version that was there, which is now stored
    note: str | None = None


class Import(Struct, frozen=True):
    students: list[Imported]
    unused: list[Unused]
    absent: list[str]  # bots of earlier imports, whose students are not in this one


class _Work(Struct, frozen=True):
    late: bool
    bundle: Bundle | None = None
    problem: str | None = None


def import_submissions(
    source: Path, folder: Path, db: Path, *, encoding: str | None = None, dry_run: bool = False
) -> Import:
    """The database is opened only to store bots that are about to be replaced."""
    _check(source, folder, encoding)
    register = read_register(folder)
    unused: list[Unused] = []
    works = _read(source, Reader(encoding), unused)
    unused = sorted({Unused(as_text(left.file), left.reason) for left in unused})
    if not works:
        listed = "".join(f"\n{left.file}: {left.reason}" for left in unused[:20])
        raise ArenaError(
            f"{source} holds no submission. Give a Canvas or Moodle download, or a zip or folder "
            f"with one .py file, zip or folder for each student.{listed}"
        )
    bundles = {sender: work.bundle for sender, work in works.items()}
    names, guessed = name_bots(bundles, register, lambda bot: _present(folder, bot))
    absent = sorted(set(register).difference(names.values()))
    rows, changed = [], []
    for sender, work in sorted(works.items(), key=lambda pair: names[pair[0]]):
        bundle = work.bundle and structs.replace(work.bundle, name=names[sender])
        row = _judged(folder, names[sender], sender, work, bundle)
        register_problem = row.note
        if row.status == "unusable" and _present(folder, row.bot):
            row.note = f"{row.note} The earlier bot stays."
        elif row.replaced and row.bot not in register:
            row.note = f"it replaces a bot that no import made, now {row.bot}@{row.replaced}."
        if sender in guessed:
            check = "Told from a namesake only by the likeness of the code: check this."
            row.note = f"{row.note or ''} {check}".strip()
        register[row.bot] = Student(
            name=sender.name,
            site=sender.site,
            id=sender.id,
            late=work.late,
            source=_name_of(source),
            problem=register_problem,
        )
        rows.append(row)
        if bundle and row.status in ("new", "updated"):
            changed.append(bundle)
    if not dry_run:
        if any(row.replaced for row in rows):
            with open_database(db, "edit") as results:
                for bundle in changed:
                    keep_occupants(results, folder, bundle)
        write_register(folder, register)  # first, so that a second try gives the same names
        for bundle in changed:
            install(folder, bundle)
    return Import(rows, unused, absent)


def _check(source: Path, folder: Path, encoding: str | None) -> None:
    if not (source.is_dir() or source.is_file()):
        raise ArenaError(f"There is no zip or folder at {source}. Check the path.")
    if folder.exists() and not folder.is_dir():
        raise ArenaError(f"{folder} is not a folder. Check --bots.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise ArenaError(
            f"The bots folder {folder} lies in {source}. Put the submissions into a folder of "
            "their own, and import that."
        )
    try:
        b"a".decode(codecs.lookup(encoding or "utf-8").name, "ignore")
    except (LookupError, ValueError):
        raise ArenaError(
            f"--encoding {encoding} is not known. Try cp850, cp866, shift_jis or gbk."
        ) from None


def _read(source: Path, reader: Reader, unused: list[Unused]) -> dict[Sender, _Work]:
    name = _name_of(source)
    with ExitStack() as stack:
        if source.is_dir():
            items = reader.folder(source)
        else:
            items = reader.download(stack.enter_context(source.open("rb", buffering=0)), name)
        works = {}
        for submission in submissions_in(items, name.removesuffix(".zip"), reader, unused):
            sender = submission.sender
            if doubt := doubt_about(sender.name):
                unused += (Unused(item.origin, doubt) for _, item in submission.uploads)
            else:
                sender = structs.replace(sender, name=as_text(sender.name))
                works[sender] = _work_of(submission, reader, unused)
    return works


def _work_of(submission: Submission, reader: Reader, unused: list[Unused]) -> _Work:
    try:
        return _Work(submission.late, assemble(submission, reader, unused))
    except UnusableBot as error:
        return _Work(submission.late, problem=as_text(str(error)))


def _judged(
    folder: Path, name: str, sender: Sender, work: _Work, bundle: Bundle | None
) -> Imported:
    row = Imported(
        bot=name,
        student=sender.name,
        student_id=sender.id,
        late=work.late,
        status="unusable",
        note=work.problem,
    )
    if bundle:
        try:
            present = [old.entrant.version for old in occupants(folder, bundle)]
        except ArenaError as error:
            row.note = str(error)
            return row
        row.version = bundle.entrant.version
        row.replaced = next((version for version in present if version != row.version), None)
        row.status = "updated" if row.replaced else "unchanged" if present else "new"
    return row


def _present(folder: Path, name: str) -> Bundle | None:
    file = folder / f"{name}.py"
    try:
        return freeze(name, file if file.exists() else folder / name)
    except UnusableBot:
        return None


def _name_of(source: Path) -> str:
    return as_text(os.path.basename(os.path.abspath(source)))
