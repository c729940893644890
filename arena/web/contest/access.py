"""Who is asking, and how often they may. Everything here runs inside a request."""

from contextlib import ExitStack
from functools import cached_property
from ipaddress import IPv6Address, IPv6Network, ip_address
from math import ceil
from pathlib import Path, PureWindowsPath
from time import time
from typing import Final

from flask import Flask, g, request, session
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from sqlite_utils import Database

from arena.contest import accounts, store, submissions
from arena.contest.accounts import Account
from arena.contest.refusals import Refused, TooLarge, TooMany, Unknown
from arena.contest.submissions import Submission
from arena.results.store.database import open_database
from arena.text import counted, printable

WRONG_TRIES: Final = RateLimitItemPerMinute(20)
"""Of tokens, and of join codes, from one address. A class behind one router shares them."""
_LONGEST_FILE_NAME: Final = 200


class Asker:
    """One request's view of the contest."""

    def __init__(self, path: Path, limiter: MovingWindowRateLimiter) -> None:
        self._path, self._limiter = path, limiter
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def db(self) -> Database:
        return self._opened.enter_context(open_database(self._path, "request"))

    @cached_property
    def contest(self) -> store.Contest:
        return store.load(self.db)

    @property
    def token(self) -> str:
        """The cookie holds the token itself, so a copy of the database signs nobody in."""
        sent = request.authorization
        if sent and sent.type == "bearer":
            return sent.token or ""
        return "" if request.blueprint == "api" else str(session.get("token", ""))

    @cached_property
    def account(self) -> Account | None:
        return accounts.with_token(self.db, self.token) if self.token else None

    def required_account(self) -> Account:
        if self.account is None:
            raise self._wrong_token(self.token)
        return self.account

    def own_submission(self, id: int) -> Submission | None:
        account, found = self.required_account(), submissions.find(self.db, id)
        return found if found and found.account == account.id else None

    def sign_in(self, token: str) -> None:
        if accounts.with_token(self.db, token) is None:
            raise self._wrong_token(token)
        session.permanent, session["token"] = True, token

    def join(self, code: str, name: str) -> None:
        """Past the limit even the right code is refused, or guessing could go on."""
        key = ("join", _address())
        if not self._limiter.test(WRONG_TRIES, *key):
            raise self._too_many("Too many wrong join codes came from here.", WRONG_TRIES, key)
        if not accounts.is_join_code(self.contest.settings, code):
            self._limiter.hit(WRONG_TRIES, *key)
            raise Unknown("That is not the join code. Ask the contest's organiser for it.")
        self.sign_in(accounts.join(self.db, name).token)

    def submit(self, filename: str, content: bytes) -> Submission:
        account = self.required_account()
        submissions.check_open(self.db)
        if len(content) > self.contest.settings.upload_bytes:
            raise self.too_large()
        if not content.strip():
            raise Refused("The upload is empty. Save the file, and send it again.")
        limit, key = self._allowed_change(account)
        name = printable(PureWindowsPath(filename).name)[-_LONGEST_FILE_NAME:] or "bot.py"
        submission = submissions.receive(self.db, account, name, content)
        self._limiter.hit(limit, *key)
        return submission

    def go_back(self, submission: Submission) -> None:
        limit, key = self._allowed_change(self.required_account())
        submissions.go_back(self.db, submission)
        self._limiter.hit(limit, *key)

    def too_large(self) -> TooLarge:
        return TooLarge(
            f"An upload may have {self.contest.settings.max_upload} MB. Leave out what the bot "
            "does not need in order to play."
        )

    def _allowed_change(self, account: Account) -> tuple[RateLimitItem, tuple[str, str]]:
        """Going back costs the ladder as much as an upload does, so they count together."""
        limit = RateLimitItemPerHour(self.contest.settings.uploads_per_hour)
        key = ("upload", str(account.id))
        if not self._limiter.test(limit, *key):
            why = f"You may change your bot {counted(limit.amount, 'time')} an hour."
            raise self._too_many(why, limit, key)
        return limit, key

    def _wrong_token(self, token: str) -> Refused:
        """A right one always works, as none can be guessed and others may share the address."""
        if not token:
            if request.blueprint == "api":
                return Unknown("Send your token in the header `Authorization: Bearer TOKEN`.")
            return Unknown("Sign in first, with your private link.")
        key = ("token", _address())
        if not self._limiter.hit(WRONG_TRIES, *key):
            return self._too_many("Too many wrong tokens came from here.", WRONG_TRIES, key)
        return Unknown(
            "That token is wrong, revoked or replaced by a newer one. Copy all of it, or ask the "
            "contest's organiser for a new link."
        )

    def _too_many(self, why: str, limit: RateLimitItem, key: tuple[str, str]) -> TooMany:
        seconds = max(1, ceil(self._limiter.get_window_stats(limit, *key).reset_time - time()))
        wait = counted(seconds, "second") if seconds < 120 else f"{ceil(seconds / 60)} minutes"
        return TooMany(f"{why} Try again in {wait}.", seconds)


def asker() -> Asker:
    found: Asker = g.asker
    return found


def give_requests_an_asker(app: Flask, path: Path) -> None:
    limiter = MovingWindowRateLimiter(MemoryStorage())

    @app.before_request
    def begin() -> None:
        g.asker = Asker(path, limiter)

    @app.teardown_request
    def end(_: BaseException | None) -> None:
        if "asker" in g:
            asker().close()


def _address() -> str:
    """One subscriber has a whole /64 of IPv6."""
    try:
        address = ip_address(request.remote_addr or "")
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
