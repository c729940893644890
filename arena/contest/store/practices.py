"""Stores each entrant's draft from the editor, and their unrated practice runs."""

from typing import Any, Final

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.contest.refusals import TooMany
from arena.contest.store.accounts import Account
from arena.records.causes import Cause
from arena.records.games import StoredGame
from arena.results.store.database import writing
from arena.results.store.runs import as_json

ACTIVE: Final = "active"
"""As an opponent, this name means the entrant's own active version."""
KEPT_EACH: Final = 5
WAITING_EACH: Final = 2


class PracticeFault(Struct, frozen=True):
    """How often the bot made one kind of error, with the first such error as an example."""

    count: int
    cause: Cause


class PracticeResult(Struct, frozen=True, kw_only=True):
    """The outcome of an entrant's unrated practice games. If `problem` is set, it has no score."""

    problem: Cause | None = None
    score: float | None = None
    low: float | None = None
    high: float | None = None
    games: int = 0
    fair_share: float = 0.5
    faults: list[PracticeFault] = []
    lost_game: StoredGame | None = None  # without the opponent's output and tracebacks
    seat: int = 0  # the entrant's seat in that game

    @property
    def verdict(self) -> str:
        """Whether the bot did "better" or "worse" than its opponent, or else "undecided"."""
        if self.low is not None and self.low > self.fair_share:
            return "better"
        return "worse" if self.high is not None and self.high < self.fair_share else "undecided"


class Practice(Struct, frozen=True):
    """An entrant's request to try a bot in unrated games against one opponent.

    `result` is None until the games have been played.
    """

    id: int
    account: int
    name: str
    opponent: str
    filename: str
    after_upload: int  # the id of the newest upload in the contest when this was requested
    result: PracticeResult | None

    def summary(self) -> dict[str, Any]:
        """Return the answer to `GET /api/practice/ID`."""
        result = self.result or PracticeResult()
        status = "queued" if self.result is None else "failed" if result.problem else "done"
        figures = {key: getattr(result, key) for key in ("score", "low", "high", "games")}
        return {
            "id": self.id,
            "status": status,
            "opponent": self.opponent,
            **figures,
            "verdict": result.verdict,
            "cause": result.problem and result.problem.detail,
            "faults": [{"count": one.count, "cause": one.cause.detail} for one in result.faults],
        }


def save_draft(db: Database, account: Account, source: str) -> None:
    with writing(db):
        db.execute("INSERT OR REPLACE INTO drafts VALUES (?, ?)", [account.id, source])


def draft_of(db: Database, account: Account) -> str | None:
    row = db.execute("SELECT source FROM drafts WHERE account = ?", [account.id]).fetchone()
    return row[0] if row else None


def request(
    db: Database, account: Account, opponent: str, filename: str, content: bytes
) -> Practice:
    """Queue unrated practice games between an uploaded bot and the bot named `opponent`.

    `filename` and `content` are the upload. If `account` has the same request waiting already,
    return that one.
    """
    with writing(db):
        same = "account = ? AND opponent = ? AND content = ?"
        if repeated := _select(db, same, account.id, opponent, content):
            return repeated[0]
        if len(_select(db, "account = ? AND result IS NULL", account.id)) >= WAITING_EACH:
            raise TooMany("Your earlier practice runs are not finished yet. Wait for them first.")
        added = db.execute(
            "INSERT INTO practices SELECT NULL, ?, ?, ?, coalesce(max(id), 0), ?, NULL "
            "FROM submissions",
            [account.id, opponent, filename, content],
        )
        db.execute(
            "DELETE FROM practices WHERE id IN "
            "(SELECT id FROM practices WHERE account = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            [account.id, KEPT_EACH],
        )
        return _select(db, "practices.id = ?", added.lastrowid)[0]


def waiting(db: Database) -> list[Practice]:
    return _select(db, "result IS NULL AND NOT revoked")


def of_account(db: Database, account: Account) -> list[Practice]:
    """Return the account's practice runs, the newest first."""
    return _select(db, "account = ?", account.id)[::-1]


def fingerprint(db: Database, account: Account) -> str:
    """Return a text that changes whenever the account's practice runs change."""
    query = "SELECT max(id), count(*) - count(result) FROM practices WHERE account = ?"
    return "-{}-{}".format(*db.execute(query, [account.id]).fetchone())


def content_of(db: Database, practice: Practice) -> bytes:
    content: bytes = db.table("practices").get(practice.id)["content"]
    return content


def finish(db: Database, practice: Practice, result: PracticeResult) -> None:
    with writing(db):
        db.execute(
            "UPDATE practices SET content = NULL, result = ? WHERE id = ?",
            [as_json(result), practice.id],
        )


def _select(db: Database, condition: str, *values: object) -> list[Practice]:
    rows = db.execute(
        "SELECT practices.id, account, name, opponent, filename, after_upload, result "
        "FROM practices "
        f"JOIN accounts ON accounts.id = account WHERE {condition} ORDER BY practices.id",
        values,
    )
    decode = msgspec.json.Decoder(PracticeResult).decode
    return [
        Practice(id, account, name, opponent, filename, after, decode(result) if result else None)
        for id, account, name, opponent, filename, after, result in rows
    ]
