"""Each upload, from its arrival to its place on the ladder. Every change is one transaction.

queued -> checking -> rejected
                   -> active <-> replaced
                      active  -> rejected, if the ladder benches it
"""

from hashlib import blake2b
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.contest import store
from arena.contest.accounts import Account
from arena.contest.refusals import Closed, Refused, TooMany
from arena.contest.settings import time_text
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.results.ratings import Comparison, Row
from arena.results.store.database import now, writing
from arena.results.store.runs import as_json
from arena.results.store.versions import save_version
from arena.roster.bundle import Bundle
from arena.text import counted

Status = Literal["queued", "checking", "active", "rejected", "replaced"]

WAITING_EACH: Final = 3
WAITING_IN_ALL: Final = 200
_WAITING: Final = "status IN ('queued', 'checking')"


class AgainstLast(Struct, frozen=True):
    """What `arena compare` says of a submission and the one that it replaced."""

    number: int  # of that one
    result: Comparison | None = None  # None while it is to come, or if there can be none
    by_faults: bool = False
    problem: str = ""

    @property
    def text(self) -> str:
        other, result = f"upload {self.number}", self.result
        if result is None:
            why = self.problem or "that takes a few seconds"
            return f"Not compared with {other}{'' if self.problem else ' yet'}: {why}."
        verdict = {
            "equal": f"As good as {other}",
            "undecided": f"Too close to {other} to call",
        }.get(result.verdict, f"{result.verdict.capitalize()} than {other}")
        return (
            f"{verdict}{', largely through faults' * self.by_faults}: {result.difference:+.1%} "
            f"on a fair share (95% range {result.low:+.1%} to {result.high:+.1%}), over "
            f"{counted(result.games, 'game')} between the two."
        )


class Report(Struct, frozen=True, omit_defaults=True):
    """All that an entrant is told of a submission, and nobody else is."""

    notes: list[str] = []  # what was chosen, mended or left out of the upload
    steps: list[dict[str, Any]] = []  # the rows of `arena check --format json`
    against_last: AgainstLast | None = None
    last_row: Row | None = None  # on the ladder, when it left
    benched: Cause | None = None


class Submission(Struct, frozen=True, kw_only=True):
    id: int
    account: int
    name: str
    number: int
    received: str
    filename: str
    status: Status
    version: str | None
    activated: int | None
    cause: str | None
    rival: str | None
    report: Report

    @property
    def bot(self) -> Entrant:
        assert self.version is not None
        return Entrant(self.name, self.version)

    @property
    def can_return(self) -> bool:
        return self.status == "replaced" and self.version is not None

    def summary(self) -> dict[str, Any]:
        """What `GET /api/submissions/ID` gives."""
        own = ("id", "status", "cause", "name", "number", "received", "filename", "version")
        return {key: getattr(self, key) for key in own} | structs.asdict(self.report)


def receive(db: Database, account: Account, filename: str, content: bytes) -> Submission:
    """Once this returns, the upload is on the disk."""
    with writing(db):
        check_open(db)
        table = db.table("submissions")
        if table.count_where(f"{_WAITING} AND account = ?", [account.id]) >= WAITING_EACH:
            raise TooMany(
                f"{WAITING_EACH} of your uploads are waiting for their check. Send this one again "
                "when they are done."
            )
        if table.count_where(_WAITING) >= WAITING_IN_ALL:
            raise TooMany(f"{WAITING_IN_ALL} uploads are waiting. Send yours again in a minute.")
        submission = _add(db, account, filename)
        db.execute("INSERT INTO uploads VALUES (?, ?)", [submission.id, content])
    return submission


def check_open(db: Database) -> None:
    settings = store.load(db).settings
    if settings.closes and settings.closed:
        raise Closed(f"Entries closed at {time_text(settings.closes)}. Your active version stays.")


def enter_house_bot(db: Database, account: Account, bundle: Bundle) -> None:
    with writing(db):
        if bundle.entrant not in (one.bot for one in _active_of(db, account.id)):
            save_version(db, bundle, present=False)
            submission = _add(db, account, bundle.main_file)
            _set(db, submission, version=bundle.entrant.version)
            _activate(db, submission)


def find(db: Database, id: int) -> Submission | None:
    return next(iter(_select(db, "submissions.id = ?", id)), None)


