"""Writes the results as a static site, for `arena report`."""

from pathlib import Path
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.contest import places, store
from arena.contest.rounds import PODIUM
from arena.records.games import StoredGame
from arena.results.store.database import open_database, snapshot
from arena.web.addresses import game_path, run_path
from arena.web.folder import publish
from arena.web.numbers import game_numbers
from arena.web.pages import ASSETS, OVERVIEWS, Pages, menu
from arena.web.settings import SiteSettings, Visitor
from arena.web.state import SiteState

_ASSETS: Final = (
    "icon.svg",
    "position.js",
    "replay.css",
    "replay.js",
    "site.css",
    "table.js",
    "theme.js",
)


class WrittenReport(Struct, frozen=True):
    bots: int
    replays: int
    size: int  # bytes
    others: list[str]  # the other entries in the folder, which were left unchanged


def write_report(db_path: Path, folder: Path, settings: SiteSettings) -> WrittenReport:
    """Write the results in the database `db_path` into `folder`, as a static web site.

    All pages show the database at the same moment, and all are rendered before any is written.
    """
    games: dict[int, StoredGame] = {}
    number = game_numbers(settings).shown
    with open_database(db_path) as db, snapshot(db):
        site = SiteState(db, settings)
        pages = Pages(settings, site, live=False, visitor=_visitor(db), game_number=number)
        html = {path: pages.render(path) for path in OVERVIEWS if path in menu(site)}
        html |= {run_path(id): pages.run(summary) for id, summary in site.summaries.items()}
        for bot in site.bots:
            html[bot.path], details = pages.bot(db, bot)
            games |= details.games
    html["games.html"] = pages.games(games[id] for id in sorted(games, key=number))
    html |= {game_path(number(id)): pages.game(game) for id, game in games.items()}
    files = {path: page.encode() for path, page in html.items()}
    files |= {f"assets/{name}": (ASSETS / name).read_bytes() for name in _ASSETS}
    others = publish(folder, files)
    return WrittenReport(len(site.bots), len(games), sum(map(len, files.values())), others)


def _visitor(db: Database) -> Visitor:
    """Return the extra values for a static report's pages, if `db` holds a contest.

    These are the contest's title and, once its final is over, the top finishers.
    """
    if not store.is_contest(db):
        return Visitor()
    podium = places.podium(places.finalists(db), PODIUM) if store.final_is_over(db) else None
    return Visitor(title=store.load(db).settings.title, values={"podium": podium})
