"""The public pages that a contest adds to the live site."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final, NamedTuple

from flask import Blueprint, abort, redirect, request, send_file, session
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from markupsafe import Markup

from arena import guide
from arena.contest import places, rounds, store
from arena.contest.client import packed
from arena.contest.refusals import Refused
from arena.contest.store import accounts, news
from arena.game.deal import Deal
from arena.results.kinds import FinalKind
from arena.results.ratings import Row
from arena.roster.bundle import freeze
from arena.roster.discover import find_bots
from arena.roster.scaffold import LANGUAGES, new_bot
from arena.search.sample_bots import LEVELS
from arena.web.app import LiveSite
from arena.web.contest.access import NEW_HANDS, visit
from arena.web.hands import OpenHands
from arena.web.state import SiteState
from arena.workbench.hand import Hand, SampleOpponents

SEE_OTHER: Final = 303
_CSRF_FIELD: Final = Markup('<input type="hidden" name="csrf_token" value="{}">')


class Standing(NamedTuple):
    """One bot's rating at each saved moment of a contest, or None where it had no rank."""

    label: str
    rows: list[Row | None]


class ContestPages:
    """The contest's web pages that need no sign-in.

    `hands` are the HTTP routes through which a visitor plays a game on the page "Play".
    """

    def __init__(self, site: LiveSite) -> None:
        self._site = site
        self.hands = OpenHands(_new_hand).routes(lambda: LEVELS)
        self.routes = routes = Blueprint("contest", __name__)
        for path, page, action in (("/enter", self.enter, _sign_in), ("/join", self.join, _join)):
            routes.add_url_rule(path, path[1:], with_form(page, action), methods=["GET", "POST"])
        routes.add_url_rule("/leave", view_func=_sign_out, methods=["POST"])
        for view in (self.final, self.history, self.play, self.rules, self.reference):
            routes.add_url_rule(f"/{view.__name__}", view_func=view)
        routes.add_url_rule("/starter/<language>", view_func=_download_starter)

    def front(self) -> str:
        return render(self._site, "front.html", starter=guide.starter_text())

    def enter(self, problem: str = "") -> str:
        return render(self._site, "enter.html", problem=problem)

    def join(self, problem: str = "") -> str:
        visit().prepare_to_join()
        return render(self._site, "join.html", problem=problem)

    def play(self) -> str:
        return self._site.pages().hand(LEVELS, visit().contest.settings.players)

    def rules(self) -> str:
        settings = visit().contest.settings
        return self._site.pages().rules(settings.rules, settings.players)

    def reference(self) -> str:
        text = guide.reference_text(visit().contest.settings.limits, guide.installed_packages())
        return self._site.pages().text("Bot reference", "reference", text)

    def history(self) -> str:
        snapshots, state = news.snapshots(visit().db), self._site.latest()
        names = [line.name for line in state.front.lines if line.row] if state else []
        return render(self._site, "standings.html", state, **chart_values(snapshots, names))

    def final(self) -> str:
        db, contest, state = visit().db, visit().contest, self._site.latest()
        played, over = store.final_rounds(db), store.final_is_over(db)
        finalists = places.finalists(db) if over and state else []
        seconds_left = max(0.0, contest.settings.max_time - contest.final_seconds)
        return render(
            self._site,
            "final.html",
            state,
            rounds=[state.summaries[r.id] for r in played if state and r.id in state.summaries],
            planned_rounds=_planned_rounds(state, contest.settings.players),
            over=over,
            finalists=finalists,
            places=places.podium(finalists, rounds.PODIUM),
            seed=contest.seed if over else None,
            commands=places.replay_commands(db, "finalists") if over else [],
            seconds_played=contest.final_seconds,
            latest_end=datetime.now(UTC).replace(second=0) + timedelta(seconds=seconds_left + 60),
        )


def render(site: LiveSite, template: str, state: SiteState | None = None, **values: Any) -> str:
    """Render `template` with `values` as a contest's web page, for this request's visitor.

    The page shows the results in `state`, or else the latest results.
    """
    contest = visit().contest
    return site.pages(state).render(
        template,
        "/",
        seed_hash=contest.seed_hash,
        address=address_of_site(),
        account=visit().account,
        form=request.form,
        csrf_field=lambda: _CSRF_FIELD.format(generate_csrf()),
        **values,
    )


def with_form(page: Callable[[str], str], action: Callable[[], None]) -> Callable[[], Any]:
    """Return a Flask view that shows `page`, and calls `action` when the page's form is posted.

    `page` takes an error message, or "". If `action` raises `Refused`, the page is shown again with
    that message, and keeps what was typed."""

    def view() -> ResponseReturnValue:
        if request.method != "POST":
            return page("")
        try:
            action()
        except Refused as refusal:
            if wants_json():
                raise
            return page(str(refusal)), refusal.status
        return {} if wants_json() else redirect("/me", SEE_OTHER)

    return view


def wants_json() -> bool:
    return request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json"


def chart_values(snapshots: Sequence[news.Snapshot], names: Sequence[str]) -> dict[str, Any]:
    """Return the template values for a chart of how the entrants in `names` ranked over time.

    `snapshots` are the saved copies of the contest's ranking.
    """
    by_name = [{row.bot: row for row in snapshot.rows} for snapshot in snapshots]
    return {
        "times": [datetime.fromtimestamp(snapshot.time, UTC) for snapshot in snapshots],
        "tracks": [Standing(name, [rows.get(name) for rows in by_name]) for name in names],
    }


def address_of_site() -> str:
    contest = visit().contest
    return contest.url if contest.settings.public_url else request.host_url


@cache
def _starter_file(language: str) -> tuple[str, bytes]:
    """Return the file name and content of the starter bot in the programming `language`."""
    with TemporaryDirectory() as folder:
        new_bot(Path(folder), "mybot", language)
        return packed(freeze("mybot", find_bots(Path(folder))["mybot"]))


def _download_starter(language: str) -> ResponseReturnValue:
    if language not in LANGUAGES:
        abort(404, "There is no starter bot in that language.")
    name, content = _starter_file(language)
    return send_file(BytesIO(content), as_attachment=True, download_name=name)


def _planned_rounds(state: SiteState | None, players: int) -> int:
    """Return how many rounds the contest's final will have, or 0 if it has not begun.

    The number is planned from the latest round in `state`, for tables of `players` seats.
    """
    for summary in reversed(list(state.summaries.values()) if state else []):
        if isinstance(kind := summary.run.kind, FinalKind):
            names = [line.name for line in summary.lines if not line.benched]
            entrants = sum(name not in kind.house for name in names)
            return kind.round - 1 + len(rounds.round_sizes(len(names), entrants, players))
    return 0


def _new_hand(level: str) -> Hand:
    visit().count(NEW_HANDS, "Too many games were started from your network.", by_address=True)
    settings = visit().contest.settings

    def seat(deal: Deal, seating: Sequence[int]) -> SampleOpponents:
        return SampleOpponents(level, deal, seating.index(0))

    return Hand(settings.rules, [level] * (settings.players - 1), seat)


def _sign_in() -> None:
    visit().sign_in(accounts.token_in(request.form.get("token", "")))


def _sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect("/", SEE_OTHER)


def _join() -> None:
    visit().join(request.form.get("code", ""), request.form.get("name", ""))
