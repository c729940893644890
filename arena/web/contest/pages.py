"""The pages that a contest adds to the live site."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from flask import Blueprint, abort, redirect, request, send_file, session
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from markupsafe import Markup

from arena.contest import accounts, final, store, submissions
from arena.contest.client import packed
from arena.contest.refusals import Refused
from arena.contest.settings import time_text
from arena.contest.steering import FEWEST_DEALS
from arena.results.store.games import games_with_output
from arena.roster.bundle import freeze
from arena.roster.discover import find_bots
from arena.roster.scaffold import LANGUAGES, new_bot
from arena.web.app import LiveSite
from arena.web.contest.access import asker
from arena.web.gamelist import number
from arena.web.state import SiteState

_SEE_OTHER: Final = 303
_OFFERED: Final = 3  # games with output
_CSRF_FIELD: Final = Markup('<input type="hidden" name="csrf_token" value="{}">')


class ContestPages:
    """A form is sent to its own page, which shows a refusal beside all that was typed."""

    def __init__(self, site: LiveSite) -> None:
        self._site = site
        self._starters = {language: _starter(language) for language in LANGUAGES}
        self.routes = Blueprint("contest", __name__)
        for path, page, action in (
            ("/enter", self.enter, _sign_in),
            ("/join", self.join, _join),
            ("/me", self.own, _change_bot),
        ):
            view = _with_form(page, action)
            self.routes.add_url_rule(path, path[1:], view, methods=["GET", "POST"])
        self.routes.add_url_rule("/leave", view_func=_sign_out, methods=["POST"])
        self.routes.add_url_rule("/final", view_func=self.final)
        self.routes.add_url_rule("/starter/<language>", view_func=self.starter)

    def front(self) -> str:
        return self._render("front.html", starter=self._starters["python"][1].decode())

    def enter(self, problem: str = "") -> str:
        return self._render("enter.html", problem=problem)

    def join(self, problem: str = "") -> str:
        return self._render("join.html", problem=problem)

    def own(self, problem: str = "") -> str:
        account, db = asker().required_account(), asker().db
        uploads = submissions.of_account(db, account)
        active = next((upload for upload in uploads if upload.status == "active"), None)
        printed = active and games_with_output(db, active.bot, deals=FEWEST_DEALS, limit=_OFFERED)
        return self._render(
            "own.html",
            problem=problem,
            uploads=uploads,
            active=active,
            printed=printed,
            token=asker().token,
            link=accounts.link(_address_of_site(), asker().token),
        )

    def final(self) -> str:
        state, run = self._site.latest(), store.final_run(asker().db)
        summary = state.summaries.get(run.id) if state and run else None
        over = summary is not None and summary.run.finished is not None
        standings = summary and summary.standings
        return self._render(
            "final.html",
            state,
            summary=summary,
            over=over,
            places=list(final.podium(standings.rows)) if over and standings else [],
            command=final.replay_command(asker().db, run, "finalists") if over and run else "",
            ladder=store.ladder_run(asker().db),
        )

    def starter(self, language: str) -> ResponseReturnValue:
        name, content = self._starters.get(language) or abort(404, "There is no such starter bot.")
        return send_file(BytesIO(content), as_attachment=True, download_name=name)

    def _render(self, template: str, state: SiteState | None = None, **values: Any) -> str:
        contest = asker().contest
        return self._site.pages(state).render(
            template,
            "/",
            terms=contest.settings,
            seed_hash=contest.seed_hash,
            address=_address_of_site(),
            account=asker().account,
            form=request.form,
            csrf_field=lambda: _CSRF_FIELD.format(generate_csrf()),
            time_text=time_text,
            **values,
        )


def _with_form(page: Callable[[str], str], action: Callable[[], None]) -> Callable[[], Any]:
    def view() -> ResponseReturnValue:
        if request.method != "POST":
            return page("")
        try:
            action()
        except Refused as refusal:
            return page(str(refusal)), refusal.status
        return redirect("/me", _SEE_OTHER)

    return view


def _sign_in() -> None:
    asker().sign_in(accounts.token_in(request.form.get("token", "")))


def _sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect("/", _SEE_OTHER)


def _join() -> None:
    asker().join(request.form.get("code", ""), request.form.get("name", ""))


def _change_bot() -> None:
    file, pasted = request.files.get("file"), request.form.get("source", "")
    if "back_to" in request.form:
        earlier = asker().own_submission(number(request.form["back_to"]) or 0)
        asker().go_back(earlier or abort(404, "You have no such upload."))
    elif file and pasted.strip():
        raise Refused("You chose a file and pasted code too. Send just one of them.")
    elif file:
        asker().submit(file.filename or "", file.read())
    elif pasted.strip():
        asker().submit("bot.py", pasted.replace("\r\n", "\n").encode())  # forms send CRLF
    else:
        raise Refused("Choose a file, or paste your bot's code.")


def _address_of_site() -> str:
    contest = asker().contest
    return contest.url if contest.settings.public_url else request.host_url


def _starter(language: str) -> tuple[str, bytes]:
    with TemporaryDirectory() as folder:
        new_bot(Path(folder), "mybot", language)
        return packed(freeze("mybot", find_bots(Path(folder))["mybot"]))
