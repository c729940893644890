"""Runs `arena train`: sets up the bot's folder, trains, saves, and plays the verdict."""

import math
from collections import defaultdict, deque
from hashlib import blake2b
from pathlib import Path
from statistics import fmean
from time import monotonic
from typing import Final

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from arena.compiled import in_use
from arena.errors import ArenaError, OptionError
from arena.records.bots import Entrant
from arena.records.options import check_options, merged
from arena.records.seeds import new_seed
from arena.referee.pool.pool import Cancelled
from arena.results.comparison import Duel
from arena.results.store.database import open_database, writing
from arena.roster.scaffold import check_new_name
from arena.runs.compare import ComparePlan, compare
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.finder import SELF
from arena.runs.interrupt import deferred_interrupt
from arena.runs.listener import Listener, Progress
from arena.text import counted
from arena.workbench.train import saved, schedule
from arena.workbench.train.learner import Learner, new_weights
from arena.workbench.train.opponents import NetworkOpponent, open_opponents
from arena.workbench.train.plan import DEFAULT_TIME, TrainOutcome, TrainPlan
from arena.workbench.train.saved import Settings, Trained

_VERDICT_SHARE: Final = 0.15  # of --max-time
_VERDICT_SECONDS: Final = (3.0, 60.0)  # the least and the most that are set aside for an opponent
_SAVE_EVERY: Final = 30.0  # seconds
_RECENT_GAMES: Final = 5000  # that a score in the progress report is based on
_FEW_MOVES: Final = 100_000


class TrainingInterrupted(KeyboardInterrupt):
    """A signal ended the training, and the bot has been saved."""


def train(conditions: Conditions, plan: TrainPlan, listener: Listener) -> TrainOutcome:
    """Train a new bot, or continue one that was trained before, and then test it on fresh deals."""
    began = monotonic()
    check_options(plan)
    folder, seed = conditions.bots / plan.name, plan.seed or new_seed()
    stored = saved.read_settings(folder)
    settings = _settings(conditions, plan, stored)
    conditions = structs.replace(conditions, rules=settings.rules, players=settings.players)
    conditions.check()
    with open_database(conditions.db, "play") as db:
        field = Field(conditions.bots, db)
        bots = [field.add(name) for name in settings.against if name != SELF]
        start = _starting_point(field, plan.name if stored else settings.start)
        judges = list(dict.fromkeys(bots)) or [field.add(settings.start or "counter")]
        if stored:
            field.add(plan.name)  # so that NAME@prev brings this version back
        with writing(db):
            field.save()  # so that the verdict meets these versions, even if their files change

        max_time = conditions.max_time or (math.inf if plan.moves else DEFAULT_TIME)
        verdict_time = min(_VERDICT_SHARE * max_time, _VERDICT_SECONDS[1] * len(judges))
        _announce(plan, settings, stored is not None, max_time, listener)
        training = _Training(folder, settings, start, seed, listener)
        training.run(conditions, field, bots, began + max_time - verdict_time, plan.moves)

    listener.notice(f"Saved {folder}, which learnt from {counted(training.moves, 'move')}.")
    if training.moves < min(_FEW_MOVES, plan.moves or math.inf):
        listener.warning(
            "That is too few moves to learn much. Train for longer, or against faster opponents."
        )
    duels = _verdicts(conditions, plan, judges, seed, began + max_time, listener)
    return TrainOutcome(
        folder=folder,
        moves=training.moves,
        seconds=monotonic() - began,
        duels=duels,
        single_opponent=len(judges) == 1 and SELF not in settings.against,
    )


