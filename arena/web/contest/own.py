"""The page "My bot", and the other pages that only a signed-in entrant may open."""

import re
import secrets
from functools import partial
from io import BytesIO
from typing import Final

from flask import Blueprint, abort, request, send_file
from flask.typing import ResponseReturnValue

from arena import guide
from arena.contest.client import packed
from arena.contest.refusals import Refused
from arena.contest.store import accounts, news, practices, submissions
from arena.contest.store.practices import Practice
from arena.contest.store.submissions import Submission
from arena.results.store.games import games_with_output
from arena.results.store.versions import load_bundle
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.web.app import LiveSite
from arena.web.botpage import readable_source
from arena.web.contest.access import LONGEST_DRAFT, visit
from arena.web.contest.pages import address_of_site, chart_values, render, with_form
from arena.web.gamelist import number

_GAMES_WITH_OUTPUT: Final = 3


def own_routes(site: LiveSite) -> Blueprint:
    routes = Blueprint("own", __name__, url_prefix="/me")
    view = with_form(partial(_page, site), _act)
    routes.add_url_rule("", "me", view, methods=["GET", "POST"])

    @routes.post("/draft")
    def draft() -> ResponseReturnValue:
        _check_owner()
        visit().save_draft(_typed_source())
        return {}

    @routes.get("/uploads/<id>")
    def source(id: str) -> str:
        upload, bundle = _kept_version(id)
        return render(site, "source.html", upload=upload, files=dict(readable_source(bundle)))

    @routes.get("/uploads/<id>/download")
    def download(id: str) -> ResponseReturnValue:
        name, content = packed(_kept_version(id)[1])
        kind = "application/octet-stream"
        return send_file(BytesIO(content), kind, as_attachment=True, download_name=name)

    @routes.get("/practice/<id>")
    def practice_game(id: str) -> str:
        practice = visit().own_practice(number(id) or 0)
        if not (practice and practice.result and practice.result.lost_game):
            abort(404, "That practice game is no longer kept.")
        return site.pages().game(practice.result.lost_game, practice=True)

    return routes


def _page(site: LiveSite, problem: str = "") -> str:
    account, db = visit().required_account(), visit().db
    uploads = submissions.of_account(db, account)
    active = next((upload for upload in uploads if upload.status == "active"), None)
    practice = next(iter(practices.of_account(db, account)), None)
    last = (
        practice
        if practice and practice.after_upload >= (uploads[0].id if uploads else 0)
        else None
    )
    source = _typed_source() if "source" in request.form else _own_source(active)
    return render(
        site,
        "own.html",
        problem=problem,
        uploads=uploads,
        active=active,
        practice=last,
        chosen_opponent=practice.opponent if practice else "starter",
        error_line=_error_line(last or next(iter(uploads), None)),
        opponents=visit().opponents,
        source=guide.starter_text() if source is None else source,
        shows_starter=source is None,
        form_key=secrets.token_hex(8),
        printed=active and games_with_output(db, active.bot, _GAMES_WITH_OUTPUT),
        token=visit().token,
        link=accounts.link(address_of_site(), visit().token),
        **chart_values(news.snapshots(db), [account.name]),
    )


def _act() -> None:
    """Handle a form on "My bot": submit, practise, or go back to an earlier version."""
    _check_owner()
    form, file, source = request.form, request.files.get("file"), _typed_source()
    if "back_to" in form:
        earlier = visit().own_submission(number(form["back_to"]) or 0)
        visit().go_back(earlier or abort(404, "You have no such upload."))
        return
    if file:
        filename, content = file.filename or "", file.read()
    elif source.strip():
        visit().save_draft(source)
        filename, content = MAIN_FILE, source.encode()
    else:
        raise Refused("Choose a file, or write your bot in the editor.")
    if "practise" in form:
        visit().practise(filename, content, form.get("opponent", ""))
    else:
        visit().submit(filename, content, form.get("form_key", ""))


def _check_owner() -> None:
    """Refuse a form that was opened by another entrant than the one who is signed in now."""
    account = visit().required_account()
    if request.form.get("owner", str(account.id)) != str(account.id):
        raise Refused(
            f"This page was opened by another entrant, and {account.name} is now signed in. "
            "Nothing was sent. Copy your code, and sign in again with your own link."
        )


def _typed_source() -> str:
    return request.form.get("source", "").replace("\r\n", "\n")  # forms send CRLF


def _own_source(active: Submission | None) -> str | None:
    """Return the code to show in the site's editor for the signed-in entrant, or None.

    That is the entrant's saved draft, or else the code of their playing version `active`, if that
    is one file and is short enough.
    """
    if (draft := practices.draft_of(visit().db, visit().required_account())) is not None:
        return draft
    if active and (bundle := load_bundle(visit().db, active.bot)).single_file:
        content = bundle.files[MAIN_FILE]
        if len(content) <= LONGEST_DRAFT:
            return content.decode("utf-8-sig", errors="replace")
    return None


def _error_line(latest: Practice | Submission | None) -> int | None:
    """Return the line number to highlight in the site's code editor, or None.

    The number comes from a traceback in `latest`, the entrant's last upload or practice run, if
    that ran the editor's code.
    """
    if latest is None or latest.filename != MAIN_FILE:
        return None
    if isinstance(latest, Submission):
        causes = [latest.cause or "", *(step["cause"] for step in latest.report.steps)]
    elif result := latest.result:
        causes = [c.detail for c in (result.problem, *(one.cause for one in result.faults)) if c]
    else:
        return None
    # A bot that is one file runs under its entrant's name.
    place = re.compile(rf'File "{re.escape(latest.name)}\.py", line (\d+)')
    lines = next(filter(None, map(place.findall, causes)), None)
    return int(lines[-1]) if lines else None


def _kept_version(id: str) -> tuple[Submission, Bundle]:
    upload = visit().own_submission(number(id) or 0)
    if upload is None or upload.version is None:
        abort(404, "You have no such upload, or its files are no longer kept.")
    return upload, load_bundle(visit().db, upload.bot)
