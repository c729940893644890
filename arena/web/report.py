"""The static site."""

from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.records.games import StoredGame
from arena.results.store.database import open_database, snapshot
from arena.web.addresses import game_path
from arena.web.botpage import dossier
from arena.web.folder import publish
from arena.web.pages import ASSETS, OVERVIEWS, Pages
from arena.web.results import Results
from arena.web.settings import Settings

_ASSETS: Final = ("icon.svg", "position.js", "replay.css", "replay.js", "site.css", "theme.js")


class Report(Struct, frozen=True):
    bots: int
    replays: int
    size: int  # bytes
    others: list[str]  # what else lies in the folder, and was left alone


def write_report(db_path: Path, folder: Path, settings: Settings) -> Report:
    """Every page is made before the folder is touched, and all show one moment."""
    games: dict[int, StoredGame] = {}
    with open_database(db_path) as db, snapshot(db):
        results = Results(db, settings)
        pages = Pages(settings, results, live=False)
        never_met = {"versus.html"} if results.graded else set()
        html = {path: pages.overview(path) for path in OVERVIEWS if path not in never_met}
        for bot in results.bots:
            found = dossier(db, results, bot)
            html[bot.path] = pages.bot(bot, found)
            games |= found.games
    html["games.html"] = pages.games(games[id] for id in sorted(games))
    html |= {game_path(id): pages.game(game) for id, game in games.items()}
    files = {path: page.encode() for path, page in html.items()}
    files |= {f"assets/{name}": (ASSETS / name).read_bytes() for name in _ASSETS}
    others = publish(folder, files)
    return Report(len(results.bots), len(games), sum(map(len, files.values())), others)
