"""Reads the games that count at each table. Every score and rating is computed from these.

Short games finish first, so the games stored at any moment include too many short games. To avoid
that bias, only the deals from deal 0 up to the first missing deal count. Later deals stay stored,
and count once the gap is filled.

The time taken depends on the number of tables and of waiting games, not on the games that count.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, Final

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.game.rules import Rules
from arena.records.bots import Lineup
from arena.records.tally import Tally
from arena.results.store.database import snapshot, writing
from arena.results.store.deals import Ranges, first_gap, tally_of_ranges
from arena.results.store.runs import Run, as_json, lineups

_ranges: Final = msgspec.json.Decoder(Ranges)
_tallies: Final = msgspec.json.Decoder(Tally)

_OF_THE_RUNS: Final = "run_tables.run_id IN (SELECT value FROM json_each(:runs))"


class Sample(Struct):
    """The game results that are rated at one table: from deal 0 up to the first missing deal."""

    lineup: Lineup
    tally: Tally
    depths: dict[int, int]  # for each run id, the number of deals that the run asked for
    played_by: dict[int, int]  # for each run id, how many of the tally's games it played
    waiting: int = 0  # stored games that do not count yet, because they come after a gap

    @property
    def depth(self) -> int:
        return max(self.depths.values())


def samples_of(db: Database, runs: Collection[Run]) -> dict[int, Sample]:
    """Return the game results to rate at each table (group of bots) of `runs`, by table id.

    Each table has at most the deals that these runs asked for. Another run may have played them.
    """
    chosen = {"runs": as_json([run.id for run in runs])}
    depths: defaultdict[int, dict[int, int]] = defaultdict(dict)
    stored: defaultdict[int, list[tuple[int, Ranges, Tally]]] = defaultdict(list)
    with snapshot(db):
        for table_id, run_id, depth in db.execute(
            "SELECT table_id, run_id, coalesce(run_tables.deals, runs.deals) "
            f"FROM run_tables JOIN runs ON runs.id = run_id WHERE {_OF_THE_RUNS} ORDER BY 1",
            chosen,
        ):
            depths[table_id][run_id] = depth
        for table_id, run_id, ranges, sums in db.execute(
            "SELECT table_id, run_id, deals, sums FROM tallies "
            f"WHERE table_id IN (SELECT table_id FROM run_tables WHERE {_OF_THE_RUNS})",
            chosen,
        ):
            stored[table_id].append((run_id, _ranges.decode(ranges), _tallies.decode(sums)))
        seated = lineups(db, *runs)
        return {id: _sample(db, id, seated[id], depths[id], stored[id]) for id in depths}


def pooled(samples: Iterable[Sample]) -> dict[Lineup, Tally]:
    """Add up the per-table game results in `samples` that have the same lineup of bots.

    Lineups that have played no deal are left out.
    """
    tallies: defaultdict[Lineup, list[Tally]] = defaultdict(list)
    for sample in samples:
        if sample.tally.deals:
            tallies[sample.lineup].append(sample.tally)
    return {lineup: Tally.sum(parts, len(lineup)) for lineup, parts in tallies.items()}


def save_ratings(db: Database, rules: Rules, players: int, rows: Iterable[dict[str, Any]]) -> None:
    """Store `rows` as the rating table for these game `rules` and this number of `players`.

    Any earlier table is replaced. The stored table is for people who query the database. The arena
    always computes ratings afresh.
    """
    pool = {"rules": rules.name, "players": players}
    with writing(db):
        db.table("ratings").delete_where("rules = :rules AND players = :players", pool)
        db.table("ratings").insert_all(pool | row for row in rows)


def _sample(
    db: Database,
    table_id: int,
    lineup: Lineup,
    depths: dict[int, int],
    stored: list[tuple[int, Ranges, Tally]],
) -> Sample:
    players, depth = len(lineup), max(depths.values())
    stop = min(depth, first_gap([deals for _, ranges, _ in stored for deals in ranges]))
    counted: dict[int, Tally] = {}
    waiting = 0
    for run_id, ranges, tally in stored:
        if ranges[-1][1] > stop:
            waiting += _count(_between(ranges, stop, depth)) * players
            tally = _before(db, table_id, ranges, tally, stop)
        if tally.deals:
            counted[run_id] = tally
    played_by = {run_id: tally.games for run_id, tally in counted.items()}
    return Sample(lineup, Tally.sum([*counted.values()], players), depths, played_by, waiting)


def _before(db: Database, table_id: int, ranges: Ranges, whole: Tally, stop: int) -> Tally:
    """Return the summed results of the deals in `ranges` that come before deal number `stop`.

    `ranges` are the deals that one run played at the table, and `whole` is their tally. If fewer
    deals come after `stop` than before it, the later ones are subtracted from `whole`, which is
    changed in place.
    """
    early, late = _between(ranges, 0, stop), _between(ranges, stop, ranges[-1][1])
    missed_calls = any(whole.missed_calls)
    if _count(early) <= _count(late):
        return tally_of_ranges(db, table_id, whole.players, early, missed_calls=missed_calls)
    whole.remove(tally_of_ranges(db, table_id, whole.players, late, missed_calls=missed_calls))
    return whole


def _between(ranges: Ranges, least: int, most: int) -> Ranges:
    cut = ((max(start, least), min(stop, most)) for start, stop in ranges)
    return [(start, stop) for start, stop in cut if start < stop]


def _count(ranges: Ranges) -> int:
    return sum(stop - start for start, stop in ranges)
