"""Collects the data for one bot's page. The cost grows with the bot's tables, not its games."""

from collections.abc import Collection, Iterator
from sys import maxsize
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup
from arena.records.games import StoredGame
from arena.records.limits import TimeUsed
from arena.records.tally import Tally
from arena.results.ratings import Profile
from arena.results.store import highlights, runs
from arena.results.store.search import GameResult, games_by_id
from arena.results.store.usage import time_at
from arena.results.store.versions import Version, list_versions, load_bundle
from arena.roster.bundle import Bundle
from arena.web.causes import FaultGroup, by_cause
from arena.web.progress import Appearance, appearances
from arena.web.settings import Private
from arena.web.state import BotPage, SiteState

FAULTS_READ: Final = 1000
CAUSES_SHOWN: Final = 10
SOURCE_SHOWN: Final = 200_000  # bytes of one bot's source
_EXAMPLES: Final[dict[GameResult, int]] = {"lost": 3, "won": 3, "tied": 1}
_CANDIDATES: Final = 8  # games among which one example is chosen
_EVENTS_PER_SEAT: Final = 16  # in a game that is long enough to watch and short enough to follow


class BotDetails(Struct, kw_only=True):
    """The data that is read only for one bot's web page, and not shared with the other pages."""

    profile: Profile | None = None
    time: TimeUsed
    versions: list[Version]
    appearances: list[Appearance]
    causes: list[FaultGroup] = []
    causes_left_out: int = 0
    faults_read: int = 0
    examples: list[tuple[GameResult, int]] = []
    games: dict[int, StoredGame] = {}  # the games that the examples and causes link to
    source: dict[str, str | None] = {}  # None for a file that is not text, or past the limit


def bot_details(
    db: Database, site: SiteState, bot: BotPage, visible: Collection[Private]
) -> BotDetails:
    """Read from `db` the data that only the web page of `bot` shows.

    Private data, such as source code, is included only if its kind is in `visible`.
    """
    found = BotDetails(
        time=TimeUsed(),
        versions=sorted(list_versions(db, bot.name), key=lambda version: version.id),
        appearances=list(appearances(site, bot.name)),
    )
    line, front = bot.line, site.front
    if line is None or (entrant := line.entrant) is None:
        return found
    version_id = next(version.id for version in found.versions if version.entrant == entrant)
    tables = _tables(db, site, entrant, counted=bool(line.scores))
    found.time = time_at(db, entrant, tables)

    # The tally's count ends the search as soon as the last fault has been found.
    wanted = min(line.faults, FAULTS_READ) if line.scores else FAULTS_READ
    deals = {id: front.board.samples[id].tally.deals if line.scores else maxsize for id in tables}
    faults = highlights.latest_faults(db, version_id, deals, wanted)
    causes = by_cause(faults, tracebacks="tracebacks" in visible)
    found.causes, found.faults_read = causes[:CAUSES_SHOWN], len(faults)
    found.causes_left_out = len(causes) - len(found.causes)

    if line.row:
        found.profile = front.board.profile(entrant)
        # Equal scores would otherwise be listed in the order of the real names.
        found.profile.opponents.sort(key=lambda met: (met.score, site.names.entrant(met.opponent)))
    if line.scores:
        found.examples = list(_examples(db, site, entrant, version_id, tables))
    ids = {id for _, id in found.examples} | {cause.game for cause in found.causes}
    found.games = games_by_id(db, ids)
    if "source" in visible:
        found.source = dict(readable_source(load_bundle(db, entrant)))
    return found


def _tables(db: Database, site: SiteState, bot: Entrant, *, counted: bool) -> dict[int, Lineup]:
    """Return the lineup of each table (a group of bots that met) of `bot`, by table id.

    With `counted`, these are the tables that its scores come from. Otherwise they are all tables
    that the run scheduled for the bot, as is needed for a bot that was removed for failing.
    """
    if counted:
        seated = {id: s.lineup for id, s in site.front.board.samples.items() if s.tally.deals}
    else:
        seated = runs.lineups(db, site.front.run)
    left_out = site.summariser.left_out
    return {id: bots for id, bots in seated.items() if bot in bots and left_out.isdisjoint(bots)}


def _examples(
    db: Database, site: SiteState, bot: Entrant, version_id: int, tables: dict[int, Lineup]
) -> Iterator[tuple[GameResult, int]]:
    """Yield the result and id of each game of `bot` that its page recommends for watching.

    For each kind of result, the games come from the hardest of the bot's `tables`, the easiest, and
    one in between. `version_id` is the bot's id in the database."""
    evidence = site.front.board.evidence
    ideal = _EVENTS_PER_SEAT * site.front.run.players

    def score_and_public_names(table_id: int) -> tuple[float, list[Entrant]]:
        lineup = tables[table_id]
        score = evidence[lineup].points[lineup.index(bot)] / evidence[lineup].deals
        return score, sorted(map(site.names.entrant, lineup))

    hardest_first = sorted(tables, key=score_and_public_names)
    for result, wanted in _EXAMPLES.items():
        counts = {
            id: _count(evidence[tables[id]], tables[id].index(bot), result) for id in hardest_first
        }
        possible = [id for id, count in counts.items() if count]
        chosen: set[int] = set()
        for step in range(wanted if possible else 0):
            table_id = possible[step * (len(possible) - 1) // max(wanted - 1, 1)]
            limit = min(counts[table_id], _CANDIDATES)
            games = highlights.first_games(db, table_id, version_id, result, limit)
            if fresh := [game for game in games if game[0] not in chosen]:
                game_id, _, _ = min(fresh, key=lambda game: (game[2], abs(game[1] - ideal)))
                chosen.add(game_id)
                yield result, game_id


def _count(tally: Tally, place: int, result: GameResult) -> int:
    won, tied = tally.wins[place], tally.ties[place]
    return {"won": won, "tied": tied}.get(result, tally.games - won - tied)


def readable_source(bundle: Bundle) -> Iterator[tuple[str, str | None]]:
    """Yield the path and text of each of a bot's files, the smallest file first.

    The text is None for a binary file, and for a file that would take the total past `SOURCE_SHOWN`
    bytes.
    """
    room, files = SOURCE_SHOWN, bundle.files
    for path in sorted(files, key=lambda path: (len(files[path]), path)):
        content = files[path]
        if len(content) > room or b"\0" in content:
            yield path, None
        else:
            room -= len(content)
            yield path, content.decode(errors="replace").replace("\r\n", "\n")
