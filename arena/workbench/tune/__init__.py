"""`arena tune`: searches a bot's parameters, and then checks the gain on fresh deals."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Final

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, labels
from arena.records.params import Values, spelled_out, split_name
from arena.results.kinds import Search, TuningKind
from arena.results.store import runs
from arena.results.store.database import NoResults, has_results, open_database, open_if_any
from arena.results.store.runs import Run
from arena.results.store.tuning import rounds_of
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.discover import sample_paths
from arena.roster.install import occupants
from arena.roster.params import checked_values, declared, on_offer, with_values
from arena.runs.conditions import Conditions
from arena.runs.driver import NewRun, drive
from arena.runs.field import Field
from arena.runs.finder import SELF
from arena.runs.interrupt import Interrupted
from arena.runs.listener import Listener
from arena.runs.verdict import refuse_unplayable
from arena.text import counted, suggestion
from arena.workbench.tune.outcome import TuneOutcome
from arena.workbench.tune.plan import (
    DEFAULT_DEALS,
    DEFAULT_MAX_DEALS,
    DEFAULT_ROUNDS,
    MAX_ROUNDS,
    TunePlan,
)
from arena.workbench.tune.trials import Reporter
from arena.workbench.tune.tuner import Tuner
from arena.workbench.versions import put_in_place

_STEPS_END: Final = (0.7, 0.88, 1.0)  # of --max-time: the search, the verdict, the effects
_MOST_PARAMS: Final = 200
_MOST_OPPONENTS: Final = 20


def tune(conditions: Conditions, plan: TunePlan, listener: Listener) -> TuneOutcome:
    """Search for better values of a bot's parameters, and test the best ones on fresh deals.

    Ctrl-C raises `Interrupted`, and the finished rounds stay stored.
    """
    began, reporter = monotonic(), Reporter(listener)
    conditions.check()
    plan.check(conditions.given)
    deadlines = [conditions.max_time and began + conditions.max_time * end for end in _STEPS_END]
    if not plan.resume:
        with open_if_any(conditions.db) as stored:  # a mistake should not leave a database behind
            _search_of(Field(conditions.bots, stored), plan)
    elif not has_results(conditions.db):
        raise NoResults(f"There is nothing to resume in {conditions.db}. Check --db.")
    with open_database(conditions.db, "play") as db:
        field = Field(conditions.bots, db)
        if plan.resume:
            run = _to_resume(db, field, plan)
            conditions = conditions.continuing(run)
        else:
            run = _begun(db, conditions, field, plan, reporter)
        saved = _settings(db, run, plan, timed=conditions.max_time is not None)
        tuner = Tuner(db, conditions, field, run, reporter)
        if plan.apply:
            _home(field, saved.bot, tuner.start, tuner.best_values)
        _announce(tuner, reporter)
        try:
            tuner.search(deadlines[0])
            confirmation = tuner.confirm(deadlines[1])
            tuner.measure_effects(deadlines[2])
        except KeyboardInterrupt:
            reporter.notice(
                f"Stopped after {counted(tuner.rounds, 'round')}. Best so far, and not confirmed: "
                f"{_name(field, saved.bot, tuner.start, tuner.best_values)}"
            )
            raise Interrupted(run.id, reporter.games) from None
        applied = None
        if plan.apply and confirmation.result.verdict == "better":
            applied = _apply(db, field, saved.bot, tuner.start, tuner.best_values, reporter)
        return TuneOutcome(
            run=run,
            best=_name(field, saved.bot, tuner.start, tuner.best_values),
            params=tuner.best_values,
            start_params=tuner.start_values,
            confirmation=confirmation,
            search_games=tuner.search_games,
            played=reporter.games,
            seconds=monotonic() - began,
            applied=applied,
            edited=_was_edited(field, saved.bot, tuner.start, tuner.best_values),
        )


def _search_of(field: Field, plan: TunePlan) -> Search:
    assert plan.bot is not None
    start = field.add(plan.bot)
    opponents = tuple(sorted({start if name == SELF else field.add(name) for name in plan.against}))
    if len(opponents) > _MOST_OPPONENTS:
        raise ArenaError(f"Tune against at most {_MOST_OPPONENTS} bots, not {len(opponents)}.")
    params = _tunable(field.bundles[start], plan.only)
    if plan.apply and not plan.resume:
        _home(field, plan.bot, field.bundles[start], {})
    return Search(
        start=start, opponents=opponents, params=params, deals=plan.deals or DEFAULT_DEALS
    )


def _tunable(bundle: Bundle, only: Sequence[str]) -> tuple[str, ...]:
    try:
        params = declared(bundle)
    except UnusableBot as error:
        raise ArenaError(f"{bundle.name}: {error}") from None
    wanted = [name.strip() for names in only for name in names.split(",") if name.strip()]
    tunable = [name for name, param in params.items() if param.tunable]
    remedy = " A parameter can be tuned only if it has low and high, or choices." * bool(params)
    for name in wanted:
        if name not in tunable:
            hint = "" if name in params else suggestion(name, params)
            raise ArenaError(
                f"Cannot tune {name!r} of {bundle.name}.{hint} {on_offer(params)}{remedy}"
            )
    if not tunable:
        raise ArenaError(f"{bundle.name} has no parameter to tune. {on_offer(params)}{remedy}")
    chosen = tuple(name for name in tunable if not wanted or name in wanted)
    if len(chosen) > _MOST_PARAMS:
        raise ArenaError(f"Tune at most {_MOST_PARAMS} parameters at once. Pick some with --only.")
    return chosen


def _begun(
    db: Database, conditions: Conditions, field: Field, plan: TunePlan, reporter: Reporter
) -> Run:
    """Return the stored `arena tune` run with the search and seed of `plan`, or store a new one."""
    search, seed = _search_of(field, plan), plan.seed or seeds.new_seed()
    for run in runs.list_runs(db):
        same_deals = run.seed == seed and run.fits(conditions.rules, conditions.players)
        if (
            same_deals
            and isinstance(run.kind, TuningKind)
            and run.kind.search.start == search.start
        ):
            runs.check_same_limits(run, conditions.limits)  # now, and not after the whole search
            if run.kind.search == search:
                return run

    def new_run() -> NewRun:
        refuse_unplayable(field)
        kind = TuningKind(bot=str(plan.bot), search=search, max_deals=DEFAULT_MAX_DEALS)
        return NewRun(kind=kind, seed=seed, label=plan.label)

    with drive(db, conditions, field, reporter, new_run) as driver:
        return driver.run


def _to_resume(db: Database, field: Field, plan: TunePlan) -> Run:
    """Return the stored `arena tune` run that `plan` asks to resume.

    The bot versions that the run began with are added to `field`, the set of bots that will play.
    """
    found = runs.list_runs(db) if plan.run is None else [runs.find_run(db, plan.run)]
    names = Field(field.folder, db)
    bot = plan.bot and names.add(plan.bot).name
    against = {name if name == SELF else names.add(name).name for name in plan.against}
    for run in reversed(found):
        search = run.kind.search if isinstance(run.kind, TuningKind) else None
        if not search or bot not in (None, search.start.name) or plan.seed not in (None, run.seed):
            continue
        wanted = {search.start.name if name == SELF else name for name in against}
        if wanted and wanted != {opponent.name for opponent in search.opponents}:
            continue
        only = plan.only and _tunable(names.find(str(search.start))[0], plan.only)
        if plan.deals not in (None, search.deals) or only not in ((), search.params):
            raise ArenaError(
                f"Run {run.id} keeps its own --deals and --only when it is resumed. "
                "Leave out those options."
            )
        field.add_stored([search.start, *search.opponents])
        return run
    which = "No stored run is" if plan.run is None else f"Run {found[0].id} is not"
    raise NoResults(
        f"{which} a tuning{' of those bots' * bool(bot or against)}. Run `arena runs` to list "
        "the stored runs, or leave out --resume to start a new tuning."
    )


def _settings(db: Database, run: Run, plan: TunePlan, *, timed: bool) -> TuningKind:
    """Update a tuning `run` with the rounds, margin and deal limit of `plan`, and store it.

    Return the updated settings. `timed` says that --max-time was given, in which case time can
    decide the number of rounds.
    """
    saved = run.kind_as(TuningKind)
    played = len(rounds_of(db, run))
    saved.wanted = plan.rounds or saved.wanted
    if timed and not plan.rounds and played >= (saved.wanted or 0):
        saved.wanted = None  # more time asks for more rounds
    rounds = saved.wanted or (MAX_ROUNDS if timed else max(DEFAULT_ROUNDS, played))
    if rounds != saved.rounds:
        saved.rounds, saved.best, run.finished = rounds, None, None
    saved.margin = saved.margin if plan.margin is None else plan.margin
    saved.max_deals = plan.max_deals or saved.max_deals
    runs.update_run(db, run)
    return saved


def _announce(tuner: Tuner, reporter: Reporter) -> None:
    run, saved = tuner.run, tuner.saved
    search = saved.search
    length = "until --max-time" if saved.rounds == MAX_ROUNDS else counted(saved.rounds, "round")
    stored = f" ({counted(tuner.rounds, 'round')} already stored)" * bool(tuner.rounds)
    reporter.notice(
        f"Run {run.id}: tuning {counted(len(search.params), 'parameter')} of {search.start.name} "
        f"against {', '.join(labels(search.opponents).values())}, {run.rules.name} rules, "
        f"{length}{stored}. Sandbox: {', '.join(run.sandbox) or 'none'}."
    )


def _version(field: Field, name: str) -> Entrant | None:
    try:
        return field.find(name)[0].entrant
    except (ArenaError, UnusableBot):
        return None


def _name(field: Field, bot: str, start: Bundle, values: Values) -> str:
    """Return a name, such as mybot:rank=0.5, for the version `start` with the tuned `values`.

    `bot` is the name that the user gave, and is looked up in `field`. The result includes the hash
    of `start` if the bot's files have been edited since the tuning began.
    """
    bare, given = split_name(bot)
    name = f"{bare}:{spelled_out(given | values)}"
    if _version(field, name) == with_values(start, values).entrant:
        return name
    return f"{start.entrant}:{spelled_out(values)}"


def _was_edited(field: Field, bot: str, start: Bundle, values: Values) -> bool:
    """Return whether restoring the tuned version would undo an edit to the bot's current files.

    The tuned version is `start` with the parameter `values`. `bot` is the name that the user gave,
    and `field` finds its current files.
    """
    present = field.present(start.name)
    if present is None:
        return False
    try:
        given = split_name(bot)[1] | values
        tuned = with_values(present, checked_values(present, given))
    except ArenaError:
        return True
    return tuned.entrant != with_values(start, values).entrant


def _home(field: Field, bot: str, start: Bundle, values: Values) -> Path:
    """Return the folder into which `--apply` writes the version `start` with the tuned `values`.

    `bot` is the name that the user gave, and is looked up in `field`. Raise `ArenaError` if writing
    would undo an edit to the bot's files, or if the bot has no files of its own.
    """
    bare, _ = split_name(bot)
    path = field.find(bare)[1] if _version(field, bare) else None
    unedited = _version(field, bot) in (start.entrant, with_values(start, values).entrant)
    if path is None or not unedited or path in sample_paths().values():
        raise ArenaError(
            f"--apply would change the bot's current files, but the version being tuned is "
            f"{start.entrant}. Leave out --apply. To write values into the bot afterwards, run "
            f"`arena restore {start.name}:NAME=VALUE,...`."
        )
    occupants(path.parent, start)
    return path.parent


def _apply(
    db: Database, field: Field, bot: str, start: Bundle, values: Values, reporter: Reporter
) -> str | None:
    try:
        folder = _home(field, bot, start, values)
    except ArenaError:
        reporter.warning(
            f"{start.name} was edited meanwhile, so it is left as it is. To write the values into "
            f"it: arena restore {start.name}:{spelled_out(values)}"
        )
        return None
    return str(put_in_place(db, folder, with_values(start, values)).path)
