"""The final: a tournament of the active versions, on the seed whose hash was public all along."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import monotonic
from typing import Final, NamedTuple

import tomlkit
from sqlite_utils import Database

from arena.contest import store, submissions
from arena.contest.rounds import Rounds, run_options
from arena.errors import ArenaError
from arena.game.rules import RULE_SETS
from arena.records import seeds
from arena.results.ratings import Row
from arena.results.store import runs
from arena.results.store.runs import Run
from arena.results.store.versions import load_bundle
from arena.roster.install import install
from arena.runs import schedule
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.listener import Listener
from arena.runs.trust import STRANGERS

PODIUM: Final = 3
DEALS_EACH: Final = 500_000
RULES_FILE: Final = "rules.toml"
_NOTE_TIME_EVERY: Final = 1.0  # seconds


class Place(NamedTuple):
    number: int
    rows: list[Row]  # several if they share it


def play_final(db: Database, path: Path, listener: Listener) -> None:
    """Goes on with one that was stopped. Entries have to be closed."""
    run = store.final_run(db)
    if run and run.finished:
        return
    contest = store.load(db) if run else store.change(db, final_seconds=0.0)
    conditions = contest.settings.conditions(path)
    field = Field(conditions.bots, db)
    entries = [entry for entry in runs.entries_of(db, run) if not entry.dismissed] if run else []
    finalists = (entry.entrant for entry in entries if entry.entrant)
    field.add_stored(finalists if run else sorted(submissions.active_bots(db)))
    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        if run:
            coordinator.benched = {e.entrant: e.benched for e in entries if e.entrant and e.benched}
            coordinator.take_up(run)
        else:
            coordinator.try_out()
            _begin(coordinator, contest.seed)
        listener.notice("Entries are closed, and the final is being played.")
        _play(db, coordinator, contest)
    listener.notice(f"The final is over. Its seed is {contest.seed}.")


def podium(rows: Sequence[Row]) -> Iterator[Place]:
    """A bot shares the place above it unless the games rule that place out for it."""
    start = 0
    while start < min(PODIUM, len(rows)):
        stop = start + 1
        while stop < len(rows) and rows[stop].rank_best <= start + 1:
            stop += 1
        yield Place(start + 1, list(rows[start:stop]))
        start = stop


def write_finalists(db: Database, run: Run, folder: Path) -> None:
    """Into a new or empty folder, as `replay_command` needs them."""
    if folder.exists() and any(folder.iterdir()):
        raise ArenaError(f"{folder} is not empty, and was left as it is. Give another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STRANGERS).touch()
    for entry in runs.entries_of(db, run):
        if entry.entrant:
            install(folder, load_bundle(db, entry.entrant))
    if run.rules.name not in RULE_SETS:
        (folder / RULES_FILE).write_text(tomlkit.dumps(run.rules.options()))


def replay_command(db: Database, run: Run, folder: str) -> str:
    """Plays every deal of the final again, and more, with the bots in `folder`."""
    deepest = max(runs.depths_of(db, run).values(), default=1)
    options = {
        "bots": folder,
        "db": "check.db",
        "seed": run.seed,
        "deals": deepest,
        "players": run.players,
        "rules": run.rules.name if run.rules.name in RULE_SETS else f"{folder}/{RULES_FILE}",
    }
    words = (word for name, value in options.items() for word in (f"--{name}", str(value)))
    return " ".join(["arena tournament", shlex.join(words), *run.limits.as_flags()])


def _begin(coordinator: Coordinator, seed: str) -> None:
    """The tables and deals are those that `arena tournament --seed` gives these bots."""
    options = run_options("final") | {"top": PODIUM}
    run = coordinator.new_run(kind="tournament", label="final", seed=seed, deals=0, options=options)
    bot_of = {bot.name: bot for bot in coordinator.playing}
    enough = len(bot_of) >= run.players
    tables = schedule.tables(list(bot_of), run.players, None, seed) if enough else []
    lineups = [tuple(bot_of[name] for name in names) for names in tables]
    streams = [seeds.stream(seed, run.kind, names) for names in tables]
    coordinator.begin(run, zip(lineups, streams, strict=True))


def _play(db: Database, coordinator: Coordinator, contest: store.Contest) -> None:
    rounds = Rounds(db, coordinator, DEALS_EACH, spare_workers=0)
    began = monotonic() - contest.final_seconds
    playing = coordinator.playing
    while not (rounds.at_rest or rounds.settled):
        if (seconds := monotonic() - began) >= contest.settings.max_time:
            break
        if seconds > contest.final_seconds + _NOTE_TIME_EVERY:
            contest = store.change(db, final_seconds=seconds)  # with any new --max-time
            for revoked in set(coordinator.playing) - submissions.active_bots(db):
                coordinator.dismiss(revoked)
        rounds.step()
        if playing != coordinator.playing:
            playing = coordinator.playing
            rounds.field_changed()
    rounds.look()  # deals that are still out are dropped: they could unsettle what was settled
    coordinator.finish()
