"""Stores each upload and its status. Every change of status is one transaction.

queued -> checking -> rejected
                   -> active <-> replaced
                      active  -> rejected, if the ladder benches it
"""

from collections.abc import Collection
from hashlib import blake2b
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.contest import store
from arena.contest.refusals import Closed, Refused, TooMany
from arena.contest.settings import time_text
from arena.contest.store.accounts import Account
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.results.ratings import Comparison, Row
from arena.results.store import pruning
from arena.results.store.database import now, writing
from arena.results.store.runs import as_json
from arena.results.store.versions import save_version, stored_bytes
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.text import counted

Status = Literal["queued", "checking", "active", "rejected", "replaced"]

WAITING_EACH: Final = 3
WAITING_IN_ALL: Final = 200
_SUPERSEDED: Final = ("replaced", "rejected")
_WAITING: Final = "status IN ('queued', 'checking')"


class AgainstLast(Struct, frozen=True):
    """How an entrant's new bot version scored against the version that it replaced."""

    number: int  # the id of that earlier submission
    result: Comparison | None = None  # None until the games are played, or if they cannot be
    by_faults: bool = False
    problem: str = ""  # why there will be no result

    @property
    def text(self) -> str:
        """The comparison's result in words, for the page "My bot"."""
        other, result = f"upload {self.number}", self.result
        if result is None or not result.games:
            if result is None and not self.problem:
                return f"Not compared with {other} yet. That takes a few seconds."
            return f"Not compared with {other}: {self.problem or 'no game finished in time'}."
        verdict = {
            "equal": f"As good as {other}",
            "undecided": f"No clear difference from {other}",
        }.get(result.verdict, f"{result.verdict.capitalize()} than {other}")
        return (
            f"{verdict}{', mostly because of errors' * self.by_faults}. In "
            f"{counted(result.games, 'game')} between the two, this version scored "
            f"{result.difference:+.1%} compared with an even result (95% range {result.low:+.1%} "
            f"to {result.high:+.1%})."
        )


class Report(Struct, frozen=True, omit_defaults=True):
    """The check results and other notes about one uploaded bot. Only its author sees them."""

    notes: list[str] = []  # what was chosen, fixed or left out of the upload
    steps: list[dict[str, Any]] = []  # the rows of `arena check --format json`
    against_last: AgainstLast | None = None
    last_row: Row | None = None  # its row on the ladder when it left
    benched: Cause | None = None
    host_failures: int = 0  # checks that could not be done, through no fault of the bot
    overtaken: bool = False  # while it waited, its author went back or the final began


class Submission(Struct, frozen=True, kw_only=True):
    """One bot that an entrant uploaded to a contest. Users see it as "upload" and its `id`."""

    id: int
    account: int
    name: str
    number: int  # how many uploads its author had made, with this one
    received: str
    filename: str
    status: Status
    version: str | None
    activated: int | None
    cause: str | None
    rival: str | None
    request_key: str | None
    report: Report

    @property
    def bot(self) -> Entrant:
        assert self.version is not None
        return Entrant(self.name, self.version)

    @property
    def can_return(self) -> bool:
        return self.status == "replaced" and self.version is not None

    def summary(self) -> dict[str, Any]:
        """Return the answer to `GET /api/submissions/ID`."""
        own = ("id", "status", "cause", "name", "received", "filename", "version")
        values = {key: getattr(self, key) for key in own} | {"number": self.id}
        return values | structs.asdict(self.report)


def receive(
    db: Database, account: Account, filename: str, content: bytes, request_key: str | None = None
) -> Submission:
    """Store an upload and queue it for its check. When this returns, the upload is on the disk.

    A request with the same `request_key` as the entrant's last one is a double click, and gets the
    submission that the first one made.
    """
    with writing(db):
        for last in of_account(db, account)[:1]:
            if request_key and last.request_key == request_key and last.status not in _SUPERSEDED:
                return last
        check_open(db)
        table = db.table("submissions")
        if table.count_where(f"{_WAITING} AND account = ?", [account.id]) >= WAITING_EACH:
            raise TooMany(
                f"{WAITING_EACH} of your uploads are waiting for their check. Send this one again "
                "when they are done."
            )
        if len(waiting(db)) >= WAITING_IN_ALL:
            raise TooMany(f"{WAITING_IN_ALL} uploads are waiting. Send yours again in a minute.")
        submission = _add(db, account, filename, request_key)
        db.execute("INSERT INTO uploads VALUES (?, ?)", [submission.id, content])
    return submission


