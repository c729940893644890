"""Builds the Flask application of a contest's site."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Final
from zlib import crc32

from flask import Flask, Response, g, make_response, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from arena.contest import store
from arena.contest.refusals import Refused, TooLarge, TooMany, Unavailable, Unknown
from arena.contest.settings import MAX_UPLOAD, time_text
from arena.contest.store import news, practices, submissions
from arena.errors import ArenaError
from arena.web.app import LiveSite
from arena.web.contest.access import LONGEST_DRAFT, give_requests_a_visit, visit
from arena.web.contest.api import api, as_json
from arena.web.contest.own import own_routes
from arena.web.contest.pages import ContestPages, wants_json
from arena.web.settings import SiteSettings, Visitor

_TEMPLATES: Final = Path(__file__).with_name("templates")
_FORM_ITSELF: Final = 64 << 10  # bytes of a request besides its upload
_UPLOAD_PATHS: Final = ("/me", "/api/submissions", "/api/practice")
_SIGNED_IN_FOR: Final = timedelta(days=60)
_MENU: Final = (
    *(("", "Contest"), ("rules", "Rules"), ("play", "Play"), ("reference", "Reference")),
    *(("index.html", "Leaderboard"), ("versus.html", "Head to head"), ("games.html", "Games")),
    ("final", "Final"),
)

log: Final = logging.getLogger(__name__)


def contest_app(path: Path) -> Flask:
    with store.open_contest(path) as db:
        contest = store.load(db)
    site = LiveSite(path, SiteSettings(), visitor=_visitor, templates=(_TEMPLATES,))
    app = site.app
    app.config.update(
        SECRET_KEY=contest.cookie_key,
        # Cookies are shared by all ports of a host, and one host may run several contests.
        SESSION_COOKIE_NAME=f"arena-{contest.seed_hash[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=contest.url.startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=_SIGNED_IN_FOR,
        WTF_CSRF_TIME_LIMIT=None,  # an entrant's page stays open for days
        BODY_LIMIT=lambda path: _body_limit(path, MAX_UPLOAD << 20),
        MAX_FORM_MEMORY_SIZE=LONGEST_DRAFT + _FORM_ITSELF,
    )
    give_requests_a_visit(app, path)
    app.before_request(_limit_body)
    pages, routes = ContestPages(site), api(site)
    protection = CSRFProtect(app)
    for blueprint in (routes, pages.hands):
        protection.exempt(blueprint)
    for blueprint in (routes, pages.hands, pages.routes, own_routes(site)):
        app.register_blueprint(blueprint)
    app.view_functions["front"] = pages.front
    _add_refusals(site, pages.enter)
    return app


def _body_limit(path: str, upload_bytes: int) -> int:
    room = upload_bytes if path in _UPLOAD_PATHS else LONGEST_DRAFT * (path == "/me/draft")
    return room + _FORM_ITSELF


def _limit_body() -> None:
    """Refuse a large request, unless it is from a signed-in entrant and should hold a bot."""
    if request.method == "POST":
        request.max_content_length = _body_limit(
            request.path, visit().contest.settings.upload_bytes
        )
        if (request.content_length or 0) > _FORM_ITSELF and _body_limit(
            request.path, 1
        ) > _FORM_ITSELF:
            visit().required_account()
        if request.mimetype != "multipart/form-data":  # other forms take many times their size
            request.max_content_length = min(request.max_content_length, LONGEST_DRAFT)


def _visitor() -> Visitor:
    with suppress(ArenaError, sqlite3.Error):  # the page then says that it cannot be read
        if "visit" in g:
            return _visitor_in_contest()
    return Visitor(values={"terms": None})


def _visitor_in_contest() -> Visitor:
    db, account, contest = visit().db, visit().account, visit().contest
    settings, notices = contest.settings, news.announcements(db)
    active = sorted(bot.name for bot in submissions.active_bots(db))
    state = (settings, settings.closed, notices[:1], active, news.last_snapshot_time(db))
    fingerprint = f"-{crc32(repr(state).encode()):x}-{contest.final_seconds // 10:.0f}"
    if account:
        last_item = ("me", "My bot")
        fingerprint += submissions.fingerprint(db, account) + practices.fingerprint(db, account)
    else:
        last_item = (
            ("join", "Join") if settings.join_code and not settings.closed else ("enter", "Sign in")
        )
    return Visitor(
        own_bots=frozenset([account.name] if account else []),
        menu=(*_MENU, last_item),
        fingerprint=fingerprint,
        title=settings.title,
        values={"terms": settings, "notices": notices, "entered": active, "time_text": time_text},
    )


def _add_refusals(site: LiveSite, sign_in_page: Callable[[str], str]) -> None:
    app = site.app

    def answer(status: int, heading: str, text: str) -> Response:
        if wants_json():
            return as_json({"error": text}, status)
        return make_response(site.pages().message(heading, text), status)

    @app.errorhandler(Refused)
    def refused(refusal: Refused) -> Response:
        response = answer(refusal.status, "That did not work", str(refusal))
        if isinstance(refusal, TooMany):
            response.headers["Retry-After"] = str(refusal.seconds)
        elif isinstance(refusal, Unknown):
            response.headers["WWW-Authenticate"] = "Bearer"
            if not response.is_json:
                request.form = ImmutableMultiDict()  # so that the body stays unread
                response.data = sign_in_page(str(refusal))
        return response

    @app.errorhandler(sqlite3.Error)
    def unreadable(error: sqlite3.Error) -> Response:
        log.error("The database cannot be read: %s", error)
        return refused(Unavailable("The contest's database is busy. Try again in a moment."))

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: RequestEntityTooLarge) -> Response:
        is_upload = request.path in _UPLOAD_PATHS
        return refused(visit().too_large() if is_upload else TooLarge("That text is too long."))

    @app.errorhandler(CSRFError)
    def stale(_: CSRFError) -> Response:
        text = (
            "You have signed in or out since this page was opened, or cookies are switched off. "
            "Copy anything that you typed, and reload the page."
        )
        return answer(400, "The form is out of date", text)

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Any:
        response = answer(error.code or 500, error.name, error.description or "")
        response.headers.extend(h for h in error.get_headers() if h[0] != "Content-Type")
        return response
