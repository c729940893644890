"""The intake's jobs: check an upload, compare two versions, and play a practice run.

Each job runs in a process of its own, and yields what it finds.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

from msgspec import Struct, structs

from arena.contest.processes import PRACTICE_NICENESS
from arena.contest.store.practices import PracticeFault, PracticeResult
from arena.contest.store.submissions import AgainstLast
from arena.errors import ArenaError, HarnessError
from arena.records import seeds
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.referee.check import STEPS, Step
from arena.results.comparison import stored_comparison
from arena.results.kinds import ComparisonKind
from arena.results.ratings import comparison_looks, score_range
from arena.results.store.evidence import samples_of
from arena.results.store.search import find_games
from arena.results.store.tuning import scratch_database
from arena.roster.bundle import Bundle, UnusableBot
from arena.runs.check import check_bundle
from arena.runs.conditions import Conditions
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.verdict import play_to_verdict
from arena.text import clipped, counted
from arena.uploads.archive import Unused
from arena.uploads.assemble import bot_of_upload

PRACTICE_DEALS: Final = 200
_COMPARE_DEALS: Final = 20_000
_FILES_NAMED: Final = 10


class Upload(Struct, frozen=True):
    """A file that an entrant sent, and the most bytes that the bot in it may have."""

    name: str  # of the entrant
    filename: str
    content: bytes
    most_bytes: int


class Unpacked(Struct, tag=True):
    """A report that an upload was unpacked into the bot `bundle`.

    `notes` tell the entrant which files were chosen, fixed or left out.
    """

    bundle: Bundle
    notes: list[str]


class StepDone(Struct, tag=True):
    row: dict[str, Any]


class Compared(Struct, tag=True):
    outcome: AgainstLast


class Practised(Struct, tag=True):
    result: PracticeResult


class Finished(Struct, tag=True):
    """The last report of an upload check, practice run or comparison that ended normally."""


class Failed(Struct, tag=True):
    """A report that a check, practice run or comparison failed, through no fault of the bot."""

    cause: str
    by_host: bool = True  # False for an error in the arena itself, which waiting would not cure


Finding = Unpacked | StepDone | Compared | Practised | Finished | Failed


def check_upload(conditions: Conditions, upload: Upload) -> Iterator[Finding]:
    """Unpack an upload and check the bot in it. Yield the bot, and then each step of the check."""
    try:
        unpacked = _unpacked(upload)
    except UnusableBot as error:
        cause = _unreadable(upload, error)
        yield StepDone(Step(STEPS[0], "failed", cause=cause.detail, fix=cause.fix).row())
        return
    yield unpacked
    yield from map(StepDone, check_bundle(conditions, unpacked.bundle))


def compare_with_last(
    conditions: Conditions, new: Bundle, old: Bundle, asked: AgainstLast
) -> Iterator[Finding]:
    """Play the version `new` against the version `old` that it replaced, and yield the result.

    The result is a copy of the pending comparison `asked`, with the outcome filled in."""
    with _unrated_run(conditions, new, old) as driver:
        db, run = driver.db, driver.run
        try:
            looks, tables = comparison_looks(_COMPARE_DEALS), driver.coordinator.tables
            if not tables:
                raise ArenaError
            play_to_verdict(driver, tables, looks, lambda: stored_comparison(db, run).result)
        except HarnessError:
            raise
        except ArenaError:  # its text is meant for a terminal
            yield Compared(structs.replace(asked, problem="one version kept making errors"))
            return
        duel = stored_comparison(db, run)
    yield Compared(structs.replace(asked, result=duel.result, by_faults=duel.by_faults))


def practise(conditions: Conditions, upload: Upload, opponent: Bundle) -> Iterator[Finding]:
    """Play unrated games between the uploaded bot and an opponent, and yield the result."""
    try:
        bundle = _unpacked(upload).bundle
    except UnusableBot as error:
        yield Practised(PracticeResult(problem=_unreadable(upload, error)))
        return
    with _unrated_run(conditions, bundle, opponent) as driver:
        driver.play([Goal(deals=PRACTICE_DEALS)])
        result = _practice_result(driver, bundle.entrant)
    yield Practised(result)


@contextmanager
def _unrated_run(conditions: Conditions, bot: Bundle, other: Bundle) -> Iterator[Driver]:
    """Open a run of `bot` against copies of `other`, on new deals, in a temporary database."""
    os.nice(PRACTICE_NICENESS)
    lineup = tuple(sorted([bot.entrant, *[other.entrant] * (conditions.players - 1)]))
    kind, seed = ComparisonKind(new=bot.entrant, old=other.entrant), seeds.new_seed()
    new_run = NewRun(kind=kind, seed=seed, tables=[(lineup, seeds.stream(seed, kind.family, ()))])
    with scratch_database() as db:
        field = Field(conditions.bots, db)
        field.bundles = {bot.entrant: bot, other.entrant: other}
        alone = structs.replace(conditions, workers=1)
        with drive(db, alone, field, Listener(), lambda: new_run) as driver:
            yield driver


def _practice_result(driver: Driver, bot: Entrant) -> PracticeResult:
    db, run, benched = driver.db, driver.run, driver.field.benched
    if benched:
        others = Cause("load_failed", "The opponent could not play. Choose another opponent.")
        return PracticeResult(problem=benched.get(bot, others))
    (sample,) = samples_of(db, [run]).values()
    if not sample.tally.deals:
        slow = "The bot was too slow to finish a deal in this practice run. Make it think less."
        return PracticeResult(problem=Cause("game_time", slow))
    score, low, high = score_range(sample.tally, sample.lineup.index(bot))
    games = [game for game in find_games(db) if game.deal_number < sample.tally.deals]
    causes = [
        fault.cause for game in games for fault in game.faults if game.seats[fault.seat] == bot
    ]
    counts = Counter((cause.kind, cause.origin) for cause in causes)
    examples = {(cause.kind, cause.origin): cause for cause in reversed(causes)}
    lost = [game for game in games if game.seats.index(bot) not in game.winners]
    # A game with an error teaches most, and after that a game that is neither trivial nor endless.
    shown = min(lost, key=lambda game: (not game.faults, abs(game.tricks - 8)), default=None)
    return PracticeResult(
        score=score,
        low=low,
        high=high,
        games=sample.tally.games,
        fair_share=1 / run.players,
        faults=[PracticeFault(count, examples[key]) for key, count in counts.most_common(3)],
        lost_game=shown and shown.as_seen_by(bot.name),
        seat=shown.seats.index(bot) if shown else 0,
    )


def _unreadable(upload: Upload, error: UnusableBot) -> Cause:
    return structs.replace(
        error.cause, detail=f"{upload.filename} could not be read as a bot: {error}"
    )


def _unpacked(upload: Upload) -> Unpacked:
    unused: list[Unused] = []
    made = bot_of_upload(upload.filename, upload.content, unused)
    for left in unused:
        if "leads out" in left.reason:
            raise UnusableBot(f"{clipped(left.file, 200)}: {left.reason}. Zip the bot's folder.")
    if sum(map(len, made.bundle.files.values())) > upload.most_bytes:
        raise UnusableBot(
            f"it unpacks to more than {upload.most_bytes >> 20} MB, which is this contest's limit."
        )
    notes = [f"{clipped(u.file, 200)} is left out: {u.reason}." for u in unused[:_FILES_NAMED]]
    if more := len(unused[_FILES_NAMED:]):
        notes.append(f"Also left out: {counted(more, 'more file')}.")
    own_notes = [clipped(note, 500) for note in made.notes[:_FILES_NAMED]]
    return Unpacked(structs.replace(made.bundle, name=upload.name), own_notes + notes)