def check_open(db: Database) -> None:
    """Raise `Closed` if the contest no longer accepts uploads."""
    settings = store.load(db).settings
    if settings.closes and settings.closed:
        raise Closed(
            f"Entries closed at {time_text(settings.closes)}. Your active version is unchanged."
        )


def enter_house_bot(db: Database, account: Account, bundle: Bundle) -> None:
    with writing(db):
        if bundle.entrant not in (one.bot for one in _active_of(db, account.id)):
            save_version(db, bundle, present=False)
            submission = _add(db, account, bundle.main_file)
            _set(db, submission, version=bundle.entrant.version)
            _activate(db, submission)


def retire_house_bots(db: Database, *, keep: Collection[str]) -> None:
    """Take the organiser's own bots out of the live ranking, except those named in `keep`."""
    for submission in _select(db, "house AND status = 'active'"):
        if submission.name not in keep:
            _set(db, submission, status="replaced")


def find(db: Database, id: int) -> Submission | None:
    return next(iter(_select(db, "submissions.id = ?", id)), None)


def of_account(db: Database, account: Account) -> list[Submission]:
    """Return the account's submissions, the newest first."""
    return _select(db, "account = ?", account.id)[::-1]


def fingerprint(db: Database, account: Account) -> str:
    """Return a text that changes whenever the account's submissions change."""
    query = "SELECT id, status, version, length(report) FROM submissions WHERE account = ?"
    state = as_json(db.execute(query, [account.id]).fetchall())
    return blake2b(state.encode(), digest_size=8).hexdigest()


def waiting(db: Database) -> list[Submission]:
    """Return the uploads that have not been checked yet, except those of revoked entrants."""
    return _select(db, f"{_WAITING} AND NOT revoked")


def to_compare(db: Database) -> list[Submission]:
    return _select(db, "status = 'active' AND rival IS NOT NULL")


def active_bots(db: Database) -> set[Entrant]:
    # Every page asks for this. In one row, it waits for Python's lock once, and not for each bot.
    (rows,) = db.execute(
        "SELECT json_group_array(json_array(name, version)) FROM submissions "
        "JOIN accounts ON accounts.id = account WHERE status = 'active' AND NOT revoked"
    ).fetchone()
    return {Entrant(name, version) for name, version in msgspec.json.decode(rows)}


def upload_of(db: Database, submission: Submission) -> bytes:
    content: bytes = db.table("uploads").get(submission.id)["content"]
    return content


def begin_check(db: Database, submission: Submission) -> None:
    with writing(db):
        _set(db, submission, status="checking")
        add_to_report(db, submission, notes=[], steps=[])


def queue_again(db: Database, submission: Submission) -> None:
    """Put an upload back in the queue of checks, after the server failed to run its check."""
    with writing(db):
        _set(db, submission, status="queued")
        failures = submission.report.host_failures + 1
        add_to_report(db, submission, notes=[], steps=[], host_failures=failures)


def add_to_report(db: Database, submission: Submission, **parts: Any) -> None:
    with writing(db):
        if current := find(db, submission.id):
            _set(db, current, report=as_json(structs.replace(current.report, **parts)))


def reject(db: Database, submission: Submission, cause: str) -> None:
    with writing(db):
        _set(db, submission, status="rejected", cause=cause)
        db.table("uploads").delete(submission.id)


def accept(db: Database, submission: Submission, bundle: Bundle) -> None:
    """Store `bundle`, the bot in an upload that passed its check, as the entrant's playing version.

    The bot is stored but does not play if, while it was waiting, its author went back to another
    version or the final began.
    """
    version = bundle.entrant.version
    with writing(db):
        save_version(db, bundle, present=False)
        _set(db, submission, version=version)
        db.table("uploads").delete(submission.id)
        if (current := find(db, submission.id)) and current.report.overtaken:
            _set(db, submission, status="replaced")
        else:
            for last in _active_of(db, submission.account):
                if last.version != version:
                    _set(db, submission, rival=last.version)
                    add_to_report(db, submission, against_last=AgainstLast(last.id))
            _activate(db, submission)
        _fit_storage(db, submission)
        # The editor shows the active version when there is no draft, and so follows later uploads.
        db.execute(
            "DELETE FROM drafts WHERE account = ? AND CAST(source AS BLOB) = ?",
            [submission.account, bundle.files.get(MAIN_FILE, b"")],
        )