class _Training:
    """Takes learning steps, reports on them, and saves the bot now and then."""

    def __init__(
        self, folder: Path, settings: Settings, start: Trained | None, seed: str, listener: Listener
    ) -> None:
        self._folder, self._settings, self._listener = folder, settings, listener
        self._earlier_moves = start.moves if start else 0
        # With the earlier moves in the seed, a resumed training does not repeat its deals.
        entropy = int.from_bytes(blake2b(seed.encode()).digest())
        self._rng = np.random.default_rng([entropy, self._earlier_moves])
        weights = new_weights(self._rng, start.weights if start else None)
        self._learner = Learner(weights, self._earlier_moves, self._rng)
        self._games = 0
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT_GAMES))
        self._next_save = monotonic() + _SAVE_EVERY

    @property
    def moves(self) -> int:
        return self._learner.moves - self._earlier_moves

    def run(
        self,
        conditions: Conditions,
        field: Field,
        bots: list[Entrant],
        deadline: float,
        moves: int | None,
    ) -> None:
        """Train against `bots` until `deadline`, or until `moves` moves have been played.

        `deadline` is a time on the `monotonic` clock. What was learnt is saved, even after an error
        or an interruption."""
        # For matrices this small, more BLAS threads only wait for each other.
        with deferred_interrupt() as interrupted, threadpool_limits(1, "blas"):

            def stopping() -> bool:
                enough = moves is not None and self.moves >= moves
                return enough or interrupted.is_set() or monotonic() >= deadline

            try:
                with open_opponents(
                    conditions, field, bots, self._listener, cancelled=stopping, precision="float32"
                ) as makers:
                    itself = NetworkOpponent(self._learner.average)
                    for at, name in enumerate(self._settings.against):
                        if name == SELF:
                            makers.insert(at, lambda: itself)
                    steps = schedule.steps(self._settings, makers, self._rng)
                    while not stopping():
                        self._step(next(steps))
            except Cancelled:
                pass  # the stop came while a sandboxed opponent was thinking
            except BaseException:
                if self.moves:
                    self._save()
                raise
            self._save()
            if interrupted.is_set():
                raise TrainingInterrupted

    def _step(self, lessons: list[schedule.Lesson]) -> None:
        results = self._learner.step([lesson.batch for lesson in lessons])
        for lesson, points in zip(lessons, results, strict=True):
            self._games += len(points)
            if lesson.opponent and points:
                self._recent[lesson.opponent].extend(points)
        scores = ", ".join(f"{fmean(got):.3f} against {name}" for name, got in self._recent.items())
        self._listener.progress(Progress(self._games, None, scores))
        if monotonic() >= self._next_save:
            self._save()
            self._listener.notice(f"{counted(self.moves, 'move')}. Scores in training: {scores}.")

    def _save(self) -> None:
        trained = Trained(self._learner.average.weights, self._learner.moves)
        saved.save(self._folder, trained, self._settings)
        self._next_save = monotonic() + _SAVE_EVERY


def _settings(conditions: Conditions, plan: TrainPlan, stored: Settings | None) -> Settings:
    """Return the training options: the `stored` ones, overridden by those that the user gave.

    The user's options are in `conditions` and `plan`. `stored` is None for a new bot. Raise
    `ArenaError` if the options cannot be used.
    """
    if stored is not None:
        if plan.start not in (None, stored.start):
            raise OptionError(
                f"{plan.name} has been trained already. Leave out --start to continue its "
                "training, or choose a new name."
            )
        return structs.replace(
            merged(stored, conditions, conditions.given),
            against=plan.against or stored.against,
            all_tables=plan.all_tables or stored.all_tables,
        )
    if plan.resume:
        raise ArenaError(
            f"There is no training to resume in {conditions.bots / plan.name}. Check the name, or "
            "leave out --resume to train a new bot."
        )
    if not plan.against:
        raise OptionError(f"Name the opponents, as in `arena train {plan.name} --against counter`.")
    if plan.name in (SELF, plan.start, *plan.against):
        raise OptionError(f"The new bot needs a name of its own, not {plan.name}.")
    check_new_name(conditions.bots, plan.name)
    return Settings(
        against=plan.against,
        start=plan.start,
        rules=conditions.rules,
        players=conditions.players,
        all_tables=plan.all_tables,
    )


def _starting_point(field: Field, name: str | None) -> Trained | None:
    if name is None:
        return None
    trained = saved.trained_in(field.find(name)[0])
    if trained is None:
        raise ArenaError(
            f"Training cannot start from {name}, because it has no usable {saved.WEIGHTS_FILE}. "
            "Start from learned, champion or a bot that `arena train` made."
        )
    return trained


def _announce(
    plan: TrainPlan, settings: Settings, resumed: bool, max_time: float, listener: Listener
) -> None:
    limits = [counted(plan.moves, "move")] if plan.moves else []
    limits += [f"{max_time:g} s"] if max_time < math.inf else []
    listener.notice(
        f"{'Continuing to train' if resumed else 'Training'} {plan.name} against "
        f"{', '.join(settings.against)} ({settings.rules.name} rules, {settings.players} players) "
        f"for {' or '.join(limits)}. Ctrl-C stops and saves it."
    )
    if not in_use():
        listener.warning(
            "The arena is not compiled, so training is many times slower. See `arena doctor`."
        )


def _verdicts(
    conditions: Conditions,
    plan: TrainPlan,
    opponents: list[Entrant],
    seed: str,
    deadline: float,
    listener: Listener,
) -> list[Duel]:
    """Test the newly trained bot against each of `opponents`, and return the results.

    Each test has `plan.deals` deals, or as many as fit before `deadline`, a time on the `monotonic`
    clock.
    """
    duels = []
    for done, opponent in enumerate(opponents):
        seconds = max((deadline - monotonic()) / (len(opponents) - done), _VERDICT_SECONDS[0])
        timed = structs.replace(conditions, max_time=seconds if seconds < math.inf else None)
        deals = plan.deals
        duel = ComparePlan(
            new=plan.name, old=str(opponent), min_deals=deals, max_deals=deals, seed=seed
        )
        duels.append(compare(timed, duel, listener).duel)
    return duels
