"""Sets a contest up, and keeps its processes running."""

import os
import signal
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from time import monotonic, sleep
from typing import Final

from msgspec import structs
from sqlite_utils import Database

from arena import system
from arena.contest import processes, store
from arena.contest.final import play_final
from arena.contest.intake import run_intake
from arena.contest.ladder import play_ladder
from arena.contest.settings import Settings, time_text
from arena.contest.store import Contest, accounts, submissions
from arena.errors import ArenaError
from arena.records.options import merged
from arena.results.store import runs
from arena.results.store.database import AlreadyPlaying, open_database, writing
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.trust import STRANGERS
from arena.sandbox.layers import host_layers

_POLL: Final = 0.2  # seconds
_RESTART_AFTER: Final = 3.0  # seconds
_TRIES: Final = 3  # of a part that somebody is waiting for

Part = Callable[[], None]


def set_up(path: Path, asked: Settings, given: Collection[str], listener: Listener) -> Contest:
    """Create a contest in the database at `path`, or change the contest that is stored there.

    Only the options whose names are in `given` are taken from `asked`."""
    if missing := [layer.warning() for layer in host_layers() if layer.missing]:
        raise ArenaError(
            f"A contest runs strangers' code, so it needs the whole sandbox. {' '.join(missing)} "
            "Use a Linux host or virtual machine on which `arena doctor` finds every layer."
        )
    with open_database(path, "edit") as db, writing(db):
        store.set_up(db)
        path.with_name(STRANGERS).touch()
        return change_settings(db, asked, given, listener, reload_house=True)


def change_settings(
    db: Database,
    asked: Settings,
    given: Collection[str],
    listener: Listener,
    *,
    reload_house: bool = False,
) -> Contest:
    """Store those contest options of `asked` that are named in `given`.

    If one is refused, none is stored. With `reload_house`, the organiser's own bots are read again
    from their files. A running server notices the changes by itself.
    """
    with writing(db):
        contest = store.load(db)
        settings = merged(contest.settings, asked, given)
        if settings.closes != contest.settings.closes:
            settings = _with_closing_time(contest, settings, listener)
        settings.check()
        _check_same_game(db, settings)
        if (reload_house or "house" in given) and not contest.closed_for_good:
            _enter_house_bots(db, settings, listener, typed="house" in given)
        return store.change(db, settings=settings)


@contextmanager
def only_server(path: Path) -> Iterator[None]:
    """Hold a lock so that only one server runs for the contest in the database `path`.

    Raise `ArenaError` if a server is already running.
    """
    with ExitStack() as stack:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(system.locked(Path(f"{path.resolve()}.serve.lock"), wait=False))
        except BlockingIOError:
            raise ArenaError(
                f"A server is already running for {path}. To change its options, such as the "
                "closing time, use `arena contest set`."
            ) from None
        yield


def serve(path: Path, site: Part, close_port: Part, listener: Listener) -> None:
    """Run the web `site`, the upload checks and the games, each in a process, until Ctrl-C.

    `path` is the contest's database. The other two processes call `close_port` first, so that only
    the site's process keeps the listening port open."""

    def without_port(part: Callable[[Path, Listener], None]) -> None:
        close_port()
        part(path, listener)

    parts = {"intake": partial(without_port, run_intake), "ladder": partial(without_port, _play)}
    _keep_running(path, {"site": site, **parts}, listener)


def finish(path: Path, listener: Listener) -> None:
    """Close the contest in the database `path` to uploads, and return when its final is over.

    The final is played by this command or by the server, whichever holds the database's lock for
    playing. If that process stops, the other process takes over.
    """
    with store.open_contest(path, "edit") as db:
        store.close_entries(db)
    if not _is_over(path):
        listener.notice(
            "Entries are closed, and the final is being played. While the server runs, the page "
            "Final shows the progress."
        )
        parts = {
            "intake": partial(run_intake, path, listener),
            "final": partial(_play, path, listener),
        }
        _keep_running(path, parts, listener, until=partial(_is_over, path))


