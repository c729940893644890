"""What one bot's page holds. The work follows the number of its tables, not of its games."""

from collections.abc import Iterator
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup
from arena.records.games import StoredGame
from arena.records.limits import TimeUsed
from arena.records.tally import Tally
from arena.results.ratings import Profile, Row, profile
from arena.results.store import highlights
from arena.results.store.highlights import Result
from arena.results.store.runs import Run
from arena.results.store.usage import time_at
from arena.results.store.versions import Version, list_versions, load_bundle
from arena.web.causes import FaultGroup, by_cause
from arena.web.results import Bot, Results

FAULTS_READ: Final = 1000
CAUSES_SHOWN: Final = 10
SOURCE_SHOWN: Final = 200_000  # bytes of one bot
_EXAMPLES: Final[dict[Result, int]] = {"lost": 3, "won": 3, "tied": 1}
_CANDIDATES: Final = 8  # games among which one example is chosen
_EVENTS_PER_SEAT: Final = 16  # in a game that is long enough to watch and short enough to follow


class Appearance(Struct, frozen=True):
    run: Run
    row: Row
    field: int  # how many were ranked


class Dossier(Struct, kw_only=True):
    profile: Profile | None = None
    time: TimeUsed
    versions: list[Version]
    appearances: list[Appearance]
    causes: list[FaultGroup] = []
    causes_left_out: int = 0
    faults: int = 0  # in the games behind its scores
    faults_read: int = 0
    examples: list[tuple[Result, int]] = []
    games: dict[int, StoredGame] = {}  # of the examples and the causes
    source: dict[str, str | None] = {}  # None for a file that is not text, or past the limit


def dossier(db: Database, results: Results, bot: Bot) -> Dossier:
    name, entrant = bot.entry.name, bot.entry.entrant
    found = Dossier(
        time=TimeUsed(),
        versions=sorted(list_versions(db, name), key=lambda version: -version.id),
        appearances=[
            Appearance(past.run, row, sum(other.group == row.group for other in past.rows))
            for past in reversed(results.history)
            for row in past.rows
            if row.bot == name
        ],
    )
    if entrant is None:
        return found
    include = results.settings.include
    version_id = next(version.id for version in found.versions if version.entrant == entrant)
    all_tables = results.rated_tables if bot.row else results.own_tables
    tables = {id: lineup for id, lineup in all_tables.items() if entrant in lineup}

    found.time = time_at(db, entrant, tables)
    scored = results.graded.of(entrant).values() if results.graded else ()
    found.faults = bot.row.faults if bot.row else sum(against.faults for against in scored)

    # The tally's count ends the search as soon as the last fault has been found.
    wanted = min(found.faults, FAULTS_READ) if bot.row or scored else FAULTS_READ
    faults = highlights.latest_faults(db, version_id, tables, wanted)
    causes = by_cause(faults, tracebacks="tracebacks" in include)
    found.causes, found.faults_read = causes[:CAUSES_SHOWN], len(faults)
    found.causes_left_out = len(causes) - len(found.causes)

    if bot.row:
        found.profile = profile(results.board.evidence, entrant)
        found.examples = list(_examples(db, results, entrant, version_id, tables))
    elif results.graded and scored:
        played = {id: lineup for id, lineup in tables.items() if lineup in results.graded.evidence}
        found.examples = list(_examples(db, results, entrant, version_id, played))
    ids = {id for _, id in found.examples} | {cause.game for cause in found.causes}
    found.games = highlights.games_by_id(db, ids)
    if "source" in include:
        found.source = dict(_source(db, entrant))
    return found


def _examples(
    db: Database, results: Results, bot: Entrant, version_id: int, tables: dict[int, Lineup]
) -> Iterator[tuple[Result, int]]:
    """Of each result, games from the bot's hardest table, its easiest, and one in between."""
    evidence = (results.graded or results.board).evidence
    ideal = _EVENTS_PER_SEAT * results.run.players

    def score(table_id: int) -> float:
        lineup = tables[table_id]
        return evidence[lineup].points[lineup.index(bot)] / evidence[lineup].deals

    hardest_first = sorted(tables, key=score)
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


def _count(tally: Tally, place: int, result: Result) -> int:
    won, tied = tally.wins[place], tally.ties[place]
    return {"won": won, "tied": tied}.get(result, tally.games - won - tied)


def _source(db: Database, bot: Entrant) -> Iterator[tuple[str, str | None]]:
    room = SOURCE_SHOWN
    files = load_bundle(db, bot).files
    for path in sorted(files, key=lambda path: (len(files[path]), path)):
        content = files[path]
        if len(content) > room or b"\0" in content:
            yield path, None
        else:
            room -= len(content)
            yield path, content.decode(errors="replace").replace("\r\n", "\n")
