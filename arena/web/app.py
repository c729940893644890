"""The live results site: a read-only Flask application, which a contest's site builds on."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any, Final

from flask import Flask, Response, abort, redirect, request
from sqlite_utils import Database
from werkzeug.exceptions import HTTPException

from arena.errors import ArenaError
from arena.results.store import highlights
from arena.results.store.database import NoResults, open_database, snapshot
from arena.text import printable
from arena.web.addresses import game_path
from arena.web.gamelist import game_list, number
from arena.web.numbers import game_numbers
from arena.web.pages import ASSETS, OVERVIEWS, Pages, content_policy
from arena.web.settings import SiteSettings, Visitor
from arena.web.state import SiteState

_REST_FACTOR: Final = 5  # after rating, wait this many times as long, to leave the cores to bots
_HEADERS: Final = {
    "Content-Security-Policy": content_policy(live=True),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}

log: Final = logging.getLogger(__name__)


class LiveSite:
    """A web site of tournament results that updates as games are stored.

    All visitors share one copy of the latest results.

    To add pages, register blueprints on `app`, and answer with `pages().render(...)`. Their
    templates go into one of the `templates` folders, and extend base.html. `visitor` is called
    inside each request, and returns which private data and which menu that request gets.
    """

    def __init__(
        self,
        db_path: Path,
        settings: SiteSettings,
        *,
        visitor: Callable[[], Visitor] = Visitor,
        templates: tuple[Path, ...] = (),
    ) -> None:
        self._db_path, self._settings = db_path, settings
        self._visitor, self._templates = visitor, templates
        self.numbers = game_numbers(settings)
        self._lock = Lock()
        self._state: SiteState | None = None
        self._rest_until = 0.0
        self.app = new_app()
        _add_pages(self)
        _add_failures(self)

    @contextmanager
    def reading(self) -> Iterator[tuple[Database, SiteState]]:
        """Yield the open database, and the up-to-date results that the pages show.

        Raise `NoResults` if there are no results yet.
        """
        with open_database(self._db_path) as db:
            state = self._current(db)
            with snapshot(db):
                yield db, state

    def results(self) -> SiteState:
        """Return the up-to-date results that the pages show. Raise `NoResults` if there are none.

        Every open page asks each second, so the database is not opened while the results are fresh.
        """
        if self._state and (monotonic() < self._rest_until or self._lock.locked()):
            return self._state
        with self.reading() as (_, state):
            return state

    def latest(self) -> SiteState | None:
        """Return the up-to-date results that the pages show, or None if there are none yet."""
        with suppress(NoResults):
            return self.results()
        return None

    def waiting_for(self) -> str | None:
        """Return a message on why the site has no results to show yet, or None if it has some."""
        try:
            with self.reading():
                return None
        except NoResults as error:
            return str(error)

    def pages(self, state: SiteState | None = None) -> Pages:
        """Return the page renderer for the current request's visitor.

        It shows the results in `state`, or else the latest results.
        """
        if state is None:
            with suppress(ArenaError):
                state = self.latest()
        return Pages(
            self._settings,
            state,
            live=True,
            visitor=self._visitor(),
            templates=self._templates,
            game_number=self.numbers.shown,
        )

    def _current(self, db: Database) -> SiteState:
        """Return the results that the pages show, brought up to date from `db`.

        While another request is updating them, return the previous results.
        """
        if self._state and self._lock.locked():
            return self._state
        with self._lock:
            return self._refreshed(db)

    def _refreshed(self, db: Database) -> SiteState:
        known, began = self._state, monotonic()
        if known and (began < self._rest_until or known.fingerprint == highlights.fingerprint(db)):
            return known
        self._state = SiteState(db, self._settings, known)
        self._rest_until = monotonic() + _REST_FACTOR * (monotonic() - began)
        return self._state


def new_app() -> Flask:
    """Return a Flask app that serves the site's scripts and styles, and sets security headers."""
    app = Flask(__name__, static_folder=ASSETS, static_url_path="/assets", template_folder=None)
    app.after_request(_with_headers)
    return app


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _add_pages(site: LiveSite) -> None:
    app = site.app

    def overview() -> str:
        return site.pages(site.results()).render(request.path[1:] or "index.html")

    app.add_url_rule("/", "front", overview)
    for path in OVERVIEWS:
        app.add_url_rule(f"/{path}", path.removesuffix(".html"), overview)

    @app.get("/fingerprint")
    def fingerprint() -> Response:
        return Response(site.pages(site.latest()).fingerprint, mimetype="text/plain")

    @app.get("/run/<id>.html")
    def run(id: str) -> str:
        with site.reading() as (db, state):
            found = state.shown_runs.get(number(id) or 0)
            if found is None:
                abort(404, "This site has no run with that number.")
            summary = state.summaries.get(found.id) or state.summariser.of_run(db, found)
            return site.pages(state).run(summary)

    @app.get("/bot/<name>")
    def bot(name: str) -> str:
        with site.reading() as (db, state):
            found = next((bot for bot in state.bots if bot.path == f"bot/{name}"), None)
            if found is None:
                abort(404, "These results have no bot with that name.")
            site.numbers.choose(db, state)
            return site.pages(state).bot(db, found)[0]

    @app.get("/game/<id>.html")
    def game(id: str) -> str | tuple[str, int]:
        with site.reading() as (db, state):
            site.numbers.choose(db, state)
            if found := site.numbers.game(db, number(id) or 0):
                return site.pages(state).game(found)
            stored = site.numbers.span(db)
            return site.pages(state).render("no_game.html", root="../", stored=stored), 404

    @app.get("/games.html")
    def games() -> Any:
        if wanted := request.args.get("id"):
            return redirect(game_path(number(wanted.strip()) or 0))
        with site.reading() as (db, state):
            site.numbers.choose(db, state)
            found = game_list(db, state, site.numbers, request.args)
            return site.pages(state).games(found.games, listing=found)


def _add_failures(site: LiveSite) -> None:
    @site.app.errorhandler(NoResults)
    def waiting(_: NoResults) -> str:
        text = "The results will appear here as soon as games are played."
        return site.pages().render(
            "message.html", "/", heading="No results yet", text=text, on_leaderboard=True
        )

    @site.app.errorhandler(ArenaError)
    def unreadable(error: ArenaError) -> tuple[str, int]:
        log.error("Error: %s", printable(str(error)))  # the error names private paths
        text = (
            "Try again in a moment. If the problem continues, tell the person who runs this site."
        )
        return site.pages().message("The results cannot be read", text), 503

    @site.app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        response = error.get_response()
        response.data = site.pages().message(error.name, error.description or "")
        return response
