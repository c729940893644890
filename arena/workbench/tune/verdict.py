"""Works out from a tuning's stored games whether its best values beat its starting values."""

from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.comparison import difference_text
from arena.results.kinds import TuningKind
from arena.results.ratings import Comparison
from arena.results.ratings.paired import Scores, paired_comparison
from arena.results.store import runs
from arena.results.store.database import snapshot
from arena.results.store.deals import deals_in_a_row
from arena.results.store.runs import Run
from arena.text import counted
from arena.workbench.tune.trials import scores_at, seatings

_WORDS: Final = {
    "better": "The tuned values are better than the starting ones.",
    "worse": "No gain: the tuned values are worse than the starting ones.",
    "equal": "No gain: the tuned values and the starting ones are equal, to within {:g} a game.",
    "undecided": "Undecided: these games do not show whether the tuned values are better.",
}


class Side(Struct, frozen=True):
    bot: Entrant
    tables: list[Table]  # one for each opponent
    scores: Scores


class Confirmation(Struct, frozen=True):
    result: Comparison
    margin: float
    sides: tuple[Side, ...] = ()  # the best and the start, once a deal counts

    @property
    def deals(self) -> int:
        """How many deals the final test of the tuned parameter values played per opponent."""
        return len(self.sides[0].scores) if self.sides else 0

    @property
    def scores(self) -> list[float | None]:
        return [float(side.scores.mean()) for side in self.sides] or [None, None]

    def sentences(self) -> tuple[str, ...]:
        verdict = _WORDS[self.result.verdict].format(self.margin)
        if self.sides:
            best, start = self.scores
            return verdict, (
                f"Over {counted(self.result.games, 'game')} on fresh deals, the tuned values score "
                f"{best:.3f} and the starting values {start:.3f}. The difference is "
                f"{difference_text(self.result, self.margin)}."
            )
        if self.result.verdict == "equal":
            return "No gain.", "The best values that the search found are the starting values."
        return verdict, "No deal has been finished yet."


def stored_confirmation(db: Database, run: Run) -> Confirmation:
    """Return how the best values of the `arena tune` `run` compare with its starting values.

    The result comes from the games of the final test that are stored so far.
    """
    saved = run.kind_as(TuningKind)
    search, margin = saved.search, saved.margin
    if saved.best == search.start:
        return Confirmation(Comparison("equal", 0.0, 0.0, 0.0, 0), margin)
    with snapshot(db):
        depths = runs.depths_of(db, run)
        stored = {(table.lineup, table.stream): table for table in runs.tables_of(db, run)}
        seats = {
            bot: seatings(bot, search.opponents, run.players, run.seed, saved.verdict_purpose)
            for bot in ([saved.best, search.start] if saved.best else [])
        }
        tables = [stored.get(seat) for own in seats.values() for seat in own]
        fair = (min(depths[t.id], deals_in_a_row(db, t)) if t else 0 for t in tables)
        if not (deals := min(fair, default=0)):
            return Confirmation(Comparison("undecided", 0.0, -1.0, 1.0, 0), margin)
        theirs = {bot: [stored[seat] for seat in own] for bot, own in seats.items()}
        new, old = (Side(bot, own, scores_at(db, bot, own, deals)) for bot, own in theirs.items())
    games = deals * run.players * len(tables)
    result = paired_comparison(new.scores, old.scores, games=games, margin=margin)
    return Confirmation(result, margin, (new, old))
