"""Reads a download, and makes a bot from each student's files. Nothing is written."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, structs

from arena.classroom.register import Student
from arena.classroom.submissions.layouts import (
    Sender,
    Submission,
    compile_pattern,
    is_one_bot,
    submissions_in,
)
from arena.errors import ArenaError
from arena.roster.bundle import Bundle, UnusableBot
from arena.uploads.archive import Item, Reader, Unused
from arena.uploads.assemble import Assembled, assemble
from arena.uploads.encodings import as_text, doubt_about
from arena.uploads.filenames import split_suffixes

_FILES_NAMED = 5


class Work(Struct, frozen=True):
    student: Student  # as far as the download tells
    bundle: Bundle | None = None


class Download(Struct, frozen=True):
    works: dict[Sender, Work]
    unused: list[Unused]
    is_one_bot: bool  # it is one student's work, and not a class's


def read_download(source: Path, pattern: str | None, encoding: str | None) -> Download:
    """Read the students' submissions from the zip or folder `source`.

    `pattern` finds the student in a file's path, and `encoding` is the text encoding that the
    teacher gave, if any. Raise `ArenaError` if there is no submission.
    """
    name = as_text(os.path.basename(os.path.abspath(source)))
    reader, unused = Reader(encoding), list[Unused]()
    compiled = None if pattern is None else compile_pattern(pattern)
    with ExitStack() as stack:
        if source.is_dir():
            items = reader.folder(source)
        else:
            items = reader.download(stack.enter_context(source.open("rb", buffering=0)), name)
        works = {}
        for one in submissions_in(items, name.removesuffix(".zip"), reader, unused, compiled):
            sender = structs.replace(one.sender, name=as_text(one.sender.name))
            works[sender] = _work_of(one, name, reader, unused)
    unused = sorted({Unused(as_text(left.file), left.reason) for left in unused})
    if not works:
        listed = "".join(f"\n{left.file}: {left.reason}" for left in unused[:20])
        raise ArenaError(
            f"{source} holds no submission. Give a Canvas or Moodle download, or a zip or folder "
            f"with one file or folder for each student, or a --pattern that fits.{listed}"
        )
    return Download(works, unused, is_one_bot(items) and len(works) == 1)


def _work_of(submission: Submission, source: str, reader: Reader, unused: list[Unused]) -> Work:
    sender, items = submission.sender, submission.items
    student = Student(
        name=as_text(sender.name),
        site=sender.site,
        id=sender.id,
        late=submission.late,
        source=source,
        anonymous=sender.anonymous,
        earlier="",
        files=tuple(dict.fromkeys(as_text(item.path[0]) for item in items))[:_FILES_NAMED],
    )
    if file := min((i for i in items if i.upload), key=_fitness_for_feedback, default=None):
        student.attachment, student.attachment_name = str(file.upload), as_text(file.path[0])
    if doubt := doubt_about(sender.name):
        unused += (Unused(item.origin, doubt) for item in items)
        return Work(structs.replace(student, problem=doubt, provisional=True))
    try:
        made = _latest_attempt(items, reader, unused)
    except UnusableBot as error:
        return Work(structs.replace(student, problem=as_text(str(error))))
    student.version, student.note = made.bundle.entrant.version, " ".join(made.notes)
    student.main_file = made.main_file
    return Work(student, made.bundle)


def _latest_attempt(items: list[Item], reader: Reader, unused: list[Unused]) -> Assembled:
    """Build a bot from one student's files. Files that are left out are added to `unused`.

    If both a .py file and an archive or notebook hold a bot, the later upload is used. If the
    archive or notebook is not known to be later, the .py file is used, with a warning."""
    tops = [item for item in items if len(item.path) == 1 and not item.problem]
    scripts = [item for item in tops if item.suffix == ".py"]
    stems = set(map(_stem, scripts))
    packed = [
        item
        for item in tops
        if item.is_archive or (item.suffix in (".ipynb", ".txt") and _stem(item) in stems)
    ]
    last = max(packed, key=lambda item: item.upload, default=None)
    if last is None or not scripts:
        return assemble(items, reader, unused)
    alone, left_out = None, list[Unused]()
    with suppress(UnusableBot):
        alone = assemble([last], reader, left_out)
    if alone is None or not alone.defines_bot:
        return assemble(items, reader, unused)
    name = as_text(last.name)
    if last.upload > max(item.upload for item in scripts):
        older = [item for item in items if item is not last]
        with suppress(UnusableBot):
            rival = assemble(older, reader, [])
            if rival.defines_bot:
                unused += [
                    *left_out,
                    *(Unused(i.origin, "a later upload replaces it") for i in older),
                ]
                note = f"{name} was uploaded after {rival.main_file}, and is taken as the bot."
                return structs.replace(alone, notes=[note, *alone.notes])
    made = assemble(items, reader, unused)
    if made.bundle.digest == alone.bundle.digest or name in " ".join(made.notes):
        return made
    note = f"{name} also holds a bot, but {made.main_file} is taken. Check which one is meant."
    is_script = _stem_of(made.main_file) in stems
    return structs.replace(made, notes=[*made.notes, *[note] * is_script])


def _stem(item: Item) -> str:
    return _stem_of(as_text(item.name))


def _stem_of(name: str) -> str:
    """Return a file's name without its suffix, and without a number added to a duplicate file."""
    return split_suffixes(name)[0].rstrip("0123456789-() ").casefold()


def _fitness_for_feedback(item: Item) -> tuple[bool, bool, int]:
    """Return a sort key for one of a student's uploads, to choose a name for the feedback file.

    Canvas shows feedback under an upload's file name. The upload with the most suitable name sorts
    first.
    """
    return item.suffix not in (".py", ".txt"), item.suffix not in (".zip", ".ipynb"), item.upload
