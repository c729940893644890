"""Runs a contest's jobs: the checks of uploads, comparisons of versions, and practice runs.

Checks start in the order of arrival. A check that is slow soon stops counting against the cores,
so a quick one does not wait for it. Every job has a deadline.
"""

import multiprocessing
import sqlite3
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from time import monotonic
from typing import Any, Final

import msgspec
from msgspec import structs
from sqlite_utils import Database

from arena import system
from arena.contest import jobs, processes, store
from arena.contest.forecast import forecast
from arena.contest.jobs import Finding
from arena.contest.settings import Settings
from arena.contest.store import accounts, practices, submissions
from arena.contest.store.practices import Practice, PracticeResult
from arena.contest.store.submissions import Submission
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.referee.check import LONG_GAME, STEPS
from arena.results.store.database import open_database
from arena.results.store.versions import load_bundle
from arena.roster.bundle import Bundle, freeze
from arena.roster.discover import sample_paths
from arena.runs.listener import Listener
from arena.text import duration_text, gist

NEEDED_STEPS: Final = STEPS[: STEPS.index("legal") + 1]
"""A bot that passes these steps can play. A failure in a later step is only reported."""
COMPARE_SECONDS: Final = (10.0, 60.0, 240.0)
"""The time for a comparison. If no game finishes, it is tried again with the next one."""
PRACTICE_SECONDS: Final = 20.0

_POLL: Final = 0.1  # seconds
_QUICK: Final = 1.0  # seconds for which a job counts against the cores
_CHECKS_PER_CORE: Final = 5
_TRIES: Final = 3  # after an error in the arena itself
_LONGEST_PAUSE: Final = 60.0  # seconds before a job is tried again
_CROWDING: Final = 3  # how many times slower a job may be because other jobs run beside it
_OUR_ERROR: Final = (
    "The contest's software could not check this upload, which may not be the bot's fault. "
    "Tell the organiser."
)


def run_intake(path: Path, listener: Listener) -> None:
    """Check a contest's uploaded bots and play its practice games as they arrive, for ever.

    `path` is the contest's database. If another process is already doing this for that database,
    first wait until that process has ended.
    """
    with (
        system.locked(Path(f"{path.resolve()}.intake.lock"), wait=True),
        open_database(path, "edit") as db,
        closing(Intake(db, path, listener)) as intake,
    ):
        while True:
            intake.step()


def silence_allowed(settings: Settings, steps_done: int) -> float:
    """Return the time limit in seconds for the next step in checking an uploaded bot.

    `steps_done` is the number of steps of the check that have finished.
    """
    limits = settings.limits
    game = min(
        LONG_GAME * limits.move_time, (limits.game_time or 1e9) + LONG_GAME * limits.increment
    )
    by_step = {"found": 10.0, "builds": limits.build_time, "starts": limits.start_time}
    seconds = [by_step.get(step, limits.start_time + 2 * game + 5) for step in STEPS]
    # A cluster's worker reports all steps at the end.
    return _CROWDING * (sum(seconds) if settings.cluster else max(seconds[steps_done:][:1] or [10]))


class _Job:
    """A running upload check, practice run or comparison: its process, and its reports so far."""

    def __init__(
        self,
        kind: str,
        subject: Submission | Practice,
        findings: Callable[[], Iterator[Finding]],
        began: float,
    ) -> None:
        self.kind, self.subject = kind, subject
        self.began = self.heard = began
        self.bundle: Bundle | None = None
        self.steps: list[dict[str, Any]] = []
        self.connection, theirs = multiprocessing.Pipe(duplex=False)
        with theirs:
            self._process = processes.start(kind, partial(_send_all, findings, theirs))

    @property
    def key(self) -> tuple[str, int]:
        return self.kind, self.subject.id

    def read(self) -> Finding:
        try:
            finding: Finding = msgspec.msgpack.decode(self.connection.recv_bytes(), type=Finding)
        except (EOFError, OSError):
            return jobs.Failed("its process was killed. Is the computer short of memory?")
        return finding

    def close(self) -> None:
        processes.stop(self._process)
        self.connection.close()


