"""Tells when games that reach the trick limit take most of a run's time."""

from typing import Final

from sqlite_utils import Database

from arena.results.store.deals import game_lengths
from arena.results.store.runs import Run, tables_of

_SAMPLE: Final = 20_000  # games
_FEWEST: Final = 10  # stalemates
_SHORTER_LIMIT: Final = 40
_WORTH_SAVING: Final = 0.5  # of all tricks


def stalemate_notice(db: Database, run: Run) -> str | None:
    """It rests on each table's first deals, so it is as quick for a run of any size."""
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
        f"reached the limit of {run.rules.trick_limit:,} tricks, and they hold "
        f"{sum(stalled) / all_tricks:.0%} of all tricks. --trick-limit {_SHORTER_LIMIT} would play "
        f"{all_tricks / (all_tricks - saved):.1f} times fewer, and turn {late:.0%} of the wins "
        "into ties. It is a house rule, so its games are rated apart."
    )
