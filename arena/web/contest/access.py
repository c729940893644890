"""Identifies who makes a request to a contest's site, and applies the rate limits."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from hashlib import sha256
from ipaddress import IPv6Address, IPv6Network, ip_address
from math import ceil
from pathlib import Path, PureWindowsPath
from threading import Lock
from time import monotonic, time
from typing import Final

from flask import Flask, g, request, session
from limits import RateLimitItem, RateLimitItemPerDay, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from sqlite_utils import Database

from arena.contest import store
from arena.contest.refusals import Refused, TooLarge, TooMany, Unavailable, Unknown
from arena.contest.store import accounts, practices, submissions
from arena.contest.store.accounts import Account
from arena.contest.store.practices import Practice
from arena.contest.store.submissions import Submission
from arena.results.store.database import open_database
from arena.search.sample_bots import LEVELS, sample_paths
from arena.text import counted, duration_text, printable

# These limits apply to each IP address. A class behind one router shares an address.
WRONG_TRIES: Final = RateLimitItemPerMinute(20)
JOINS: Final = (RateLimitItemPerMinute(20), RateLimitItemPerDay(100))
NEW_HANDS: Final = RateLimitItemPerMinute(120)
# These limits apply to each entrant.
DRAFTS_SAVED: Final = RateLimitItemPerMinute(150)
PAGES_OF_GAMES: Final = RateLimitItemPerMinute(600)

LONGEST_DRAFT: Final = 1 << 20  # bytes
_LONGEST_FILE_NAME: Final = 200
_WRITES_PAUSED_FOR: Final = 2.0  # seconds after the database has refused a write


class Shared:
    """What all requests share: the rate limits, and the lock for writing to the database."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.limiter = MovingWindowRateLimiter(MemoryStorage())
        self._turn = Lock()
        self._paused_until = 0.0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Let one request at a time write to the contest's database.

        Raise `Unavailable` if the database is locked or full.

        After a failure, the requests that are waiting fail at once, so that they free their
        threads.
        """
        unavailable = Unavailable(
            "The contest cannot save anything right now, so this was not saved. Try again in a "
            "moment, and tell the organiser if the problem continues."
        )
        with self._turn:
            if monotonic() < self._paused_until:
                raise unavailable
            try:
                yield
            except sqlite3.OperationalError:
                self._paused_until = monotonic() + _WRITES_PAUSED_FOR
                raise unavailable from None


class Visit:
    """Gives one request access to the contest, with the rights and limits of its sender."""

    def __init__(self, shared: Shared) -> None:
        self._shared, self._limiter = shared, shared.limiter
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def db(self) -> Database:
        return self._opened.enter_context(open_database(self._shared.path, "request"))

    @cached_property
    def contest(self) -> store.Contest:
        return store.load(self.db)

    @property
    def token(self) -> str:
        """The sign-in token in the request's header or cookie, or "" if there is none.

        The routes in api.py ignore the cookie.

        The cookie holds the token itself, so a copy of the database is not enough to sign in.
        """
        scheme, _, sent = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return sent.strip()
        return "" if request.blueprint == "api" else str(session.get("token", ""))

    @cached_property
    def account(self) -> Account | None:
        return accounts.with_token(self.db, self.token) if self.token else None

    @property
    def opponents(self) -> dict[str, str]:
        """The opponents that the entrant can practise against, each with a description."""
        active = {bot.name for bot in submissions.active_bots(self.db)}
        house = {name: "A house bot." for name in accounts.house_names(self.db) if name in active}
        own = (
            {practices.ACTIVE: "Your active version."}
            if self.required_account().name in active
            else {}
        )
        return LEVELS | house | own

    def required_account(self) -> Account:
        """Return the account that sent this request. Raise `Refused` if nobody is signed in."""
        if self.account is None:
            raise self._wrong_token(self.token)
        return self.account

    def own_submission(self, id: int) -> Submission | None:
        account, found = self.required_account(), submissions.find(self.db, id)
        return found if found and found.account == account.id else None

    def own_practice(self, id: int) -> Practice | None:
        own = practices.of_account(self.db, self.required_account())
        return next((practice for practice in own if practice.id == id), None)

    def sign_in(self, token: str) -> None:
        if accounts.with_token(self.db, token) is None:
            raise self._wrong_token(token)
        session.permanent, session["token"] = True, token

    def prepare_to_join(self) -> None:
        """Give the visitor's browser a secret, before it sends the form for joining the contest.

        `accounts.join` derives the new account's sign-in token from that secret.
        """
        session.setdefault("join", secrets.token_hex(20))

    def join(self, code: str, name: str) -> None:
        """Create a contest account called `name` if `code` is the join code, and sign it in.

        After too many wrong codes, even the right code is refused.
        """
        key = ("join", address())
        self._test(WRONG_TRIES, key, "Too many wrong join codes came from your network.")
        if not accounts.is_join_code(self.contest.settings, code):
            self._limiter.hit(WRONG_TRIES, *key)
            raise Unknown("That is not the join code. Ask the contest's organiser for it.")
        self.prepare_to_join()
        with self._shared.writing():
            for limit in JOINS:
                self._test(
                    limit, ("joined", address()), "Too many people joined from your network."
                )
            token = accounts.join(self.db, name, session["join"])
            for limit in JOINS:
                self._limiter.hit(limit, "joined", address())
        self.sign_in(token)

    def submit(self, filename: str, content: bytes, form_key: str = "") -> Submission:
        """Queue an upload for its check, and return the submission.

        `form_key` identifies one loaded copy of the form, so that a double click uploads only
        once."""
        account = self.required_account()
        submissions.check_open(self.db)
        name = self._checked_file(filename, content)
        request_key = sha256(form_key.encode() + content).hexdigest() if form_key else None
        with self._changing_bot(account):
            return submissions.receive(self.db, account, name, content, request_key)

    def go_back(self, submission: Submission) -> None:
        with self._changing_bot(self.required_account()):
            submissions.go_back(self.db, submission)

    def practise(self, filename: str, content: bytes, opponent: str) -> Practice:
        account, name = self.required_account(), self._checked_file(filename, content)
        if opponent not in (known := {*self.opponents, *sample_paths()}):
            no_version = "You have no active version yet. " * (opponent == practices.ACTIVE)
            raise Refused(f"{no_version}The opponent must be one of: {', '.join(sorted(known))}.")
        limit = RateLimitItemPerHour(self.contest.settings.practices_per_hour)
        self.count(limit, f"You may practise {counted(limit.amount, 'time')} an hour.")
        with self._shared.writing():
            return practices.request(self.db, account, opponent, name, content)

    def save_draft(self, source: str) -> None:
        if len(source.encode()) > LONGEST_DRAFT:
            raise TooLarge("The editor holds up to 1 MB. Upload a larger bot as a file.")
        self.count(DRAFTS_SAVED, "Your draft was saved too often.")
        with self._shared.writing():
            practices.save_draft(self.db, self.required_account(), source)

    def count(self, limit: RateLimitItem, why: str, *, by_address: bool = False) -> None:
        """Count this request against the rate `limit` of the signed-in entrant.

        With `by_address`, count it for the IP address instead. If the limit has been reached, raise
        `TooMany` with the message `why`."""
        key = (why, address() if by_address else str(self.required_account().id))
        self._test(limit, key, why)
        self._limiter.hit(limit, *key)

    def too_large(self) -> TooLarge:
        return TooLarge(
            f"The file is too large. The limit is {self.contest.settings.max_upload} MB. Remove "
            "the files that the bot does not need in order to play."
        )

    def _checked_file(self, filename: str, content: bytes) -> str:
        """Raise `Refused` if a file is empty or too large. Return its name without any folder."""
        if len(content) > self.contest.settings.upload_bytes:
            raise self.too_large()
        if not content.strip():
            raise Refused("The upload is empty. Save the file, and send it again.")
        return printable(PureWindowsPath(filename).name)[-_LONGEST_FILE_NAME:] or "bot.py"

    @contextmanager
    def _changing_bot(self, account: Account) -> Iterator[None]:
        """Count a change of the bot version that plays for `account` against its hourly limit.

        Going back to an earlier version counts like an upload, since the contest has to rate that
        bot again.
        """
        limit = RateLimitItemPerHour(self.contest.settings.uploads_per_hour)
        key = ("upload", str(account.id))
        with self._shared.writing():
            self._test(
                limit, key, f"You may change your bot {counted(limit.amount, 'time')} an hour."
            )
            yield
            self._limiter.hit(limit, *key)

    def _wrong_token(self, token: str) -> Refused:
        """Count a wrong sign-in `token` against the limit on failed tries, and return an error.

        The caller raises that error. If the limit has been reached, this method raises `TooMany`.

        The limit never blocks a correct token, because tokens are too long to be guessed.
        """
        if not token:
            if request.blueprint == "api":
                return Unknown("Send your token in the header `Authorization: Bearer TOKEN`.")
            return Unknown("Sign in first, with your private link.")
        key = ("token", address())
        self._test(WRONG_TRIES, key, "Too many wrong tokens came from your network.")
        self._limiter.hit(WRONG_TRIES, *key)
        return Unknown(
            "That token is wrong, or it no longer works. Copy your whole private link, or ask the "
            "contest's organiser for a new link."
        )

    def _test(self, limit: RateLimitItem, key: tuple[str, str], why: str) -> None:
        if not self._limiter.test(limit, *key):
            seconds = max(1, ceil(self._limiter.get_window_stats(limit, *key).reset_time - time()))
            raise TooMany(f"{why} Try again in {duration_text(seconds)}.", seconds)


def visit() -> Visit:
    """Return the object through which the current HTTP request reads and changes the contest."""
    found: Visit = g.visit
    return found


def give_requests_a_visit(app: Flask, path: Path) -> None:
    shared = Shared(path)

    @app.before_request
    def begin() -> None:
        g.visit = Visit(shared)

    @app.teardown_request
    def end(_: BaseException | None) -> None:
        if "visit" in g:
            visit().close()


def address() -> str:
    """Return the visitor's IP address, or for IPv6 the /64 network that one subscriber has."""
    try:
        found = ip_address(request.remote_addr or "")
    except ValueError:
        return ""
    if isinstance(found, IPv6Address):
        return str(found.ipv4_mapped or IPv6Network((int(found), 64), strict=False))
    return str(found)