class Intake:
    """Runs a contest's queued upload checks, practice games and version comparisons.

    Each such job has its own process, and its results are stored in the database.
    """

    def __init__(
        self, db: Database, path: Path, listener: Listener, clock: Callable[[], float] = monotonic
    ) -> None:
        self._db, self._path, self._listener, self._clock = db, path, listener, clock
        self._settings = store.load(db).settings
        self._jobs: list[_Job] = []
        self._tries = Counter[tuple[str, int]]()
        self._not_before: dict[tuple[str, int], float] = {}
        self._forecast_at = len(submissions.active_bots(db))

    def step(self) -> None:
        """Start waiting upload checks and practice games, and store what running ones reported."""
        self._settings = store.load(self._db).settings
        waiting = submissions.waiting(self._db)
        self._start_checks(waiting)
        self._start_practice()
        if all(job.kind == "check" and self._is_slow(job) for job in self._jobs):
            self._start_comparison()
        ready = wait([job.connection for job in self._jobs], _POLL)
        for job in list(self._jobs):
            if job.connection in ready:
                job.heard = self._clock()
                self._take(job, job.read())
            elif job.kind == "check" and all(one.id != job.subject.id for one in waiting):
                self._end(job)  # its entrant has been revoked
            elif self._clock() - job.heard > self._silence_allowed(job):
                self._end_late(job)

    def close(self) -> None:
        for job in list(self._jobs):
            self._end(job)

    @property
    def _cores(self) -> int:
        return min(self._settings.workers or system.usable_cores(), system.usable_cores())

    def _start_checks(self, waiting: list[Submission]) -> None:
        """Start checking the uploaded bots in `waiting`.

        One entrant's uploads are checked one after another, so that the newest is the one that ends
        up playing.
        """
        first_of = {submission.account: submission for submission in reversed(waiting)}
        for submission in sorted(first_of.values(), key=lambda one: one.id):
            running = self._running("check")
            quick = sum(not self._is_slow(job) for job in running)
            if quick >= self._cores or len(running) >= _CHECKS_PER_CORE * self._cores:
                return
            if self._may_start("check", submission):
                submissions.begin_check(self._db, submission)
                upload = self._upload(submission, submissions.upload_of(self._db, submission))
                conditions = self._settings.conditions(self._path)
                self._start("check", submission, partial(jobs.check_upload, conditions, upload))

    def _start_practice(self) -> None:
        """Start the next waiting request for practice games, if the computer has capacity.

        It has capacity if all practice runs in progress have turned out to be slow, and there are
        fewer of them than the number of cores or two, whichever is larger.
        """
        running = self._running("practice")
        if len(running) >= max(2, self._cores) or not all(map(self._is_slow, running)):
            return
        for practice in practices.waiting(self._db):
            if self._may_start("practice", practice):
                if opponent := self._opponent(practice):
                    conditions = self._settings.conditions(self._path)
                    conditions = structs.replace(conditions, max_time=PRACTICE_SECONDS)
                    upload = self._upload(practice, practices.content_of(self._db, practice))
                    job = partial(jobs.practise, conditions, upload, opponent)
                    self._start("practice", practice, job)
                else:
                    self._fail_practice(practice, "That opponent is no longer in the contest.")
                return

    def _start_comparison(self) -> None:
        for new in submissions.to_compare(self._db):
            if self._may_start("comparison", new):
                assert new.rival and new.report.against_last
                ours = load_bundle(self._db, new.bot)
                rival = load_bundle(self._db, Entrant(new.name, new.rival))
                conditions = structs.replace(
                    self._settings.conditions(self._path), max_time=self._compare_seconds(new)
                )
                asked = new.report.against_last
                job = partial(jobs.compare_with_last, conditions, ours, rival, asked)
                self._start("comparison", new, job)
                return

    def _take(self, job: _Job, finding: Finding) -> None:
        db, subject = self._db, job.subject
        match finding, subject:
            case jobs.Unpacked(bundle, notes), Submission():
                job.bundle = bundle
                submissions.add_to_report(db, subject, notes=notes)
            case jobs.StepDone(row), Submission():
                job.steps.append(row)
                submissions.add_to_report(db, subject, steps=job.steps)
            case jobs.Finished(), Submission():
                self._end(job)
                self._judge(subject, job)
            case jobs.Compared(outcome), Submission():
                self._end(job)
                self._tries[job.key] += 1
                no_games = outcome.result and not outcome.result.games
                if not (no_games and self._tries[job.key] < len(COMPARE_SECONDS)):
                    submissions.end_comparison(db, subject, outcome)
            case jobs.Practised(result), Practice():
                self._end(job)
                practices.finish(db, subject, result)
            case jobs.Failed(cause, by_host), _:
                self._end(job)
                self._try_again(job, cause, by_host=by_host)

    def _judge(self, submission: Submission, job: _Job) -> None:
        """Accept or reject `submission`, from the check results that `job` has reported."""
        needed = job.steps[: len(NEEDED_STEPS)]
        if failed := [step["cause"] for step in needed if step["status"] == "failed"]:
            self._reject(submission, failed[0])
        elif job.bundle is None or len(needed) < len(NEEDED_STEPS):
            allowed = duration_text(self._silence_allowed(job))
            self._reject(
                submission,
                f'The step "{STEPS[len(needed)]}" of its check did not end within {allowed}.',
            )
        else:
            self._accept(submission, job.bundle)

    def _end_late(self, job: _Job) -> None:
        self._end(job)
        if job.kind == "check" and isinstance(job.subject, Submission):
            if self._settings.cluster and job.bundle:
                self._try_again(job, "the cluster did not answer in time.", by_host=True)
            else:
                self._judge(job.subject, job)
        else:
            self._give_up(job, "it took too long")

    def _try_again(self, job: _Job, cause: str, *, by_host: bool) -> None:
        """Retry a failed background `job`, such as an upload's check, after a pause.

        Give up after too many tries. `cause` is logged. `by_host` says that the failure was that of
        the contest's computer. An upload's check is then never given up.
        """
        self._tries[job.key] += 1
        tries, subject = self._tries[job.key], job.subject
        self._not_before[job.key] = self._clock() + min(2.0**tries, _LONGEST_PAUSE)
        self._listener.warning(f"A {job.kind} for {subject.name} could not be done: {cause}")
        if job.kind == "check" and isinstance(subject, Submission) and (by_host or tries < _TRIES):
            submissions.queue_again(self._db, subject)
        elif tries >= _TRIES:
            self._give_up(job, "the contest's computer failed")

    def _give_up(self, job: _Job, why: str) -> None:
        subject = job.subject
        if isinstance(subject, Practice):
            self._fail_practice(subject, f"The practice run was stopped, because {why}. Try again.")
        elif job.kind == "check":
            self._reject(subject, _OUR_ERROR)
        elif asked := subject.report.against_last:
            submissions.end_comparison(self._db, subject, structs.replace(asked, problem=why))

    def _accept(self, submission: Submission, bundle: Bundle) -> None:
        try:
            submissions.accept(self._db, submission, bundle)
        except ArenaError as error:  # as when two versions' hashes start alike
            self._reject(submission, str(error))
            return
        self._listener.notice(f"{_title(submission)} is accepted, as {bundle.entrant}.")
        bots = len(submissions.active_bots(self._db))
        if bots >= max(5, 1.5 * self._forecast_at):
            self._forecast_at = bots
            self._listener.notice(forecast(self._settings, bots).text())

    def _reject(self, submission: Submission, cause: str) -> None:
        submissions.reject(self._db, submission, cause)
        self._listener.notice(f"{_title(submission)} is rejected: {gist(cause)}")

    def _fail_practice(self, practice: Practice, why: str) -> None:
        practices.finish(self._db, practice, PracticeResult(problem=Cause("load_failed", why)))

    def _opponent(self, practice: Practice) -> Bundle | None:
        name = practice.name if practice.opponent == practices.ACTIVE else practice.opponent
        if practice.opponent == practices.ACTIVE or name in accounts.house_names(self._db):
            for bot in submissions.active_bots(self._db):
                if bot.name == name:
                    return load_bundle(self._db, bot)
        path = sample_paths().get(practice.opponent)
        return freeze(practice.opponent, path) if path else None

    def _upload(self, subject: Submission | Practice, content: bytes) -> jobs.Upload:
        return jobs.Upload(
            subject.name, subject.filename, content, self._settings.storage_bytes // 2
        )

    def _compare_seconds(self, submission: Submission | Practice) -> float:
        return COMPARE_SECONDS[min(self._tries["comparison", submission.id], 2)]

    def _silence_allowed(self, job: _Job) -> float:
        if job.kind == "check":
            return silence_allowed(self._settings, len(job.steps))
        playing = PRACTICE_SECONDS if job.kind == "practice" else self._compare_seconds(job.subject)
        return _CROWDING * (playing + 10)

    def _may_start(self, kind: str, subject: Submission | Practice) -> bool:
        is_free = all(job.subject.account != subject.account for job in self._running(kind))
        return is_free and self._clock() >= self._not_before.get((kind, subject.id), 0)

    def _start(
        self, kind: str, subject: Submission | Practice, job: Callable[[], Iterator[Finding]]
    ) -> None:
        self._jobs.append(_Job(kind, subject, job, self._clock()))

    def _end(self, job: _Job) -> None:
        self._jobs.remove(job)
        job.close()

    def _running(self, kind: str) -> list[_Job]:
        return [job for job in self._jobs if job.kind == kind]

    def _is_slow(self, job: _Job) -> bool:
        return self._clock() > job.began + _QUICK


def _title(submission: Submission) -> str:
    return f"Upload {submission.id} of {submission.name}"


def _send_all(findings: Callable[[], Iterator[Finding]], connection: Connection) -> None:
    last: Finding = jobs.Finished()
    try:
        for finding in findings():
            connection.send_bytes(msgspec.msgpack.encode(finding))
    except (ArenaError, OSError, MemoryError, sqlite3.Error) as error:
        last = jobs.Failed(str(error))
    except Exception:
        last = jobs.Failed(traceback.format_exc(), by_host=False)
    connection.send_bytes(msgspec.msgpack.encode(last))
