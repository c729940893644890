"""The intake's two jobs. Each runs in a process of its own, and yields what it finds."""

import os
from collections.abc import Iterator
from typing import Any, Final

from msgspec import Struct, structs

from arena.contest.processes import YIELDING
from arena.contest.submissions import AgainstLast, Submission
from arena.errors import ArenaError
from arena.results.store.database import open_database
from arena.results.store.versions import save_version
from arena.roster.bundle import Bundle, UnusableBot
from arena.runs.compare import ComparePlan, compare
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener
from arena.text import clipped, counted
from arena.uploads.archive import Unused
from arena.uploads.assemble import bot_of_upload
from arena.workbench.check import STEPS, Step, check_bundle

NEEDED_STEPS: Final = STEPS[: STEPS.index("legal") + 1]
"""A bot that fails a later one can play, and its author is told."""
COMPARE_SECONDS: Final = 10.0
_COMPARE_DEALS: Final = 20_000
_FILES_NAMED: Final = 10


class Progress(Struct, tag=True):
    notes: list[str]
    steps: list[dict[str, Any]]


class Passed(Struct, tag=True):
    bundle: Bundle


class Rejected(Struct, tag=True):
    cause: str


class Compared(Struct, tag=True):
    outcome: AgainstLast


class HostFailed(Struct, tag=True):
    """Through no fault of the bot."""

    cause: str


Finding = Progress | Passed | Rejected | Compared | HostFailed


def check_upload(conditions: Conditions, upload: Submission, content: bytes) -> Iterator[Finding]:
    try:
        bundle, notes = _unpacked(upload, content)
    except UnusableBot as error:
        cause = f"No bot could be made of {upload.filename}: {error}"
        failed = Step(STEPS[0], "failed", cause=cause, fix=error.cause.fix)
        yield Progress([], [failed.row()])
        yield Rejected(cause)
        return
    steps: list[Step] = []
    for step in check_bundle(conditions, bundle, Listener()):
        steps.append(step)
        yield Progress(notes, [step.row() for step in steps])
    fatal = [step for step in steps if step.status == "failed" and step.name in NEEDED_STEPS]
    yield Rejected(fatal[0].cause) if fatal else Passed(bundle)


def compare_with_last(
    conditions: Conditions, new: Bundle, old: Bundle, asked: AgainstLast
) -> Iterator[Finding]:
    """`conditions.db` is a scratch file: these games are not kept."""
    os.nice(YIELDING)
    with open_database(conditions.db, "edit") as db:
        for bundle in (new, old):
            save_version(db, bundle, present=False)
    brief = structs.replace(conditions, workers=1, cluster=None, max_time=COMPARE_SECONDS)
    plan = ComparePlan(new=str(new.entrant), old=str(old.entrant), max_deals=_COMPARE_DEALS)
    try:
        duel = compare(brief, plan, Listener()).duel
        yield Compared(structs.replace(asked, result=duel.result, by_faults=duel.by_faults))
    except ArenaError:  # its text may name the organiser's files
        yield Compared(structs.replace(asked, problem="one of them could not play on"))


def _unpacked(upload: Submission, content: bytes) -> tuple[Bundle, list[str]]:
    unused: list[Unused] = []
    try:
        made = bot_of_upload(upload.filename, content, unused)
    except UnusableBot:
        raise
    except ArenaError:  # a limit that is meant for the download of a whole class
        raise UnusableBot("it unpacks to far more than a bot may hold.") from None
    for left in unused:
        if "leads out" in left.reason:
            raise UnusableBot(f"{clipped(left.file, 200)}: {left.reason}. Zip the bot's folder.")
    notes = [f"{clipped(u.file, 200)} is left out: {u.reason}." for u in unused[:_FILES_NAMED]]
    if more := len(unused[_FILES_NAMED:]):
        notes.append(f"And so on, for {counted(more, 'more file')}.")
    told = [clipped(note, 500) for note in made.notes[:_FILES_NAMED]]
    return structs.replace(made.bundle, name=upload.name), told + notes
