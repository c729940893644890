"""A contest's HTTP API, for `arena submit` and `fetch`. It accepts a token, never a cookie."""

from itertools import islice
from typing import Any, Final

import msgspec
from flask import Blueprint, Response, abort, request

from arena.contest.refusals import Refused
from arena.results.store.database import snapshot
from arena.results.store.fetched import GamesPage, OwnGame
from arena.results.store.games import seat_seeds
from arena.results.store.search import GameSearch, find_games
from arena.results.store.versions import list_versions
from arena.web.app import LiveSite
from arena.web.contest.access import PAGES_OF_GAMES, visit
from arena.web.gamelist import number

_DEALS_A_PAGE: Final = 500


def api(site: LiveSite) -> Blueprint:
    routes = Blueprint("api", __name__, url_prefix="/api")

    @routes.post("/submissions")
    def submit() -> Response:
        submission = visit().submit(*_one_file())
        return _accepted(submission.summary(), f"/api/submissions/{submission.id}")

    @routes.get("/submissions/<id>")
    def submission(id: str) -> Response:
        found = visit().own_submission(number(id) or 0)
        return as_json(found.summary()) if found else abort(404, "You have no such submission.")

    @routes.post("/practice")
    def practise() -> Response:
        practice = visit().practise(*_one_file(), request.form.get("opponent", ""))
        return _accepted(practice.summary(), f"/api/practice/{practice.id}")

    @routes.get("/practice/<id>")
    def practice(id: str) -> Response:
        found = visit().own_practice(number(id) or 0)
        return as_json(found.summary()) if found else abort(404, "You have no such practice run.")

    @routes.get("/games")
    def games() -> Response:
        return as_json(_own_games(number(request.args.get("after", ""))))

    @routes.get("/ladder")
    def ladder() -> Response:
        state = site.latest()
        return as_json([line.row for line in state.front.lines if line.row] if state else [])

    return routes


def as_json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def _accepted(summary: dict[str, Any], location: str) -> Response:
    response = as_json(summary, 202)
    response.location = location
    return response


def _one_file() -> tuple[str, bytes]:
    visit().required_account()
    files = request.files.getlist("file")
    if len(files) != 1:
        raise Refused("Send one file, a .py or a zip, as the multipart field `file`.")
    return files[0].filename or "", files[0].read()


def _own_games(after: int | None) -> GamesPage:
    """Return the next page of the signed-in entrant's games, after the game with the id `after`.

    If `after` is None, the page holds no games.

    The games of one deal have consecutive ids, so a deal is never split between two pages.
    """
    db, name, contest = visit().db, visit().required_account().name, visit().contest
    visit().count(PAGES_OF_GAMES, "You have fetched too many games.")
    settings, own = contest.settings, []
    with snapshot(db):
        search = GameSearch(bots=[version.entrant for version in list_versions(db, name)])
        most = 0 if after is None else _DEALS_A_PAGE * settings.players
        for game in islice(find_games(db, search, beyond=after, page=most), most):
            seat = [bot.name for bot in game.seats].index(name)
            own.append(OwnGame(game.as_seen_by(name), seat_seeds(db, game)[seat]))
    return GamesPage(
        contest.seed_hash, name, settings.rules, settings.players, settings.limits, own
    )
