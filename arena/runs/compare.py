"""Is the new bot better? It plays among copies of the old one until the games say."""

from time import monotonic
from typing import Any

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.records.matches import Table
from arena.records.tally import Tally
from arena.results.ratings import (
    DEFAULT_MARGIN,
    DEFAULT_MAX_DEALS,
    Comparison,
    comparison,
    comparison_looks,
)
from arena.results.ratings.ranges import check_margin
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.results.store.deals import FaultCount, deals_in_a_row, faults_of, tally_of
from arena.results.store.runs import Run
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

    def check(self) -> None:
        within("--max-deals", self.max_deals, 1, MAX_DEALS)
        check_text("--seed", self.seed)
        check_label(self.label)
        check_margin(self.margin)


class Side(Struct, frozen=True):
    """The new bot, or all the copies of the old one."""

    bot: Entrant
    label: str
    games: int
    faults: list[FaultCount]

    @property
    def fault_count(self) -> int:
        return sum(fault.count for fault in self.faults)

    @property
    def fault_share(self) -> float:
        return self.fault_count / max(self.games, 1)


class CompareOutcome(Struct, frozen=True, kw_only=True):
    """`result` rests on all the deals that were needed; `played` counts this call's games."""

    run: Run
    new: Side
    old: Side
    result: Comparison
    margin: float
    played: int
    seconds: float

    @property
    def by_faults(self) -> bool:
        """Whether faults, and not choices of cards, make up half of the difference or more."""
        # A fault forfeits about a fair share, which the rest of the table divides.
        from_faults = (self.old.fault_share - self.new.fault_share) / self.run.players
        decided = self.result.verdict in ("better", "worse")
        return decided and from_faults / self.result.difference >= 0.5

    def summary(self) -> dict[str, Any]:
        """What `arena compare --format json` prints."""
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
            "played": self.played,
            "seconds": round(self.seconds, 3),
            "finished": self.run.finished is not None,
            "sandbox": list(self.run.sandbox),
        }


def compare(conditions: Conditions, question: ComparePlan, listener: Listener) -> CompareOutcome:
    """Raises `ArenaError` if either bot is broken or benched: that is no verdict."""
    began = monotonic()
    conditions.check()
    question.check()
    with open_database(conditions.db, "play") as db:
        seed = question.seed or seeds.new_seed()
        runs.check_seed(db, "compare", seed, conditions.limits)
        field = Field(conditions.bots, db)
        new, old = field.add(question.new), field.add(question.old)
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
                label=question.label,
                seed=seed,
                deals=question.max_deals,
                options={"new": str(new), "old": str(old), "margin": question.margin},
            )
            lineup = tuple(sorted([new, *[old] * (run.players - 1)]))
            coordinator.begin(
                run, [(lineup, seeds.stream(seed, run.kind, (b.name for b in lineup)))]
            )
            duel = _Duel(db, coordinator, new, old, question)
            duel.announce()
            result = duel.play()
        new_side, old_side = duel.sides()
        return CompareOutcome(
            run=coordinator.run,
            new=new_side,
            old=old_side,
            result=result,
            margin=question.margin,
            played=coordinator.games,
            seconds=monotonic() - began,
        )


class _Duel:
    def __init__(
        self,
        db: Database,
        coordinator: Coordinator,
        new: Entrant,
        old: Entrant,
        question: ComparePlan,
    ) -> None:
        self._db = db
        self._referee = coordinator
        self._new, self._old = new, old
        self._labels = labels({new, old})
        self._question = question
        self._table: Table = runs.tables_of(db, coordinator.run)[0]
        self._place = self._table.lineup.index(new)
        self._tally = Tally.empty(coordinator.run.players)
        self._faults: dict[tuple[bool, str], FaultCount] = {}  # by whether it is NEW's, and kind

    def announce(self) -> None:
        run, old = self._referee.run, self._labels[self._old]
        company = f"against {old}" if run.players == 2 else f"among {run.players - 1} of {old}"
        self._referee.announce(
            f"{self._labels[self._new]} {company}, {run.rules.name} rules, until a verdict or "
            f"{counted(run.deals, 'deal')}",
            stored=deals_in_a_row(self._db, self._table),
        )

    def play(self) -> Comparison:
        """Look at fixed numbers of deals, so that neither workers nor stored games shift a look."""
        coordinator = self._referee
        for deals in comparison_looks(self._question.max_deals):
            in_time = deals_in_a_row(self._db, self._table) >= deals or coordinator.play(
                deals, open_ended=True
            )
            if coordinator.causes:
                raise ArenaError(
                    f"No verdict: {' and '.join(coordinator.causes)} kept hanging or dying. "
                    "Mend it, or raise --move-time or --memory. The games: "
                    f"arena games --run {coordinator.run.id} --faults"
                )
            self._count_up_to(deals if in_time else deals_in_a_row(self._db, self._table))
            self._check_not_broken()
            result = comparison(self._tally, self._place, margin=self._question.margin)
            if not in_time:
                return result
            if result.verdict != "undecided":
                break
            coordinator.status = (
                f"{result.difference:+.3f} ({result.low:+.3f} to {result.high:+.3f})"
            )
        coordinator.finish()
        coordinator.run.deals = self._tally.deals
        runs.update_run(self._db, coordinator.run)
        return result

    def sides(self) -> tuple[Side, Side]:
        def side(bot: Entrant, is_new: bool, copies: int) -> Side:
            faults = [fault for (new, _), fault in self._faults.items() if new == is_new]
            faults.sort(key=lambda fault: -fault.count)
            return Side(bot, self._labels[bot], self._tally.games * copies, faults)

        return side(self._new, True, 1), side(self._old, False, self._tally.players - 1)

    def _count_up_to(self, deals: int) -> None:
        fresh = range(self._tally.deals, deals)
        self._tally.add(tally_of(self._db, self._table, fresh))
        for fault in faults_of(self._db, self._table, fresh):
            key = (fault.place == self._place, fault.kind)
            if first := self._faults.get(key):
                fault = structs.replace(first, count=first.count + fault.count)
            self._faults[key] = fault

    def _check_not_broken(self) -> None:
        worst = max(self.sides(), key=lambda side: side.fault_share)
        if worst.fault_share >= BROKEN_SHARE and worst.fault_count >= FEWEST_TO_CALL_BROKEN:
            first = worst.faults[0]
            raise ArenaError(
                f"No verdict: {worst.label} is broken. It faulted in {worst.fault_count:,} of its "
                f"{counted(worst.games, 'game')}. Mend it first; `arena replay {first.game}` "
                f"shows this {first.kind} fault:\n{first.detail}"
            )