def _is_over(path: Path) -> bool:
    with open_database(path) as db:
        return store.final_is_over(db)


def _play(path: Path, listener: Listener) -> None:
    """Play the games of the contest in the database `path`: the live ranking, then the final.

    First wait until no other process is playing games for that database.
    """
    os.nice(processes.LADDER_NICENESS)
    while True:
        with suppress(AlreadyPlaying), open_database(path, "play") as db:
            play_ladder(db, path, listener)
            play_final(db, path, listener)
            signal.pause()  # keep the lock, so that no other run is added to the site
        sleep(_POLL)


def _keep_running(
    path: Path,
    parts: Mapping[str, Part],
    listener: Listener,
    until: Callable[[], bool] | None = None,
) -> None:
    """Run each function in `parts` in its own process, and restart any that stops.

    If `until` is None, never return. Otherwise return when `until` returns True, or raise
    `ArenaError` once processes have stopped `_TRIES` times. `path` is the contest's database. The
    calling process has no thread and no open database, so that it can fork at any time.
    """
    running: dict[str, BaseProcess] = {}
    due, failures = dict.fromkeys(parts, 0.0), 0
    try:
        while not (until and until()):
            for name in [name for name, process in running.items() if not process.is_alive()]:
                running.pop(name).close()
                failures += 1
                if until and failures >= _TRIES:
                    raise ArenaError(
                        f"The {name} process keeps stopping. Fix the error shown above, and run "
                        "this command again."
                    )
                listener.warning(f"The {name} process has stopped, and will be restarted.")
                due[name] = monotonic() + _RESTART_AFTER
            for name in parts.keys() - running.keys():
                if monotonic() >= due[name]:
                    running[name] = processes.start(name, partial(_run, parts[name], listener))
            sleep(_POLL)
    finally:
        for process in running.values():
            processes.stop(process)
        with suppress(ArenaError), open_database(path, "edit"):
            pass  # closing it writes the log into the file, so that the one file holds everything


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
            f"--closes is {time_text(settings.closes)}, which has passed. Give a later time, or "
            "close entries now with `arena contest final`."
        )
    return settings


def _check_same_game(db: Database, settings: Settings) -> None:
    played = runs.games_by_run(db)
    for run in filter(None, (*store.final_rounds(db), store.ladder_run(db))):
        alike = run.fits(settings.rules, settings.players) and run.limits.same_games(
            settings.limits
        )
        if not alike and (run.id in played or run.kind.has_end):
            raise ArenaError(
                f"The rules, players and limits cannot change, because the {run.label} already "
                "has games. Leave those options out, or stop the server and delete the games with "
                f"`arena forget {run.id}`. Entrants and their bots are kept."
            )


def _enter_house_bots(db: Database, settings: Settings, listener: Listener, *, typed: bool) -> None:
    """Enter the organiser's own bots, called house bots, into the contest from their files.

    If a file is missing, the stored versions keep playing. But if `typed` says that --house was
    given in this command, a missing file is an error.
    """
    field = Field(Path(settings.bots), db)
    try:
        bundles = [field.bundles[field.add(name)] for name in settings.house]
    except ArenaError as error:
        if typed:
            raise ArenaError(f"--house: {error}") from None
        listener.warning(f"The house bots stay as they were. {error}")
        return
    if len({bundle.name for bundle in bundles}) < len(field.bundles):
        raise ArenaError("--house: two of these bots have the same name. Rename one of them.")
    entered = [accounts.house_account(db, bundle.name) for bundle in bundles]
    submissions.retire_house_bots(db, keep=[account.name for account in entered])
    for account, bundle in zip(entered, bundles, strict=True):
        submissions.enter_house_bot(db, account, structs.replace(bundle, name=account.name))
        if account.revoked:
            listener.warning(
                f"The house bot {account.name} was revoked, so it does not play. To let it back "
                f"in, run `arena contest invite {account.name}`."
            )