def end_comparison(db: Database, submission: Submission, outcome: AgainstLast) -> None:
    with writing(db):
        add_to_report(db, submission, against_last=outcome)
        _set(db, submission, rival=None)


def go_back(db: Database, submission: Submission) -> None:
    """Make an entrant's earlier `submission` the version that plays in the contest again.

    Uploads that are still waiting for their check will not replace it.
    """
    with writing(db):
        check_open(db)
        current = find(db, submission.id)
        if current and current.can_return:
            _activate(db, current)
        elif not (current and current.status == "active"):
            raise Refused("That version cannot play: it was rejected, or is no longer kept.")
        for later in _select(db, f"{_WAITING} AND account = ?", submission.account):
            add_to_report(db, later, overtaken=True)


def bench(db: Database, bot: Entrant, cause: Cause) -> None:
    """Reject the version `bot`, which kept failing in the contest's games because of `cause`.

    Its entrant's last good version, if there is one, plays instead.
    """
    with writing(db):
        for one in _select(db, "name = ? AND version = ?", bot.name, bot.version):
            _set(
                db, one, status="rejected", cause=f"It was benched (taken off the ladder): {cause}"
            )
            _give_up_comparison(db, one)
            add_to_report(db, one, benched=cause)
        own = _select(db, "name = ?", bot.name)
        good = [one for one in own if one.can_return]
        if good and all(one.status != "active" for one in own):
            _activate(db, max(good, key=lambda one: one.activated or 0))


def keep_last_row(db: Database, row: Row) -> None:
    """Save `row`, a bot version's last rank and score, before it leaves the live ranking."""
    with writing(db):
        for one in _select(db, "name = ? AND version = ?", row.bot, row.version):
            add_to_report(db, one, last_row=row)


def _add(db: Database, account: Account, filename: str, key: str | None = None) -> Submission:
    added = db.execute(
        "INSERT INTO submissions (account, number, received, filename, status, report, "
        "request_key) "
        "SELECT :account, coalesce(max(number), 0) + 1, :now, :filename, 'queued', '{}', :key "
        "FROM submissions WHERE account = :account",
        {"account": account.id, "now": now(), "filename": filename, "key": key},
    )
    return _select(db, "submissions.id = ?", added.lastrowid)[0]


def _fit_storage(db: Database, newest: Submission) -> None:
    """Delete the files of an entrant's oldest versions until the rest fit into --max-storage.

    `newest` is that entrant's latest upload. Its files and those of the active version are kept."""
    own = _select(db, "account = ? AND version NOTNULL", newest.account)
    needed = {one.version for one in own if one.status == "active" or one.id == newest.id}
    needed |= {one.rival for one in own}
    room = store.load(db).settings.storage_bytes
    for old in sorted(own, key=lambda one: one.activated or 0):
        if old.version not in needed and stored_bytes(db, newest.name) > room:
            db.execute(
                "UPDATE submissions SET version = NULL WHERE account = ? AND version = ?",
                [old.account, old.version],
            )
            pruning.drop_files(db, [old.bot])


def _activate(db: Database, submission: Submission) -> None:
    for last in _active_of(db, submission.account):
        _set(db, last, status="replaced")
        _give_up_comparison(db, last)
    query = "SELECT coalesce(max(activated), 0) + 1 FROM submissions WHERE account = ?"
    (turn,) = db.execute(query, [submission.account]).fetchone()
    _set(db, submission, status="active", activated=turn)


def _give_up_comparison(db: Database, submission: Submission) -> None:
    if submission.rival and (asked := submission.report.against_last):
        end_comparison(db, submission, structs.replace(asked, problem="it left the ladder first"))


def _active_of(db: Database, account: int) -> list[Submission]:
    return _select(db, "account = ? AND status = 'active'", account)


def _set(db: Database, submission: Submission, **columns: object) -> None:
    changes = ", ".join(f"{name} = :{name}" for name in columns)
    with writing(db):
        db.execute(
            f"UPDATE submissions SET {changes} WHERE id = :id", columns | {"id": submission.id}
        )


def _select(db: Database, condition: str, *values: object) -> list[Submission]:
    """Return the submissions that meet an SQL condition, the oldest first."""
    rows = db.query(
        "SELECT submissions.*, name FROM submissions JOIN accounts ON accounts.id = account "
        f"WHERE {condition} ORDER BY submissions.id",
        values,
    )
    return [
        msgspec.convert(row | {"report": msgspec.json.decode(row["report"])}, Submission)
        for row in rows
    ]
