"""Where the next games of `--until-settled` should go. Pure functions: see docs/statistics.md."""

from collections.abc import Iterable, Mapping
from typing import Final

from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.ratings import Standings, looks

_SHALLOWEST_SHARE: Final = 16  # in a sample of tables, the deepest has at most so many times more


def next_look(deals: int) -> int:
    return next(look for look in looks() if look > deals)


def deeper(tables: Iterable[Table], depths: Mapping[int, int], table: Standings) -> dict[int, int]:
    """By table id, the next depth of each table that can still change the places in doubt.

    A score is a mean over all of a bot's tables, so they go deeper together. Of two bots whose
    order is open, the one with fewer deals catches up before the other plays on.
    """
    tables = list(tables)
    level: dict[Entrant, int] = {}
    for one in tables:
        for bot in one.lineup:
            level[bot] = min(depths[one.id], level.get(bot, depths[one.id]))
    wanted: dict[Entrant, int] = {}
    for pair in table.open_pairs:
        if pair.deals_help and all(bot in level for bot in pair.bots):
            least = min(level[bot] for bot in pair.bots)
            wanted |= {bot: next_look(least) for bot in pair.bots if level[bot] == least}
    # In a sample, a score is corrected for its company, whose doubt has to shrink too.
    floor = max(wanted.values(), default=0) // _SHALLOWEST_SHARE if table.sampled else 0
    asked = {one.id: max(floor, *(wanted.get(bot, 0) for bot in one.lineup)) for one in tables}
    return {table_id: deals for table_id, deals in asked.items() if deals > depths[table_id]}
