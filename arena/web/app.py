"""The live site, as a read-only web application."""

import ipaddress
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any, Final, get_args
from urllib.parse import unquote

from flask import Flask, Response, abort, redirect, request
from sqlite_utils import Database
from werkzeug.exceptions import HTTPException

from arena.errors import ArenaError
from arena.results.store import highlights
from arena.results.store.database import NoResults, open_database, snapshot
from arena.text import printable
from arena.web.addresses import game_path
from arena.web.botpage import dossier
from arena.web.pages import ASSETS, OVERVIEWS, Pages, content_policy
from arena.web.results import Results
from arena.web.settings import Settings

GAMES_PER_PAGE: Final = 50
_REST: Final = 5  # times as long as rating took, before rating again: the bots need the cores
_NO_ID: Final = 10**18
_NO_GAME: Final = "No game of that number is stored."
_HEADERS: Final = {
    "Content-Security-Policy": content_policy(live=True),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

log: Final = logging.getLogger(__name__)


class Watcher:
    """Keeps the latest results for all visitors, so that a class costs no more than one."""

    def __init__(self, db_path: Path, settings: Settings) -> None:
        self.db_path, self.settings = db_path, settings
        self._lock = Lock()
        self._results: Results | None = None
        self._rest_until = 0.0

    @contextmanager
    def reading(self) -> Iterator[tuple[Database, Results]]:
        with open_database(self.db_path) as db:
            with self._lock:
                results = self._current(db)
            with snapshot(db):
                yield db, results

    def _current(self, db: Database) -> Results:
        known, began = self._results, monotonic()
        if known and (began < self._rest_until or known.fingerprint == highlights.fingerprint(db)):
            return known
        self._results = Results(db, self.settings, known)
        self._rest_until = monotonic() + _REST * (monotonic() - began)
        return self._results


def create_app(watcher: Watcher, host_names: Collection[str] = ()) -> Flask:
    """It answers to IP addresses, to localhost and to `host_names`."""
    app = Flask(__name__, static_folder=ASSETS, static_url_path="/assets", template_folder=None)
    names = {name.lower().rstrip(".") for name in ("localhost", *host_names)}

    @app.before_request
    def check_host() -> Response | None:
        # Otherwise any web page could point a name of its own at this port, and read the results.
        if _is_ours(request.headers.get("Host", ""), names):
            return None
        text = "This server does not answer to that name. Start it with --allow-host NAME.\n"
        return Response(text, 400, mimetype="text/plain")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    _add_pages(app, watcher)
    _add_failures(app, Pages(watcher.settings, None, live=True))
    return app


def _add_pages(app: Flask, watcher: Watcher) -> None:
    def pages(results: Results | None) -> Pages:
        return Pages(watcher.settings, results, live=True)

    @app.get("/")
    @app.get("/<path>")
    def overview(path: str = "index.html") -> str:
        if path not in OVERVIEWS:
            abort(404)
        with watcher.reading() as (_, results):
            return pages(results).overview(path)

    @app.get("/fingerprint")
    def fingerprint() -> Response:
        try:
            with watcher.reading() as (_, results):
                return Response(results.fingerprint, mimetype="text/plain")
        except NoResults:
            return Response("", mimetype="text/plain")

    @app.get("/bot/<name>")
    def bot(name: str) -> str:
        with watcher.reading() as (db, results):
            found = next((bot for bot in results.bots if bot.path == f"bot/{name}"), None)
            if found is None:
                abort(404, "No bot of that name is in these results.")
            return pages(results).bot(found, dossier(db, results, found))

    @app.get("/game/<id>.html")
    def game(id: str) -> str:
        with _reading_games(watcher) as (db, results):
            found = list(highlights.games_by_id(db, [_game_id(id)]).values())
        if not found:
            abort(404, _NO_GAME)
        return pages(results).game(found[0])

    @app.get("/games.html")
    def games() -> Any:
        if wanted := request.args.get("id"):
            return redirect(game_path(_game_id(wanted)))
        bot = unquote(request.args.get("bot", "")) or None  # pages encode it: see games.html
        result: Any = request.args.get("result") or None
        if result not in (None, *get_args(highlights.Result)):
            abort(400, "A result is won, lost, tied or fault.")
        before = _game_id(request.args["before"]) if "before" in request.args else _NO_ID
        with _reading_games(watcher) as (db, results):
            found = highlights.games_before(db, before, GAMES_PER_PAGE + 1, bot, result)
        older = len(found) > GAMES_PER_PAGE
        return pages(results).games(found[:GAMES_PER_PAGE], bot=bot, result=result, older=older)


@contextmanager
def _reading_games(watcher: Watcher) -> Iterator[tuple[Database, Results | None]]:
    """Games of `compare` and `grade` can be watched before there is any tournament."""
    try:
        with watcher.reading() as (_, found):
            results: Results | None = found
    except NoResults:
        results = None
    with open_database(watcher.db_path) as db:
        yield db, results


def _add_failures(app: Flask, pages: Pages) -> None:
    @app.errorhandler(NoResults)
    def waiting(_: NoResults) -> str:
        text = "The results will appear here as soon as a tournament starts."
        return pages.message("No results yet", text, waiting=True)

    @app.errorhandler(ArenaError)
    def unreadable(error: ArenaError) -> tuple[str, int]:
        log.error("Error: %s", printable(str(error)))  # it names paths, which visitors need not see
        text = "The terminal that runs this server gives the cause."
        return pages.message("The results cannot be read", text, waiting=True), 503

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        response = error.get_response()
        response.data = pages.message(error.name, error.description or "")
        return response


def _game_id(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < len(str(_NO_ID))):
        abort(404, _NO_GAME)
    return int(text)


def _is_ours(host: str, names: Collection[str]) -> bool:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.lower().rstrip(".") in names
    return True
