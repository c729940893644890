"""Is the new bot better? It plays among copies of the old one until the games say."""

from time import monotonic
from typing import Any

from msgspec import Struct
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.results.comparison import Duel, Side, stored_comparison
from arena.results.ratings import (
    DEFAULT_MARGIN,
    DEFAULT_MAX_DEALS,
    comparison_looks,
)
from arena.results.ratings.ranges import check_margin
from arena.results.stalemates import stalemate_notice
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.results.store.deals import deals_in_a_row
from arena.results.store.versions import names_by_values
from arena.runs.conditions import (
    BROKEN_SHARE,
    FEWEST_TO_CALL_BROKEN,
    MAX_DEALS,
    Conditions,
    check_label,
    check_text,
    within,
)
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.listener import Listener
from arena.text import counted


class ComparePlan(Struct, frozen=True, kw_only=True):
    new: str
    old: str
    seed: str | None = None
    label: str | None = None
    margin: float = DEFAULT_MARGIN
    max_deals: int = DEFAULT_MAX_DEALS
    min_deals: int = 1

    def check(self) -> None:
        within("--max-deals", self.max_deals, 1, MAX_DEALS)
        within("--min-deals", self.min_deals, 1, self.max_deals)
        check_text("--seed", self.seed)
        check_label(self.label)
        check_margin(self.margin)


class CompareOutcome(Struct, frozen=True, kw_only=True):
    """`duel` rests on all the deals that were needed; `played` counts this call's games."""

    duel: Duel
    played: int
    seconds: float

    def summary(self) -> dict[str, Any]:
        """What `arena compare --format json` prints."""
        return self.duel.summary() | {
            "played": self.played,
            "seconds": round(self.seconds, 3),
            "finished": self.duel.run.finished is not None,
            "sandbox": list(self.duel.run.sandbox),
        }


def compare(conditions: Conditions, plan: ComparePlan, listener: Listener) -> CompareOutcome:
    """Raises `ArenaError` if either bot is broken or benched: that is no verdict."""
    began = monotonic()
    conditions.check()
    plan.check()
    with open_database(conditions.db, "play") as db:
        seed = plan.seed or seeds.new_seed()
        runs.check_seed(db, "compare", seed, conditions.limits)
        field = Field(conditions.bots, db)
        new, old = field.add(plan.new), field.add(plan.old)
        if new == old:
            listener.warning(f"Both are the same version, {new}. Is the edit saved?")
        with open_workers(conditions, field, listener) as workers:
            coordinator = Coordinator(db, workers, conditions, field, listener)
            coordinator.try_out()
            if coordinator.causes:
                causes = (f"{bot} cannot play: {why}" for bot, why in coordinator.causes.items())
                raise ArenaError("No verdict: " + "\n\n".join(causes))
            run = coordinator.new_run(
                kind="compare",
                label=plan.label,
                seed=seed,
                deals=plan.max_deals,
                options={"new": str(new), "old": str(old), "margin": plan.margin},
            )
            lineup = tuple(sorted([new, *[old] * (run.players - 1)]))
            coordinator.begin(
                run, [(lineup, seeds.stream(seed, run.kind, (b.name for b in lineup)))]
            )
            _announce(db, coordinator, new, old)
            duel = _play(db, coordinator, plan.min_deals)
        if coordinator.games and (notice := stalemate_notice(db, coordinator.run)):
            listener.notice(notice)
    return CompareOutcome(duel=duel, played=coordinator.games, seconds=monotonic() - began)


def _announce(db: Database, coordinator: Coordinator, new: Entrant, old: Entrant) -> None:
    run, label = coordinator.run, labels({new, old}, names_by_values(db))
    company = "against" if run.players == 2 else f"among {run.players - 1} of"
    coordinator.announce(
        f"{label[new]} {company} {label[old]}, {run.rules.name} rules, until a verdict or "
        f"{counted(run.deals, 'deal')}",
        stored=deals_in_a_row(db, runs.tables_of(db, run)[0]),
    )


def _play(db: Database, coordinator: Coordinator, min_deals: int) -> Duel:
    """Look at fixed numbers of deals, so that neither workers nor stored games shift a look."""
    run = coordinator.run
    (table,) = runs.tables_of(db, run)
    for deals in comparison_looks(run.deals):
        coordinator.want({table.id: deals})
        in_time = coordinator.play(open_ended=True)
        if coordinator.causes:
            raise ArenaError(
                f"No verdict: {' and '.join(coordinator.causes)} kept hanging or dying. "
                "Mend it, or raise --move-time or --memory. The games: "
                f"arena games --run {run.id} --faults"
            )
        duel = stored_comparison(db, run)
        _check_not_broken(max(duel.new, duel.old, key=lambda side: side.fault_share))
        if not in_time:
            return duel
        result = duel.result
        if result.verdict != "undecided" and deals >= min_deals:
            break
        coordinator.status = f"{result.difference:+.3f} ({result.low:+.3f} to {result.high:+.3f})"
    run.deals = deals
    coordinator.finish()
    return duel


def _check_not_broken(side: Side) -> None:
    if side.fault_share >= BROKEN_SHARE and side.fault_count >= FEWEST_TO_CALL_BROKEN:
        first = side.faults[0]
        raise ArenaError(
            f"No verdict: {side.label} is broken. It faulted in {side.fault_count:,} of its "
            f"{counted(side.games, 'game')}. Mend it first; `arena replay {first.game}` "
            f"shows this {first.kind} fault:\n{first.detail}"
        )
