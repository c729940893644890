"""Puts a contest's site together."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Final

from flask import Flask, Response, g, make_response, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from arena.contest import store, submissions
from arena.contest.refusals import Refused, TooMany, Unknown
from arena.errors import ArenaError
from arena.web.app import LiveSite
from arena.web.contest.access import asker, give_requests_an_asker
from arena.web.contest.api import api, as_json
from arena.web.contest.pages import ContestPages
from arena.web.settings import SiteSettings, Visitor

_TEMPLATES: Final = Path(__file__).with_name("templates")
_FORM_ITSELF: Final = 64 << 10  # bytes of a request beside its upload
_SIGNED_IN_FOR: Final = timedelta(days=60)


def contest_app(path: Path) -> Flask:
    with store.open_contest(path) as db:
        contest = store.load(db)
    settings = contest.settings
    site = LiveSite(
        path, SiteSettings(title=settings.title), visitor=_visitor, templates=(_TEMPLATES,)
    )
    app = site.app
    app.config.update(
        SECRET_KEY=contest.cookie_key,
        # Browsers do not keep the ports of one host apart, and it may hold several contests.
        SESSION_COOKIE_NAME=f"arena-{contest.seed_hash[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=contest.url.startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=_SIGNED_IN_FOR,
        WTF_CSRF_TIME_LIMIT=None,  # an entrant's page stays open for days
        MAX_CONTENT_LENGTH=settings.upload_bytes + _FORM_ITSELF,
        MAX_FORM_MEMORY_SIZE=None,
    )
    give_requests_an_asker(app, path)
    pages, routes = ContestPages(site), api(site)
    CSRFProtect(app).exempt(routes)
    app.register_blueprint(routes)
    app.register_blueprint(pages.routes)
    app.view_functions["front"] = pages.front
    _add_refusals(site, pages.enter)
    return app


def _visitor() -> Visitor:
    with suppress(ArenaError):  # the page then says that the database cannot be read
        if "asker" in g:
            return _visitor_in_contest()
    return Visitor()


def _visitor_in_contest() -> Visitor:
    account, settings = asker().account, asker().contest.settings
    menu = [
        ("", "Contest"),
        ("index.html", "Leaderboard"),
        ("versus.html", "Head to head"),
        ("games.html", "Games"),
        ("final", "Final"),
    ]
    stage = "-closed" if settings.closed else "-open"
    if account is None:
        can_join = settings.join_code and not settings.closed
        way_in = ("join", "Join") if can_join else ("enter", "Sign in")
        return Visitor(menu=(*menu, way_in), fingerprint=stage)
    return Visitor(
        own_bots=frozenset({account.name}),
        menu=(*menu, ("me", "My bot")),
        fingerprint=stage + submissions.fingerprint(asker().db, account),
    )


def _add_refusals(site: LiveSite, sign_in_page: Callable[[str], str]) -> None:
    app = site.app

    def answer(status: int, heading: str, text: str) -> Response:
        if request.path.startswith("/api/"):
            return as_json({"error": text}, status)
        return make_response(site.pages().message(heading, text), status)

    @app.errorhandler(Refused)
    def refused(refusal: Refused) -> Response:
        response = answer(refusal.status, "Refused", str(refusal))
        if isinstance(refusal, TooMany):
            response.headers["Retry-After"] = str(refusal.seconds)
        elif isinstance(refusal, Unknown):
            response.headers["WWW-Authenticate"] = "Bearer"
            if not response.is_json:
                response.data = sign_in_page(str(refusal))
        return response

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: RequestEntityTooLarge) -> Response:
        return refused(asker().too_large())

    @app.errorhandler(CSRFError)
    def stale(_: CSRFError) -> Response:
        text = "Go back, reload the page and send the form again. This site needs its cookie."
        return answer(400, "The form is out of date", text)

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Any:
        response = answer(error.code or 500, error.name, error.description or "")
        response.headers.extend(h for h in error.get_headers() if h[0] != "Content-Type")
        return response
