"""Detects runs that spend most of their time on stalemates: games that reach the trick limit."""

from typing import Final

from sqlite_utils import Database

from arena.results.store.deals import game_lengths
from arena.results.store.runs import Run, tables_of

_SAMPLE: Final = 20_000  # games
_FEWEST: Final = 10  # stalemates
_SHORTER_LIMIT: Final = 40
_WORTH_SAVING: Final = 0.5  # of all tricks


def stalemate_notice(db: Database, run: Run) -> str | None:
    """Return advice to lower the limit on tricks per game, if that would make `run` much faster.

    Return None if it would not. Only the first deals of each table are read, so this is quick for a
    run of any size.
    """
    tables = tables_of(db, run)
    deals = min(run.deals, 1 + _SAMPLE // (run.players * max(len(tables), 1)))
    lengths = game_lengths(db, tables[:_SAMPLE], deals)
    stalled = [tricks for end, tricks in lengths if end == "trick_limit"]
    all_tricks = sum(tricks for _, tricks in lengths)
    saved = sum(max(tricks - _SHORTER_LIMIT, 0) for _, tricks in lengths)
    if len(stalled) < _FEWEST or saved < _WORTH_SAVING * all_tricks:
        return None
    won = [tricks for end, tricks in lengths if end == "out"]
    late = sum(tricks > _SHORTER_LIMIT for tricks in won) / max(len(won), 1)
    return (
        f"Stalemates: {len(stalled) / len(lengths):.0%} of the first {len(lengths):,} games "
        f"reached the limit of {run.rules.trick_limit:,} tricks without a winner, which makes this "
        f"run slow. With --trick-limit {_SHORTER_LIMIT}, it would play {saved / all_tricks:.0%} "
        f"fewer tricks, but {late:.0%} of the wins would become ties. That option changes the "
        "rules, so its games are rated separately."
    )