def of_account(db: Database, account: Account) -> list[Submission]:
    """The newest first."""
    return _select(db, "account = ?", account.id)[::-1]


def fingerprint(db: Database, account: Account) -> str:
    """Changes whenever the account's submissions do."""
    query = "SELECT id, status, version, length(report) FROM submissions WHERE account = ?"
    state = as_json(db.execute(query, [account.id]).fetchall())
    return blake2b(state.encode(), digest_size=8).hexdigest()


def waiting(db: Database) -> list[Submission]:
    return _select(db, _WAITING)


def to_compare(db: Database) -> list[Submission]:
    return _select(db, "status = 'active' AND rival IS NOT NULL")


def active_bots(db: Database) -> set[Entrant]:
    rows = db.execute(
        "SELECT name, version FROM submissions JOIN accounts ON accounts.id = account "
        "WHERE status = 'active' AND NOT revoked"
    )
    return {Entrant(name, version) for name, version in rows}


def upload_of(db: Database, submission: Submission) -> bytes:
    content: bytes = db.table("uploads").get(submission.id)["content"]
    return content


def begin_check(db: Database, submission: Submission) -> None:
    _set(db, submission, status="checking", report=as_json(Report()))


def add_to_report(db: Database, submission: Submission, **parts: Any) -> None:
    with writing(db):
        if current := find(db, submission.id):
            _set(db, current, report=as_json(structs.replace(current.report, **parts)))


def reject(db: Database, submission: Submission, cause: str) -> None:
    with writing(db):
        _set(db, submission, status="rejected", cause=cause)
        db.table("uploads").delete(submission.id)


def accept(db: Database, submission: Submission, bundle: Bundle) -> None:
    version = bundle.entrant.version
    with writing(db):
        save_version(db, bundle, present=False)
        _set(db, submission, version=version)
        db.table("uploads").delete(submission.id)
        for last in _active_of(db, submission.account):
            if last.version != version:
                _set(db, submission, rival=last.version)
                add_to_report(db, submission, against_last=AgainstLast(last.number))
        _activate(db, submission)


def end_comparison(db: Database, submission: Submission, outcome: AgainstLast) -> None:
    with writing(db):
        add_to_report(db, submission, against_last=outcome)
        _set(db, submission, rival=None)


def go_back(db: Database, submission: Submission) -> None:
    with writing(db):
        check_open(db)
        current = find(db, submission.id)
        if current and current.can_return:
            _activate(db, current)
        elif not (current and current.status == "active"):
            raise Refused("That version cannot play: it was rejected, or is no longer kept.")


def bench(db: Database, bot: Entrant, cause: Cause) -> None:
    """Rejects a version after all. If it was active, the last good one takes its place."""
    with writing(db):
        for one in _select(db, "name = ? AND version = ?", bot.name, bot.version):
            _set(db, one, status="rejected", cause=f"It was benched: {cause}")
            _give_up_comparison(db, one)
            add_to_report(db, one, benched=cause)
        own = _select(db, "name = ?", bot.name)
        good = [one for one in own if one.can_return]
        if good and all(one.status != "active" for one in own):
            _activate(db, max(good, key=lambda one: one.activated or 0))


def keep_last_row(db: Database, row: Row) -> None:
    with writing(db):
        for one in _select(db, "name = ? AND version = ?", row.bot, row.version):
            add_to_report(db, one, last_row=row)


def _add(db: Database, account: Account, filename: str) -> Submission:
    (id,) = db.execute(
        "INSERT INTO submissions (account, number, received, filename, status, report) "
        "SELECT :account, coalesce(max(number), 0) + 1, :now, :filename, 'queued', '{}' "
        "FROM submissions WHERE account = :account RETURNING id",
        {"account": account.id, "now": now(), "filename": filename},
    ).fetchall()[0]
    return _select(db, "submissions.id = ?", id)[0]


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
    """The oldest first."""
    rows = db.query(
        "SELECT submissions.*, name FROM submissions JOIN accounts ON accounts.id = account "
        f"WHERE {condition} ORDER BY submissions.id",
        values,
    )
    return [
        msgspec.convert(row | {"report": msgspec.json.decode(row["report"])}, Submission)
        for row in rows
    ]
