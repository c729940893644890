"""Fills the templates. The static site and the live server both get their pages here."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Final

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena import __version__
from arena.records.games import StoredGame
from arena.sandbox.layers import PROTECTS
from arena.text import counted, printable
from arena.web import charts, replay
from arena.web.addresses import game_path
from arena.web.botpage import Dossier
from arena.web.results import Bot, Results
from arena.web.settings import Settings

ASSETS: Final = Path(__file__).with_name("assets")
HEAT_MAP_BOTS: Final = 100
OVERVIEWS: Final = ("index.html", "versus.html", "runs.html")
"""The pages that need nothing but `Results`. Each has a template of its name."""


def content_policy(*, live: bool) -> str:
    """Only our own files: no inline script or style, and nothing from another host."""
    own = "'self'" if live else "'self' file:"  # browsers differ on what 'self' is for a file
    served = "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    return (
        f"default-src 'none'; script-src {own}; style-src {own}; img-src {own}; base-uri 'none'; "
        + (served if live else "form-action 'none'")
    )


class Pages:
    """`results` is None while there are none, when only `message` can be shown."""

    def __init__(self, settings: Settings, results: Results | None, *, live: bool) -> None:
        self._include = settings.include
        self._graded = bool(results and results.graded)
        self._shared = {
            "results": results,
            "include": settings.include,
            "site_title": settings.title or "Page One Arena",
            "live": live,
            "policy": content_policy(live=live),
        }

    def overview(self, path: str) -> str:
        return self._render("baselines.html" if self._graded and path == "index.html" else path)

    def bot(self, bot: Bot, dossier: Dossier) -> str:
        return self._render("bot.html", root="../", bot=bot, dossier=dossier)

    def game(self, game: StoredGame) -> str:
        data = replay.viewer_data(game, self._include)
        return self._render("game.html", root="../", game=game, data=data)

    def games(self, games: Iterable[StoredGame], **search: Any) -> str:
        return self._render("games.html", games=list(games), search=search)

    def message(self, heading: str, text: str, *, waiting: bool = False) -> str:
        return self._render("message.html", root="/", heading=heading, text=text, waiting=waiting)

    def _render(self, template: str, root: str = "", **values: Any) -> str:
        return _templates().get_template(template).render(self._shared, root=root, **values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        finalize=_plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(
        counted=counted, percent=charts.percent, duration=charts.duration, number="{:,}".format
    )
    templates.globals.update(
        Axis=charts.Axis,
        shade=charts.shade,
        sign=charts.sign,
        ending=replay.ending,
        fault_move=replay.fault_move,
        game_path=game_path,
        heat_map_bots=HEAT_MAP_BOTS,
        protects=PROTECTS,
        release=__version__,
    )
    return templates


def _plain(value: object) -> object:
    """Every text that a template prints has its control characters spelt out."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return printable(value, keep="\n\t")
    return value
