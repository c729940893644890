"""Plays a run of any kind: starts the workers, loads the bots, and handles resuming and Ctrl-C.

A kind of run supplies only two things: its tables, and the goals that say what to play next.

    with drive(db, conditions, field, listener, lambda: NewRun(kind=..., tables=...)) as driver:
        if driver.play([Goal(deals=500)]):
            driver.finish()

To resume a stored run, pass that `Run` in place of the function.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Lineup
from arena.results.kinds import RunKind
from arena.results.store import runs
from arena.results.store.database import now, writing
from arena.results.store.runs import Run
from arena.runs.conditions import Conditions
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import REAL_HOST, Host
from arena.runs.interrupt import Interrupted, deferred_interrupt
from arena.runs.listener import Listener, Progress

_SLOW: Final = 0.02  # seconds per decision above which a bot is reported as slow


class NewRun(Struct, frozen=True, kw_only=True):
    """What a run needs before it can be stored: its kind, seed, label and the games to schedule."""

    kind: RunKind
    seed: str
    label: str | None = None
    deals: int = 0  # at each table
    tables: Sequence[tuple[Lineup, bytes]] = ()  # each lineup with its stream of deals


class Goal(Struct, frozen=True, kw_only=True):
    """How many deals a run's tables should reach before the results are checked again.

    A goal with no arguments plays the schedule that is stored with the run.
    """

    deals: int | None = None  # the new number of deals for every table
    depths: Mapping[int, int] = {}  # new numbers of deals for single tables, by table id
    status: str = ""  # shown beside the progress bar
    is_last: bool = False  # no goal follows, so the progress bar can show a total
    look_after: float | None = None  # seconds after which to check, even if the goal is not reached


class Driver:
    """Plays a run's games in stages, each up to a target number of deals, and reports progress."""

    def __init__(
        self, db: Database, coordinator: Coordinator, field: Field, listener: Listener, host: Host
    ) -> None:
        self.db, self.coordinator, self.field, self.host = db, coordinator, field, host
        self.listener = listener
        self.run = coordinator.run
        self.is_idle = True  # whether the workers had nothing to do at the last look

    def announce(self, plan: str, stored: int | None = None) -> None:
        """Tell the user what the run will play, and which sandbox protections it has.

        `plan` is the text that describes the run, and ends with a number of games or deals.
        `stored` is how many of those are stored already. If `stored` is None, the stored games are
        counted here.
        """
        if stored is None:
            states = self.coordinator.planner.states()
            stored = sum(min(state.stored, state.wanted) for state in states) * self.run.players
        already = f" ({stored:,} already stored)" if stored else ""
        layers = ", ".join(self.run.sandbox) or "none"
        self.listener.notice(f"Run {self.run.id}: {plan}{already}. Sandbox: {layers}.")

    def play(self, goals: Iterable[Goal]) -> bool:
        """Play until each of `goals`, a target number of deals, is reached in turn.

        Return False if --max-time ran out first. The next goal is asked for only when the goal
        before is reached or its `look_after` time has passed, so it can depend on the results.
        Ctrl-C raises `Interrupted`. However play ends, the finished deals are stored.
        """
        with deferred_interrupt() as interrupted:
            in_time = all(self._play_goal(goal, interrupted) for goal in goals)
            if interrupted.is_set():
                raise Interrupted(self.run.id, self.coordinator.games)
        return in_time

    def finish(self) -> None:
        """Record in the database that the run, such as a tournament, has finished playing."""
        self.run.finished = self.run.finished or now()
        runs.update_run(self.db, self.run)

    def _play_goal(self, goal: Goal, interrupted: Event) -> bool:
        coordinator, clock = self.coordinator, self.host.clock
        if goal.deals is not None:
            coordinator.want_everywhere(goal.deals)
        if goal.depths:
            coordinator.want(goal.depths)
        began, benched, total = clock(), -1, None
        while not (interrupted.is_set() or coordinator.out_of_time):
            if goal.is_last and benched != len(self.field.benched):
                benched = len(self.field.benched)
                total = coordinator.games + coordinator.planner.games_left()
            self._report(goal.status, total)
            self.is_idle = not coordinator.step()
            if goal.look_after is not None and clock() >= began + goal.look_after:
                return True
            if self.is_idle:
                return not (coordinator.out_of_time and coordinator.planner.games_left())
        coordinator.stop()
        return not (interrupted.is_set() or coordinator.planner.games_left())

    def _report(self, status: str, total: int | None) -> None:
        coordinator, parts = self.coordinator, [status] if status else []
        pace = coordinator.planner.pace.items()
        slow = {bot: used.mean for bot, used in pace if used.mean > _SLOW}
        if slow and not self.run.kind.is_contest:
            slowest = max(slow, key=slow.__getitem__)
            name = coordinator.label(slowest)
            coordinator.say_once(
                f"{name} thinks slowly, so this run may take a long time. To limit the whole run, "
                "use --max-time."
            )
            parts.append(f"slow: {name}, {slow[slowest]:.2f} s per move")
        self.listener.progress(Progress(coordinator.games, total, "; ".join(parts)))


@contextmanager
def drive(
    db: Database,
    conditions: Conditions,
    field: Field,
    listener: Listener,
    start: Run | Callable[[], NewRun],
    host: Host = REAL_HOST,
) -> Iterator[Driver]:
    """Start the workers for a run, yield its `Driver`, and stop the workers when the block ends.

    `field` holds the run's bots. If `start` is a stored run, its bots are added to `field`.
    Otherwise every bot of `field` is started once as a test, and then `start` is called to describe
    the new run. `start` may raise `ArenaError`, for example because too few bots have loaded, and
    then nothing is stored. Simulations pass a `host` with fake workers and a fake clock.
    """
    if isinstance(start, Run):
        field.add_entries(runs.entries_of(db, start))
    with host.open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, field, listener, host.clock, conditions.max_time)
        if not isinstance(start, Run):
            coordinator.try_out()
            start = _store(db, start(), conditions, field, workers.layers)
        coordinator.take_up(start)
        yield Driver(db, coordinator, field, listener, host)


def _store(
    db: Database, new: NewRun, conditions: Conditions, field: Field, layers: tuple[str, ...]
) -> Run:
    run = Run(
        kind=new.kind,
        label=new.label,
        seed=new.seed,
        rules=conditions.rules,
        players=conditions.players,
        deals=new.deals,
        limits=conditions.limits,
        sandbox=layers,
    )
    with writing(db):
        field.save()
        run = runs.add_run(db, run)
        runs.add_entries(db, run, field.entries)
        runs.add_tables(db, run, new.tables)
    return run
