"""Carries out an import. The whole download is read and judged before any file is written."""

import os
from contextlib import ExitStack
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Final, Literal

from msgspec import Struct, structs

from arena.classroom.sheets import read_class_list
from arena.classroom.submissions.enrolment import enrol
from arena.classroom.submissions.identity import name_bots, with_groups
from arena.classroom.submissions.layouts import (
    Sender,
    Submission,
    compile_pattern,
    is_one_bot,
    submissions_in,
)
from arena.errors import ArenaError
from arena.results.store.database import open_database
from arena.results.store.versions import keep_occupants
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.install import install, occupants
from arena.roster.register import (
    Register,
    Student,
    keep_class_list,
    read_register,
    recall_class_list,
    write_register,
)
from arena.uploads.archive import Item, Reader, Unused
from arena.uploads.assemble import assemble
from arena.uploads.encodings import as_text, check_encoding, doubt_about

ImportStatus = Literal["new", "updated", "unchanged", "unusable"]

_SET_ASIDE: Final = "_unloadable"


class ImportOptions(Struct, frozen=True, kw_only=True):
    roster: Path | None = None  # the class list, which later imports remember
    pattern: str | None = None
    groups: bool = False
    add: bool = False  # the download adds to the last, so nobody is missing from it
    encoding: str | None = None
    dry_run: bool = False


class Imported(Struct, kw_only=True):
    """One student. The fields are the JSON keys and CSV columns of `arena import`."""

    bot: str
    student: str
    student_id: str
    late: bool
    status: ImportStatus
    version: str | None = None
    replaced: str | None = None  # the version that was there, which is now stored
    note: str | None = None

    def warn(self, note: str) -> None:
        self.note = f"{self.note or ''} {note}".strip() or None


class ImportOutcome(Struct, frozen=True):
    students: list[Imported]
    unused: list[Unused]
    absent: list[str]  # bots of earlier imports, whose students are not in this one
    missing: list[str]  # people on the class list who have no bot
    unlisted: list[str]  # bots of nobody on the class list
    added: bool  # to the last download, so that the absent still count as handed in


class _Work(Struct, frozen=True):
    student: Student  # as far as this download tells
    bundle: Bundle | None = None


def import_submissions(
    source: Path, folder: Path, db: Path, options: ImportOptions
) -> ImportOutcome:
    """The database is opened only to store bots that are about to be replaced."""
    _check(source, folder)
    check_encoding(options.encoding)
    register = {bot: s for bot, s in read_register(folder).items() if not s.provisional}
    people = (
        read_class_list(options.roster, options.encoding)
        if options.roster
        else recall_class_list(folder)
    )
    works, unused, one_bot = _read(source, options)
    grouped = with_groups(works, register, people, options.groups)
    works = {grouped[sender]: work for sender, work in works.items()}
    names, guessed = name_bots(
        {sender: work.bundle for sender, work in works.items()},
        register,
        lambda bot: _present(folder, bot),
        {sender: work.student.attachment for sender, work in works.items()},
    )
    absent = sorted(set(register).difference(names.values()))
    added, download = options.add or one_bot, _hash_of(works)
    for bot in absent:
        register[bot] = _absent(register[bot], download, _present(folder, bot), added)
    rows, changed = [], []
    for sender in sorted(works, key=names.__getitem__):
        name, work = names[sender], works[sender]
        bundle = work.bundle and structs.replace(work.bundle, name=name)
        student = structs.replace(work.student, group=sender.group)
        row, register[name] = _judged(folder, name, student, bundle, register.get(name))
        if sender in guessed:
            row.warn("Told from a namesake only by the likeness of the code: check this.")
        rows.append(row)
        if bundle and row.status in ("new", "updated"):
            changed.append(bundle)
    missing, unlisted = enrol(register, people)
    if not options.dry_run:
        if options.roster:
            keep_class_list(folder, people)
        _write(folder, db, register, changed)
    return ImportOutcome(rows, unused, absent, missing, unlisted, added)


def _check(source: Path, folder: Path) -> None:
    if not (source.is_dir() or source.is_file()):
        raise ArenaError(f"There is no zip or folder at {source}. Check the path.")
    if folder.exists() and not folder.is_dir():
        raise ArenaError(f"{folder} is not a folder. Check --bots.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise ArenaError(
            f"The bots folder {folder} lies in {source}. Put the submissions into a folder of "
            "their own, and import that."
        )


def _read(source: Path, options: ImportOptions) -> tuple[dict[Sender, _Work], list[Unused], bool]:
    """Each sender's work, the files left out, and whether the download is just one bot."""
    name = as_text(os.path.basename(os.path.abspath(source)))
    reader, unused = Reader(options.encoding), list[Unused]()
    pattern = None if options.pattern is None else compile_pattern(options.pattern)
    with ExitStack() as stack:
        if source.is_dir():
            items = reader.folder(source)
        else:
            items = reader.download(stack.enter_context(source.open("rb", buffering=0)), name)
        works = {
            structs.replace(one.sender, name=as_text(one.sender.name)): _work_of(
                one, name, reader, unused
            )
            for one in submissions_in(items, name.removesuffix(".zip"), reader, unused, pattern)
        }
    unused = sorted({Unused(as_text(left.file), left.reason) for left in unused})
    if not works:
        listed = "".join(f"\n{left.file}: {left.reason}" for left in unused[:20])
        raise ArenaError(
            f"{source} holds no submission. Give a Canvas or Moodle download, or a zip or folder "
            f"with one file or folder for each student, or a --pattern that fits.{listed}"
        )
    return works, unused, is_one_bot(items) and len(works) == 1


