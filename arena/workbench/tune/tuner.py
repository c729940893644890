"""The three steps of a tuning: search, confirm on fresh deals, and see which values mattered."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from statistics import fmean
from time import monotonic
from typing import Final

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.params import Values, spelled_out
from arena.results.kinds import Effect, Search, TuningKind
from arena.results.ratings.paired import mean_range
from arena.results.ratings.ranges import z_fixed
from arena.results.stalemates import stalemate_notice
from arena.results.store import runs
from arena.results.store.database import now
from arena.results.store.deals import deals_in_a_row, faults_of
from arena.results.store.runs import Run
from arena.results.store.tuning import Candidate, Round, add_round, rounds_of
from arena.roster.bundle import Bundle
from arena.roster.params import declared, with_values
from arena.runs.conditions import Conditions
from arena.runs.driver import Driver, drive
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.verdict import play_to_verdict
from arena.text import counted, duration_text, gist
from arena.workbench.tune.optimiser import Optimiser
from arena.workbench.tune.plan import MAX_ROUND_DEALS, MAX_ROUNDS
from arena.workbench.tune.space import Space
from arena.workbench.tune.trials import Reporter, Trials, seatings, until
from arena.workbench.tune.verdict import Confirmation, stored_confirmation

_NOTICE_EVERY: Final = 10.0  # seconds
_FIRST_LOOK: Final = 5  # times the deals of the first round
_EFFECT_DEALS: Final = 20  # the same, at most
_EFFECT_SHARE: Final = 0.3  # of the search's games
_SPARE_TIME: Final = 1.5  # over an estimate, since games that are cut short count for nothing


def deals_in_round(search: Search, rounds_before: int) -> int:
    """Return how many deals each set of parameter values plays in the next round of `search`.

    `rounds_before` rounds have been played. The number grows, because later sets of values are more
    alike and harder to tell apart.
    """
    return min(search.deals + search.deals * rounds_before // 10, MAX_ROUND_DEALS)


def confirming_looks(deals: int, max_deals: int) -> Iterator[int]:
    """Yield the numbers of deals after which to check whether the tuned values are better.

    They start at a multiple of `deals`, the number of deals in the search's first round, then
    double, and end with `max_deals`.
    """
    yield from takewhile(max_deals.__gt__, (_FIRST_LOOK * deals << n for n in count()))
    yield max_deals


class Tuner:
    """Runs the steps of `arena tune`: search, final test, and measuring each parameter's effect.

    Each step starts new workers, because workers are stopped when a step's deadline passes.
    """

    def __init__(
        self,
        db: Database,
        conditions: Conditions,
        field: Field,
        run: Run,
        reporter: Reporter,
    ) -> None:
        saved = run.kind_as(TuningKind)
        self.run, self.saved = run, saved
        self._db, self._conditions, self._field, self._reporter = db, conditions, field, reporter
        self._search = saved.search
        self.start = field.bundles[self._search.start]
        params = declared(self.start)
        self.start_values = {name: params[name].default for name in self._search.params}
        self._space = Space(params[name] for name in self._search.params)
        self._optimiser = Optimiser(self._space.start, run.seed)
        self.search_games = 0
        self._seconds_a_game = 0.0
        for candidates in rounds_of(db, run)[: saved.rounds]:
            self._learn(candidates)

    @property
    def rounds(self) -> int:
        return self._optimiser.rounds

    @property
    def best_values(self) -> Values:
        return self._space.values_at(self._optimiser.best) if self.rounds else self.start_values

    def search(self, deadline: float | None) -> None:
        """Play rounds that try parameter values, until all planned rounds are stored.

        Stop early if the next round would end after `deadline`.
        """
        if self.rounds >= self.saved.rounds:
            return
        told = monotonic()
        with self._trials(deadline) as trials:
            while self.rounds < self.saved.rounds and (candidates := self._round(trials, deadline)):
                mean = fmean(one.score for one in candidates)
                self._reporter.status = f"round {self.rounds}: {mean:.3f}"
                if self.rounds == 1 or monotonic() > told + _NOTICE_EVERY:
                    told = monotonic()
                    self._reporter.notice(
                        f"Round {self.rounds}: the candidates score {mean:.3f}. "
                        f"Best so far: {spelled_out(self.best_values)}{self._time_to_go(deadline)}"
                    )
        if not self.rounds:
            raise ArenaError(
                f"--max-time ran out before the first round of run {self.run.id} had ended. Give "
                f"more time, fewer --deals than {self._search.deals:,}, or --trick-limit 40."
            )

    def confirm(self, deadline: float | None) -> Confirmation:
        """Test the bot's best parameter values against its starting values, on new deals.

        Play stops early if the time `deadline` passes.
        """
        saved, search, db = self.saved, self._search, self._db
        best = with_values(self.start, self.best_values)
        if (saved.best, saved.rounds) != (best.entrant, self.rounds):
            saved.best, saved.rounds, saved.effects = best.entrant, self.rounds, None
        self.run.finished = now() if best.entrant == search.start else None
        self.save()
        if best.entrant == search.start:
            return stored_confirmation(db, self.run)
        self._reporter.status = "confirming"
        self._reporter.notice(
            f"The search ended after {counted(self.rounds, 'round')}. "
            "The best values are now tested on new deals."
        )
        # The tables of an earlier verdict stay, as deep as they got.
        stored = {table.id: deals_in_a_row(db, table) for table in runs.tables_of(db, self.run)}
        runs.set_depths(db, self.run, stored)
        conditions, field = until(self._conditions, deadline), Field(self._field.folder, db)
        field.include(self._field)
        with drive(db, conditions, field, self._reporter, self.run) as driver:
            try:
                return self._confirm(driver, best)
            finally:
                self._reporter.games += driver.coordinator.games

    def measure_effects(self, deadline: float | None) -> None:
        """Measure each changed parameter's effect, by resetting only it to its starting value.

        The effects stay unknown if `deadline` passes first.
        """
        values, search = self.best_values, self._search
        changed = [name for name in values if values[name] != self.start_values[name]]
        if self.saved.effects is not None or not changed:
            return
        versions = [values, *(values | {name: self.start_values[name]} for name in changed)]
        affordable = int(_EFFECT_SHARE * self.search_games / self._games(len(versions)))
        deals = max(search.deals, min(affordable, _EFFECT_DEALS * search.deals))
        if deadline is not None and self._seconds_a_game:
            cost = _SPARE_TIME * self._seconds_a_game * self._games(len(versions))
            deals = min(deals, int((deadline - monotonic()) / cost))
        if deals < 1:
            return
        self._reporter.status = "which parameters mattered"
        with self._trials(deadline) as trials:
            bundles = [with_values(self.start, version) for version in versions]
            scores = trials.play(bundles, f"effects after {self.rounds}", deals, deadline)
        if scores is not None:
            z = z_fixed(claims=len(changed))
            effects = (
                Effect(name, *mean_range(scores[0] - without, z))
                for name, without in zip(changed, scores[1:], strict=True)
            )
            self.saved.effects = sorted(effects, key=lambda effect: -effect.gain)
            self.save()

    def save(self) -> None:
        runs.update_run(self._db, self.run)

    @contextmanager
    def _trials(self, deadline: float | None) -> Iterator[Trials]:
        conditions, field, reporter = until(self._conditions, deadline), self._field, self._reporter
        with open_workers(conditions, field, reporter) as workers:
            self.run.sandbox = tuple(name for name in self.run.sandbox if name in workers.layers)
            yield Trials(
                workers, conditions, field, self._search.opponents, self.run.seed, reporter
            )

    def _time_to_go(self, deadline: float | None) -> str:
        """Return a sentence that estimates how long the parameter search will still take.

        The estimate comes from the last round's speed, and allows for the time limit `deadline`.
        Return "" if less than a second is left.
        """
        rounds = range(self.rounds, min(self.saved.rounds, MAX_ROUNDS))
        deals = sum(deals_in_round(self._search, number) for number in rounds)
        seconds = self._seconds_a_game * self._games(deals) * self._optimiser.population
        if deadline is not None:
            seconds = min(seconds, deadline - monotonic())
        return f". The search needs about {duration_text(seconds)} more." if seconds >= 1 else ""

    def _games(self, deals: int) -> int:
        """Return how many games a version of the tuned bot plays in `deals` deals per opponent."""
        return deals * self.run.players * len(self._search.opponents)

    def _round(self, trials: Trials, deadline: float | None) -> Round | None:
        began, deals = monotonic(), deals_in_round(self._search, self.rounds)
        points = self._optimiser.ask()
        games = self._games(deals)
        if deadline is not None and began + self._seconds_a_game * games * len(points) > deadline:
            return None
        values = [*map(self._space.values_at, points)]
        bundles = [with_values(self.start, own) for own in values]
        scores = trials.play(bundles, f"round {self.rounds + 1}", deals, deadline)
        if scores is None:
            return None
        candidates = [
            Candidate(own, point, float(by_deal.mean()), games)
            for own, point, by_deal in zip(values, points, scores, strict=True)
        ]
        add_round(self._db, self.run, self.rounds + 1, candidates)
        self._learn(candidates)
        self._seconds_a_game = (monotonic() - began) / (games * len(points))
        return candidates

    def _learn(self, candidates: Round) -> None:
        self._optimiser.tell([one.point for one in candidates], [one.score for one in candidates])
        self.search_games += sum(one.games for one in candidates)

    def _confirm(self, driver: Driver, best: Bundle) -> Confirmation:
        db, run, search = self._db, self.run, self._search
        bots, purpose = (best.entrant, search.start), self.saved.verdict_purpose
        seats = [seatings(bot, search.opponents, run.players, run.seed, purpose) for bot in bots]
        driver.coordinator.admit([best])
        tables = driver.coordinator.add_tables([*seats[0], *seats[1]])
        looks = confirming_looks(search.deals, self.saved.max_deals)
        play_to_verdict(driver, tables, looks, lambda: stored_confirmation(db, run).result)
        found = stored_confirmation(db, run)
        for table in tables:
            for fault in faults_of(db, table, range(found.deals))[:1]:
                self._reporter.warning(
                    f"The verdict counts {counted(fault.count, 'game')} that "
                    f"{table.lineup[fault.place]} lost by faults, as in `arena replay "
                    f"{fault.game}`: {gist(fault.detail)}"
                )
        if notice := stalemate_notice(db, run):
            self._reporter.notice(notice)
        return found
