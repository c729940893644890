"""Fills the templates. The static site and the live server both get their pages here."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Final
from zlib import crc32

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown import markdown
from markupsafe import Markup, escape
from sqlite_utils import Database

from arena import __version__, guide
from arena.game.rules import Rules
from arena.records.games import StoredGame
from arena.sandbox.layers import PROTECTS
from arena.text import counted, duration_text, printable
from arena.web import charts, progress, replay
from arena.web.addresses import game_path, run_path
from arena.web.botpage import BotDetails, bot_details
from arena.web.names import PublicNames, short_labels
from arena.web.settings import ANYONE, SiteSettings, Visitor
from arena.web.state import BotPage, SiteState
from arena.web.summaries import RunSummary

ASSETS: Final = Path(__file__).with_name("assets")
HEAT_MAP_BOTS: Final = 100
OVERVIEWS: Final[tuple[str, ...]] = ("index.html", "versus.html", "progress.html", "runs.html")
"""The pages that need nothing but a `SiteState`. Each has a template of its name."""


def content_policy(*, live: bool) -> str:
    """Return a Content-Security-Policy that allows no inline script or style, and no other host.

    `live` is true for pages from a server, and false for a report that may be opened as files."""
    own = "'self'" if live else "'self' file:"  # browsers differ on what 'self' is for a file
    served = "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    return (
        f"default-src 'none'; script-src {own}; style-src {own}; img-src {own}; base-uri 'none'; "
        + (served if live else "form-action 'none'")
    )


class Pages:
    """Renders the site's pages as HTML, for one visitor.

    `site` is None while there are no results. `templates` are extra folders, which are searched
    first. `game_number` returns the number under which a stored game is shown.
    """

    def __init__(
        self,
        settings: SiteSettings,
        site: SiteState | None,
        *,
        live: bool,
        visitor: Visitor = ANYONE,
        templates: tuple[Path, ...] = (),
        game_number: Callable[[int], int] = int,
    ) -> None:
        self._settings, self._site, self._visitor = settings, site, visitor
        self._templates = _environment(templates)
        # An open page is loaded anew when the part before the colon changes, as after a restart
        # with --pseudonyms. When the rest changes, it only updates its figures.
        privacy = crc32(
            repr((settings.pseudonyms, sorted(settings.include), settings.without)).encode()
        )
        self.fingerprint = f"{privacy:x}:{site.fingerprint if site else ''}{visitor.fingerprint}"
        self._shared = {
            "site": site,
            "settings": settings,
            "menu": visitor.menu or [*menu(site).items()],
            "fingerprint": self.fingerprint,
            "site_title": settings.title or visitor.title or "Page One Arena",
            "live": live,
            "lists_games": live and not settings.pseudonyms,  # all of them: see FreshNumbers
            "game_number": game_number,
            "policy": content_policy(live=live),
            "podium": None,
            **visitor.values,
        }

    @property
    def site(self) -> SiteState:
        assert self._site is not None
        return self._site

    def run(self, summary: RunSummary) -> str:
        return self.render("run.html", root="../", summary=summary)

    def bot(self, db: Database, bot: BotPage) -> tuple[str, BotDetails]:
        """Return the HTML of the web page about `bot`, and the data that was read for that page."""
        visible = self._visitor.may_see(self._settings, bot.name)
        details = bot_details(db, self.site, bot, visible)
        page = self.render("bot.html", root="../", bot=bot, details=details, visible=visible)
        return page, details

    def game(self, game: StoredGame, *, practice: bool = False) -> str:
        """Return the replay of a stored game, or of a game of an entrant's `practice` run."""
        visible = [self._visitor.may_see(self._settings, bot.name) for bot in game.seats]
        names = self.site.names if self._site else PublicNames(self._settings)
        data = replay.viewer_data(game, names.of_seats(game), visible)
        return self.render(
            "game.html",
            root="/" if practice else "../",
            game=game,
            data=data,
            labels=names.labels(game.seats),
            practice=practice,
            sees_output=any("output" in parts for parts in visible),
        )

    def hand(self, opponents: Mapping[str, str], seats: int, section: str = "play") -> str:
        """Return the page on which a visitor plays a game against bots, at a table of `seats`.

        `opponents` has a description for each bot's name. `section` is the menu item to
        highlight."""
        return self.render("hand.html", "/", opponents=opponents, seats=seats, section=section)

    def rules(self, rules: Rules, players: int) -> str:
        return self.text("Rules", "rules", guide.rules_text(rules, players))

    def text(self, heading: str, section: str, source: str) -> str:
        """Return a page that shows the trusted Markdown `source` under `heading`.

        `section` is the menu item to highlight."""
        html = Markup(markdown(source, extensions=["tables", "fenced_code"]))
        return self.render("text.html", "/", heading=heading, section=section, html=html)

    def games(self, games: Iterable[StoredGame], **search: Any) -> str:
        return self.render("games.html", games=list(games), **search)

    def message(self, heading: str, text: str) -> str:
        return self.render("message.html", root="/", heading=heading, text=text)

    def render(self, template: str, root: str = "", **values: Any) -> str:
        """Render a template. `root` is the path from this page to the top of the site."""
        return self._templates.get_template(template).render(self._shared, root=root, **values)


def menu(site: SiteState | None) -> dict[str, str]:
    """Return the site's navigation menu, as the link text for each page that has content."""
    kind = site.front.run.kind.family if site else "tournament"
    items = {"index.html": {"tournament": "Leaderboard", "grade": "Scores"}.get(kind, "Verdict")}
    if kind == "tournament":
        items |= {"versus.html": "Head to head", "progress.html": "Progress"}
    return items | {"games.html": "Games", "runs.html": "Runs"}


@cache
def _environment(folders: tuple[Path, ...]) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=True,
        auto_reload=False,
        finalize=_plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(
        code=_with_code,
        item_of=lambda key, mapping: mapping[key],
        counted=counted,
        percent=charts.percent,
        duration=charts.duration,
        rough_duration=duration_text,
        number="{:,}".format,
    )
    templates.globals.update(
        ScoreAxis=charts.ScoreAxis,
        LineChart=charts.LineChart,
        progress=progress,
        shade=charts.shade,
        sign=charts.sign,
        ending=replay.ending,
        short_labels=short_labels,
        fault_moves=replay.fault_moves,
        game_path=game_path,
        run_path=run_path,
        heat_map_bots=HEAT_MAP_BOTS,
        protects=PROTECTS,
        release=__version__,
    )
    return templates


def _with_code(sentence: str) -> Markup:
    """Return a sentence as HTML, with any text between backticks formatted as code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(printable(sentence)))))


def _plain(value: object) -> object:
    """Replace the control characters in any text that a template prints by visible escapes."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return printable(value, keep="\n\t")
    return value