def _work_of(submission: Submission, source: str, reader: Reader, unused: list[Unused]) -> _Work:
    sender = submission.sender
    student = Student(
        name=as_text(sender.name),
        site=sender.site,
        id=sender.id,
        late=submission.late,
        source=source,
        anonymous=sender.anonymous,
        earlier="",
    )
    if file := min(
        (i for i in submission.items if i.upload), key=_fitness_for_feedback, default=None
    ):
        student.attachment, student.attachment_name = str(file.upload), as_text(file.path[0])
    if doubt := doubt_about(sender.name):
        unused += (Unused(item.origin, doubt) for item in submission.items)
        return _Work(structs.replace(student, problem=doubt, provisional=True))
    try:
        made = assemble(submission.items, reader, unused)
    except UnusableBot as error:
        return _Work(structs.replace(student, problem=as_text(str(error))))
    student.version, student.note = made.bundle.entrant.version, " ".join(made.notes)
    return _Work(student, made.bundle)


def _fitness_for_feedback(item: Item) -> tuple[bool, bool, int]:
    """Canvas shows feedback under the name of an attachment, and text reads best as code."""
    return item.suffix not in (".py", ".txt"), item.suffix not in (".zip", ".ipynb"), item.upload


def _hash_of(works: dict[Sender, _Work]) -> str:
    """Downloads are told apart by what they hold, as Canvas calls every one submissions.zip."""
    held = sorted((s.name, s.id, w.student.version, w.student.attachment) for s, w in works.items())
    return sha256(ascii(held).encode()).hexdigest()[:8]


def _absent(student: Student, download: str, present: Bundle | None, added: bool) -> Student:
    missed = [other for other in student.missed if other != download] + [download] * (not added)
    earlier = student.earlier
    if missed and download not in student.missed:
        earlier = present.entrant.version if present else ""
    elif student.missed and not (missed or student.problem):
        earlier = ""
    return structs.replace(student, missed=tuple(missed), earlier=earlier)


def _judged(
    folder: Path, name: str, student: Student, bundle: Bundle | None, known: Student | None
) -> tuple[Imported, Student]:
    """What to tell of a submission, and what to keep of it in the register."""
    row = Imported(
        bot=name,
        student=student.name,
        student_id=student.own_id,
        late=student.late,
        status="unusable",
    )
    if known and known.name != student.name and not (known.anonymous or student.anonymous):
        row.warn(f"Last time this student was called {known.name}.")
    try:
        if bundle:
            _compare_with_folder(row, folder, bundle, known)
            row.warn(student.note)
            return row, student
    except ArenaError as error:
        student.problem = str(error)
    row.warn(student.problem or "")
    student.version = known.version if known else ""
    if (
        known
        and (known.problem, known.attachment, known.id)
        == (student.problem, student.attachment, student.id)
        and not known.missed
    ):
        student.earlier = known.earlier  # the same again, which the teacher may have mended by hand
    elif present := _present(folder, name):
        student.earlier = present.entrant.version
    if _present(folder, name):
        row.warn("The earlier bot stays.")
    return row, student


def _compare_with_folder(
    row: Imported, folder: Path, bundle: Bundle, known: Student | None
) -> None:
    version = bundle.entrant.version
    if known and not known.problem and _unloadable(folder, row.bot):
        row.status, row.version = "updated", version
        row.warn(f"The last upload could not be loaded, and is moved to {folder / _SET_ASIDE}.")
        return
    present = [old.entrant.version for old in occupants(folder, bundle)]
    other = next((old for old in present if old != version), None)
    if other and known and known.version == version:
        row.status, row.version = "unchanged", other
        row.warn("The submission is as it was, so your edit of it stays.")
        return
    row.version, row.replaced = version, other
    row.status = "updated" if other else "unchanged" if present else "new"
    if other and not known:
        row.warn(f"It replaces a bot that no import made, now {row.bot}@{other}.")
    elif other and known and known.version != other:
        whose = "your edit" if known.version else "the bot that was there"
        row.warn(f"It replaces {whose}, now {row.bot}@{other}.")


def _write(folder: Path, db: Path, register: Register, changed: list[Bundle]) -> None:
    for bundle in changed:
        if path := _unloadable(folder, bundle.name):
            places = (folder / _SET_ASIDE / str(number) / path.name for number in count(1))
            os.renames(path, next(place for place in places if not place.exists()))
    if replacing := [bundle for bundle in changed if occupants(folder, bundle)]:
        with open_database(db, "edit") as results:
            for bundle in replacing:
                keep_occupants(results, folder, bundle)
    # The names first, so that a second try gives the same. The versions last, or a bot that an
    # interrupted import had not yet replaced would pass for the teacher's edit.
    pending = {b.name: structs.replace(register[b.name], version="") for b in changed}
    write_register(folder, register | pending)
    for bundle in changed:
        install(folder, bundle)
    write_register(folder, register)


def _path_of(folder: Path, name: str) -> Path:
    file = folder / f"{name}.py"
    return file if file.exists() else folder / name


def _present(folder: Path, name: str) -> Bundle | None:
    try:
        return freeze(name, _path_of(folder, name))
    except UnusableBot:
        return None


def _unloadable(folder: Path, name: str) -> Path | None:
    """A bot that an earlier release imported, but that no version can hold."""
    path = _path_of(folder, name)
    is_bot = (path / "bot.py").is_file() or (path / "bot.toml").is_file()
    return path if is_bot and not path.is_symlink() and not _present(folder, name) else None
