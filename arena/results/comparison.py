"""Reads the result of an `arena compare` run from the database, and describes it."""

import math
from typing import Any

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.records.bots import Entrant, labels
from arena.results.kinds import ComparisonKind
from arena.results.ratings import Comparison, comparison
from arena.results.store.database import snapshot
from arena.results.store.deals import FaultCount, faults_of
from arena.results.store.evidence import samples_of
from arena.results.store.runs import Run, tables_of
from arena.results.store.versions import names_by_values
from arena.text import counted


class Side(Struct, frozen=True):
    """One side of a comparison: either the new bot, or all copies of the old bot together."""

    bot: Entrant
    label: str
    games: int
    faults: list[FaultCount]  # one item for each kind of fault, the most common first

    @property
    def fault_count(self) -> int:
        return sum(fault.count for fault in self.faults)

    @property
    def fault_share(self) -> float:
        return self.fault_count / max(self.games, 1)


class Duel(Struct, frozen=True, kw_only=True):
    """The result of comparing a new bot with an old bot."""

    run: Run
    new: Side
    old: Side
    result: Comparison
    margin: float

    @property
    def by_faults(self) -> bool:
        """Whether faults such as crashes explain at least half of the two bots' score gap."""
        # A fault loses about an average score (1 / players), which the other seats share.
        from_faults = (self.old.fault_share - self.new.fault_share) / self.run.players
        decided = self.result.verdict in ("better", "worse")
        return decided and from_faults / self.result.difference >= 0.5

    def summary(self) -> dict[str, Any]:
        return structs.asdict(self.result) | {
            "deals": self.result.games // self.run.players,
            "margin": self.margin,
            "new": str(self.new.bot),
            "old": str(self.old.bot),
            "new_faults": self.new.fault_count,
            "old_faults": self.old.fault_count,
            "by_faults": self.by_faults,
            "run": self.run.id,
            "seed": self.run.seed,
        }

    def verdict_text(self) -> str:
        new, old, result = self.new.label, self.old.label, self.result
        if self.by_faults:
            faulty = old if result.verdict == "better" else new
            return (
                f"{new} scores {result.verdict} than {old}, but mainly because {faulty} lost "
                "games through faults (errors such as crashes or timeouts). Fix those and "
                "compare again to see which bot plays better."
            )
        if result.verdict == "equal":
            return (
                f"{new} and {old} are equal: their scores differ by less than {self.margin:g} "
                "points per game."
            )
        if result.verdict == "undecided":
            return f"Undecided: these games do not show whether {new} is better than {old}."
        slight = max(-result.low, result.high) <= self.margin
        amount = f", but by less than {self.margin:g} points per game" if slight else ""
        return f"{new} is {result.verdict} than {old}{amount}."

    def figures_text(self) -> str:
        result, players = self.result, self.run.players
        if not result.games:
            return "There are no results yet, because the first deal has not finished."
        digits = _digits(result, self.margin)
        return (
            f"Over {counted(result.games, 'game')}, {self.new.label} scores "
            f"{1 / players + result.difference:.{digits}f} points per game. An equally strong bot "
            f"would score {1 / players:.{digits}f}, so the difference is "
            f"{difference_text(result, self.margin)}."
        )


def difference_text(result: Comparison, margin: float) -> str:
    """Format a new bot's gain in score over an old bot, with its 95% confidence interval.

    `margin` is the difference below which bots count as equal. A small margin adds decimals.
    """
    digits = _digits(result, margin)
    difference, low, high = (
        f"{x:+.{digits}f}" for x in (result.difference, result.low, result.high)
    )
    return f"{difference} (95% confidence interval {low} to {high})"


def _digits(result: Comparison, margin: float) -> int:
    """Return how many decimals, from 3 to 6, to print for the score gap between two bots.

    There are enough that neither `margin` nor an end of `result`'s confidence interval is rounded
    to zero.
    """
    nearest = min(abs(result.low), abs(result.high), margin) or 1
    return min(max(3, math.ceil(-math.log10(nearest))), 6)


def stored_comparison(db: Database, run: Run) -> Duel:
    """Return the result so far of `run`, which compares a new bot with an old bot."""
    with snapshot(db):
        (table,) = tables_of(db, run)
        tally = samples_of(db, [run])[table.id].tally
        faults = faults_of(db, table, range(tally.deals)) if any(tally.faults) else []
    kind = run.kind_as(ComparisonKind)
    new, old = kind.new, kind.old
    label = labels({new, old}, names_by_values(db))
    place, margin = table.lineup.index(new), kind.margin
    theirs = _by_kind([fault for fault in faults if fault.place != place])
    return Duel(
        run=run,
        new=Side(new, label[new], tally.games, [f for f in faults if f.place == place]),
        old=Side(old, label[old], tally.games * (run.players - 1), theirs),
        result=comparison(tally, place, margin=margin),
        margin=margin,
    )


def _by_kind(faults: list[FaultCount]) -> list[FaultCount]:
    """Add up bots' `faults` of the same kind, such as timeouts, with the most common kind first."""
    kinds: dict[str, FaultCount] = {}
    for fault in faults:
        first = kinds.get(fault.kind)
        kinds[fault.kind] = (
            structs.replace(first, count=first.count + fault.count) if first else fault
        )
    return sorted(kinds.values(), key=lambda fault: -fault.count)
