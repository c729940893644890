"""Runs `arena compare`: plays a new bot against an old bot until it is clear which is better."""

from time import monotonic
from typing import Annotated, Any

from msgspec import Struct

from arena.records import seeds
from arena.records.bots import labels
from arena.records.options import Option, check_options, check_range
from arena.results.comparison import Duel, stored_comparison
from arena.results.kinds import ComparisonKind
from arena.results.ratings import DEFAULT_MARGIN, DEFAULT_MAX_DEALS, comparison_looks
from arena.results.stalemates import stalemate_notice
from arena.results.store.database import open_database
from arena.results.store.deals import deals_in_a_row
from arena.results.store.versions import names_by_values
from arena.runs.conditions import LABEL, MARGIN, MAX_DEALS, SEED, Conditions
from arena.runs.driver import NewRun, drive
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.verdict import play_to_verdict, refuse_unplayable
from arena.text import counted


class ComparePlan(Struct, frozen=True, kw_only=True):
    """What `arena compare` is asked to do: the new bot, the old bot and the command's options."""

    new: str
    old: str
    margin: Annotated[float, MARGIN] = DEFAULT_MARGIN
    max_deals: Annotated[
        int, Option("Stop without a verdict after this many deals.", "N", (1, MAX_DEALS))
    ] = DEFAULT_MAX_DEALS
    min_deals: Annotated[
        int,
        Option(
            "Play at least this many deals, to give `arena diff` more games to study.",
            "N",
            (1, MAX_DEALS),
        ),
    ] = 1
    seed: Annotated[str | None, SEED] = None
    label: Annotated[str | None, LABEL] = None


class CompareOutcome(Struct, frozen=True, kw_only=True):
    """The result of `arena compare`. `played` counts new games, and not reused stored games."""

    duel: Duel
    played: int
    seconds: float

    def summary(self) -> dict[str, Any]:
        """Return the data that `arena compare --format json` prints."""
        return self.duel.summary() | {
            "played": self.played,
            "seconds": round(self.seconds, 3),
            "finished": self.duel.run.finished is not None,
            "sandbox": list(self.duel.run.sandbox),
        }


def compare(conditions: Conditions, plan: ComparePlan, listener: Listener) -> CompareOutcome:
    """Play the two bots in `plan` against each other until one is better, or they prove equal.

    Play also stops at --max-deals or --max-time. `conditions` has the game rules and the bots'
    limits, and `listener` receives progress. Raise `ArenaError` if either bot keeps failing.
    """
    began = monotonic()
    conditions.check()
    check_options(plan)
    check_range("--min-deals", plan.min_deals, 1, plan.max_deals)
    with open_database(conditions.db, "play") as db:
        seed = plan.seed or seeds.new_seed()
        field = Field(conditions.bots, db)
        new, old = field.add(plan.new), field.add(plan.old)
        if new == old:
            listener.warning(f"The two bots are the same version, {new}. Did you save your edit?")

        def new_run() -> NewRun:
            refuse_unplayable(field)
            kind = ComparisonKind(new=new, old=old, margin=plan.margin)
            lineup = tuple(sorted([new, *[old] * (conditions.players - 1)]))
            tables = [(lineup, seeds.stream(seed, kind.family, (bot.name for bot in lineup)))]
            return NewRun(
                kind=kind, seed=seed, label=plan.label, deals=plan.max_deals, tables=tables
            )

        with drive(db, conditions, field, listener, new_run) as driver:
            run, tables = driver.run, driver.coordinator.tables
            label = labels({new, old}, names_by_values(db))
            company = "against" if run.players == 2 else f"among {run.players - 1} copies of"
            driver.announce(
                f"{label[new]} {company} {label[old]}, {run.rules.name} rules, until a verdict or "
                f"{counted(run.deals, 'deal')}",
                stored=sum(deals_in_a_row(db, table) for table in tables),
            )
            play_to_verdict(
                driver,
                tables,
                comparison_looks(plan.max_deals),
                lambda: stored_comparison(db, run).result,
                plan.min_deals,
            )
        played = driver.coordinator.games
        if played and (notice := stalemate_notice(db, run)):
            listener.notice(notice)
        duel = stored_comparison(db, run)
    return CompareOutcome(duel=duel, played=played, seconds=monotonic() - began)
