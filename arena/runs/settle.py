"""Decides which tables need more deals to make the order of a rating table certain.

docs/statistics.md explains the method.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.ratings import Standings, looks
from arena.runs.conditions import MAX_DEALS, MAX_GAMES
from arena.runs.driver import Goal
from arena.text import counted

_SHALLOWEST_SHARE: Final = 16  # in a sample, no table has over this many times another's deals


def next_look(deals: int) -> int:
    """Return the next deal count above `deals` at which to check whether a ranking is certain."""
    return next(look for look in looks() if look > deals)


def next_goal(
    tables: Sequence[Table], depths: Mapping[int, int], standings: Standings, *, top_only: bool
) -> Goal | None:
    """Return what `--until-settled` plays next, or None if more deals would not help.

    Also return None if more deals would exceed the size limits of a run. `depths` has each table's
    current number of deals, by table id. With `top_only`, only the tables that affect an uncertain
    rank in `standings` get more deals. Otherwise all tables do.
    """
    status = f"{counted(len(standings.open_pairs), 'pair')} unsettled"
    if top_only:
        more = deeper(tables, depths, standings)
    else:
        more = {table.id: next_look(depths[table.id]) for table in tables}
    if not more or not standings.worth_playing:
        return None
    deals = {**depths, **more}.values()
    if max(deals) > MAX_DEALS or sum(deals) * len(tables[0].lineup) > MAX_GAMES:
        return None
    return Goal(depths=more, status=status) if top_only else Goal(deals=max(deals), status=status)


def deeper(
    tables: Iterable[Table], depths: Mapping[int, int], standings: Standings
) -> dict[int, int]:
    """Return a higher number of deals for each table that affects an uncertain rank, by table id.

    `depths` has each table's current number of deals. A score is an average over all of a bot's
    tables, so all those tables get more deals together. When the order of two bots is uncertain,
    the bot with fewer deals catches up first.
    """
    tables = list(tables)
    level: dict[Entrant, int] = {}
    for table in tables:
        for bot in table.lineup:
            level[bot] = min(depths[table.id], level.get(bot, depths[table.id]))
    wanted: dict[Entrant, int] = {}
    for pair in standings.open_pairs:
        if pair.deals_help and all(bot in level for bot in pair.bots):
            least = min(level[bot] for bot in pair.bots)
            wanted |= {bot: next_look(least) for bot in pair.bots if level[bot] == least}
    # In a sample, a score is corrected for the opponents' strength, which has to be known too.
    floor = max(wanted.values(), default=0) // _SHALLOWEST_SHARE if standings.sampled else 0
    asked = {one.id: max(floor, *(wanted.get(bot, 0) for bot in one.lineup)) for one in tables}
    return {table_id: deals for table_id, deals in asked.items() if deals > depths[table_id]}
