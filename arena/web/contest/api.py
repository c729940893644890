"""What `arena submit` and other programs use. It takes a token, and never the sign-in cookie."""

from typing import Any

import msgspec
from flask import Blueprint, Response, abort, request

from arena.contest.refusals import Refused
from arena.web.app import LiveSite
from arena.web.contest.access import asker
from arena.web.gamelist import number


def api(site: LiveSite) -> Blueprint:
    routes = Blueprint("api", __name__, url_prefix="/api")

    @routes.post("/submissions")
    def submit() -> Response:
        asker().required_account()
        files = request.files.getlist("file")
        if len(files) != 1:
            raise Refused("Send one file, a .py or a zip, as the multipart field `file`.")
        submission = asker().submit(files[0].filename or "", files[0].read())
        response = as_json(submission.summary(), 202)
        response.location = f"/api/submissions/{submission.id}"
        return response

    @routes.get("/submissions/<id>")
    def submission(id: str) -> Response:
        found = asker().own_submission(number(id) or 0)
        return as_json(found.summary()) if found else abort(404, "You have no such submission.")

    @routes.get("/ladder")
    def ladder() -> Response:
        state = site.latest()
        return as_json([line.row for line in state.front.lines if line.row] if state else [])

    return routes


def as_json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")
