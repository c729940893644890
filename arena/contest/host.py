"""Sets a contest up, and keeps its processes running."""

import os
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Final

from msgspec import structs
from sqlite_utils import Database

from arena.contest import accounts, processes, store, submissions
from arena.contest.final import play_final
from arena.contest.intake import run_intake
from arena.contest.ladder import play_ladder
from arena.contest.settings import Settings, time_text
from arena.contest.store import Contest
from arena.errors import ArenaError
from arena.results.store.database import AlreadyPlaying, open_database, writing
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.trust import STRANGERS
from arena.sandbox.layers import host_layers

_POLL: Final = 0.2  # seconds
_RESTART_AFTER: Final = 3.0  # seconds
_TRIES: Final = 3  # of a part that somebody is waiting for

Part = Callable[[], None]


def set_up(path: Path, changes: Mapping[str, Any], listener: Listener) -> Contest:
    """Makes a contest, or changes its settings and limits, by name. All or nothing."""
    if missing := [layer.warning() for layer in host_layers() if layer.missing]:
        raise ArenaError(
            f"A contest runs strangers' code, so it needs the whole sandbox. {' '.join(missing)} "
            "Use a Linux host or virtual machine on which `arena doctor` finds every layer."
        )
    with open_database(path, "play") as db, writing(db):
        contest = store.set_up(db)
        settings = contest.settings.changed(changes)
        if settings.closes != contest.settings.closes:
            settings = _with_closing_time(contest, settings, listener)
        settings.check()
        _check_same_game(db, settings)
        path.with_name(STRANGERS).touch()
        if not contest.closed_for_good:
            _enter_house_bots(db, settings, listener, typed="house" in changes)
        return store.change(db, settings=settings)


def serve(path: Path, site: Part, in_the_others: Part, listener: Listener) -> None:
    """Until Ctrl-C. The processes that are not the site first call `in_the_others`."""

    def after(part: Callable[[Path, Listener], None]) -> None:
        in_the_others()
        part(path, listener)

    parts = {"intake": partial(after, run_intake), "ladder": partial(after, _play_and_stay)}
    _keep_running(path, {"site": site, **parts}, listener)


def finish(path: Path, max_time: float | None, listener: Listener) -> None:
    """Closes entries, and returns when the final is over. A running server plays it, or we do."""
    with store.open_contest(path, "edit") as db:
        if max_time:
            store.change(db, settings=store.load(db).settings.changed({"max_time": max_time}))
        store.close_entries(db)
    told = False
    while not _is_over(path):
        try:
            with open_database(path, "play"):
                pass
        except AlreadyPlaying:
            if not told:
                listener.notice("Entries are closed. Waiting for the server to play the final.")
            told = True
            sleep(_POLL)
        else:
            parts = {"intake": run_intake, "final": _play_and_stay}
            jobs = {name: partial(part, path, listener) for name, part in parts.items()}
            _keep_running(path, jobs, listener, until=partial(_is_over, path))


def _is_over(path: Path) -> bool:
    with open_database(path) as db:
        run = store.final_run(db)
        return bool(run and run.finished)


def _play_and_stay(path: Path, listener: Listener) -> None:
    os.nice(processes.YIELDING)
    with open_database(path, "play") as db:
        play_ladder(db, path, listener)
        play_final(db, path, listener)
        signal.pause()  # with the database, which keeps a second server away


def _keep_running(
    path: Path,
    parts: Mapping[str, Part],
    listener: Listener,
    until: Callable[[], bool] | None = None,
) -> None:
    """This process has no thread and no open database, so that it can fork at any time."""
    running: dict[str, BaseProcess] = {}
    due, failures = dict.fromkeys(parts, 0.0), 0
    try:
        while not (until and until()):
            for name in [name for name, process in running.items() if not process.is_alive()]:
                running.pop(name).close()
                failures += 1
                if until and failures >= _TRIES:
                    raise ArenaError(f"The {name} keeps stopping. Mend that, and run this again.")
                listener.warning(f"The {name} has stopped, and starts again in a moment.")
                due[name] = monotonic() + _RESTART_AFTER
            for name in parts.keys() - running.keys():
                if monotonic() >= due[name]:
                    running[name] = processes.start(name, partial(_run, parts[name], listener))
            sleep(_POLL)
    finally:
        for process in running.values():
            processes.stop(process)
        with suppress(ArenaError), open_database(path, "edit"):
            pass  # which folds in the log, so that the one file holds everything


def _run(part: Part, listener: Listener) -> None:
    try:
        part()
    except ArenaError as error:
        listener.warning(str(error))


def _with_closing_time(contest: Contest, settings: Settings, listener: Listener) -> Settings:
    if contest.closed_for_good:
        listener.warning("Entries have closed for the final, so --closes changes nothing.")
        return structs.replace(settings, closes=contest.settings.closes)
    if settings.closes and settings.closed:
        raise ArenaError(
            f"--closes is {time_text(settings.closes)}, which has passed. Give a later time; "
            "to close now, run `arena contest final`."
        )
    return settings


def _check_same_game(db: Database, settings: Settings) -> None:
    for run in filter(None, (store.final_run(db), store.ladder_run(db))):
        alike = run.fits(settings.rules, settings.players)
        if not (alike and run.limits.same_games(settings.limits)):
            raise ArenaError(
                f"The {run.label} has been played under other rules, seats or limits. Leave those "
                f"options out, or drop its games first with `arena forget {run.id}`. Entrants and "
                "their bots then stay."
            )


def _enter_house_bots(db: Database, settings: Settings, listener: Listener, *, typed: bool) -> None:
    """As their files are now. If those have gone since, the stored versions play on."""
    field = Field(Path(settings.bots), db)
    try:
        bundles = [field.bundles[field.add(name)] for name in settings.house]
    except ArenaError as error:
        if typed:
            raise ArenaError(f"--house: {error}") from None
        listener.warning(f"The house bots stay as they were. {error}")
        return
    if len({bundle.name for bundle in bundles}) < len(field.bundles):
        raise ArenaError("--house: two of these bots have the same name. Copy one under another.")
    accounts.dismiss_house(db)
    for bundle in bundles:
        account = accounts.house_account(db, bundle.name)
        submissions.enter_house_bot(db, account, structs.replace(bundle, name=account.name))
