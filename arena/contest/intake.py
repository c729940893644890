"""Has each upload checked, in the order of arrival, and then compared with the last version.

A check that is slow soon stops counting against the cores, so a quick one does not wait for it.
"""

import glob
import multiprocessing
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from time import monotonic
from typing import Final

import msgspec
from msgspec import structs
from sqlite_utils import Database

from arena import system
from arena.contest import checks, processes, store, submissions
from arena.contest.checks import Finding
from arena.contest.submissions import Submission
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.results.store.database import open_database
from arena.results.store.versions import load_bundle
from arena.roster.bundle import Bundle
from arena.runs.listener import Listener
from arena.text import gist

_POLL: Final = 0.1  # seconds
_QUICK: Final = 1.0  # seconds for which a check counts against the cores
_CHECKS_PER_CORE: Final = 5
_TRIES: Final = 3
_OUR_FAULT: Final = (
    "The contest's computer could not check it, which need not be the bot's fault. Send it again, "
    "and tell the organiser if this repeats."
)


def run_intake(path: Path, listener: Listener) -> None:
    """Never returns."""
    with open_database(path, "request") as db, closing(Intake(db, path, listener)) as intake:
        while True:
            intake.step()


class _Job:
    def __init__(self, submission: Submission, findings: Callable[[], Iterator[Finding]]) -> None:
        self.submission, self.began = submission, monotonic()
        self.is_check = submission.status != "active"
        self.connection, theirs = multiprocessing.Pipe(duplex=False)
        with theirs:
            self._process = processes.start("check", partial(_send_all, findings, theirs))

    def read(self) -> Finding:
        try:
            finding: Finding = msgspec.msgpack.decode(self.connection.recv_bytes(), type=Finding)
        except (EOFError, OSError):
            return checks.HostFailed("its process was killed. Is the host short of memory?")
        return finding

    def close(self) -> None:
        processes.stop(self._process)
        self.connection.close()


class Intake:
    def __init__(self, db: Database, path: Path, listener: Listener) -> None:
        self._db, self._listener = db, listener
        self._conditions = store.load(db).settings.conditions(path)
        # Beside the database, which is where no bot can read.
        self._scratch = path.with_name(f"{path.name}.compare")
        self._cores = min(self._conditions.workers or system.usable_cores(), system.usable_cores())
        self._jobs: list[_Job] = []
        self._failures = Counter[int]()  # by submission

    def step(self) -> None:
        self._start_checks()
        if all(job.is_check and _is_slow(job) for job in self._jobs):
            self._start_comparison()
        ready = wait([job.connection for job in self._jobs], _POLL)
        for job in [job for job in self._jobs if job.connection in ready]:
            self._take(job, job.read())

    def close(self) -> None:
        for job in list(self._jobs):
            self._end(job)

    def _start_checks(self) -> None:
        """One at a time for each entrant, so that their last upload is the one that stays."""
        for submission in submissions.waiting(self._db):
            running = [job for job in self._jobs if job.is_check]
            quick = sum(not _is_slow(job) for job in running)
            if quick >= self._cores or len(running) >= _CHECKS_PER_CORE * self._cores:
                return
            if all(job.submission.account != submission.account for job in running):
                submissions.begin_check(self._db, submission)
                content = submissions.upload_of(self._db, submission)
                job = partial(checks.check_upload, self._conditions, submission, content)
                self._jobs.append(_Job(submission, job))

    def _start_comparison(self) -> None:
        for new in submissions.to_compare(self._db)[:1]:
            assert new.rival and new.report.against_last
            ours = load_bundle(self._db, new.bot)
            rival = load_bundle(self._db, Entrant(new.name, new.rival))
            self._remove_scratch()
            apart = structs.replace(self._conditions, db=self._scratch)
            job = partial(checks.compare_with_last, apart, ours, rival, new.report.against_last)
            self._jobs.append(_Job(new, job))

    def _take(self, job: _Job, finding: Finding) -> None:
        db, submission = self._db, job.submission
        if isinstance(finding, checks.Progress):
            submissions.add_to_report(db, submission, notes=finding.notes, steps=finding.steps)
            return
        self._end(job)
        match finding:
            case checks.Passed(bundle):
                self._accept(submission, bundle)
            case checks.Rejected(cause):
                self._reject(submission, cause)
            case checks.Compared(outcome):
                submissions.end_comparison(db, submission, outcome)
            case checks.HostFailed(cause):
                self._listener.warning(f"{_title(submission)} could not be tried: {cause}")
                self._failures[submission.id] += 1
                if self._failures[submission.id] >= _TRIES:
                    self._give_up(job)

    def _accept(self, submission: Submission, bundle: Bundle) -> None:
        try:
            submissions.accept(self._db, submission, bundle)
        except ArenaError as error:  # as when two versions' hashes start alike
            self._reject(submission, str(error))
        else:
            self._listener.notice(f"{_title(submission)} is active, as {bundle.entrant}.")

    def _reject(self, submission: Submission, cause: str) -> None:
        submissions.reject(self._db, submission, cause)
        self._listener.notice(f"{_title(submission)} is rejected: {gist(cause)}")

    def _give_up(self, job: _Job) -> None:
        submission = job.submission
        del self._failures[submission.id]
        if job.is_check:
            self._reject(submission, _OUR_FAULT)
        elif asked := submission.report.against_last:
            failed = structs.replace(asked, problem="the contest's computer failed")
            submissions.end_comparison(self._db, submission, failed)

    def _end(self, job: _Job) -> None:
        self._jobs.remove(job)
        job.close()
        if not job.is_check:
            self._remove_scratch()

    def _remove_scratch(self) -> None:
        for file in self._scratch.parent.glob(f"{glob.escape(self._scratch.name)}*"):
            file.unlink(missing_ok=True)


def _is_slow(job: _Job) -> bool:
    return monotonic() > job.began + _QUICK


def _title(submission: Submission) -> str:
    return f"Upload {submission.number} of {submission.name}"


def _send_all(findings: Callable[[], Iterator[Finding]], connection: Connection) -> None:
    try:
        for finding in findings():
            connection.send_bytes(msgspec.msgpack.encode(finding))
    except Exception as error:
        cause = str(error) if isinstance(error, ArenaError) else traceback.format_exc()
        connection.send_bytes(msgspec.msgpack.encode(checks.HostFailed(cause)))
