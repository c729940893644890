"""Runs the steps of `arena check` on one bot, locally or on a cluster. Nothing is stored."""

from collections.abc import Iterator
from typing import Any, Final

from msgspec import structs

from arena.records.matches import MatchSpec
from arena.referee.check import STEPS, Step, check_in_pool
from arena.referee.pool.pool import Pool
from arena.results.store.database import open_if_any
from arena.results.store.versions import shared_notes
from arena.roster.bundle import Bundle
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup, open_workers
from arena.runs.listener import Listener
from arena.sandbox.layers import confines

_POLL: Final = 0.2  # seconds


def check_bot(
    conditions: Conditions, name: str, listener: Listener, games: int | None = None
) -> Iterator[Step]:
    """Check the bot `name`, and yield the result of each step as soon as it is done.

    `games` is the number of test games for each number of players. If the user gave rules or a
    number of players, only those are tried. Otherwise both rule sets and every number of players
    are tried.
    """
    conditions.check()
    with open_if_any(conditions.db) as db:
        field = Field(conditions.bots, db)
        field.add_all([name])
        setup = local_setup(conditions, field, listener)
        known_notes = shared_notes(db) if db else {}
    if field.unreadable:
        cause = field.unreadable[name]
        yield Step(STEPS[0], "failed", cause=cause.detail, fix=cause.fix)
        yield from (Step(step, "skipped") for step in STEPS[1:])
        return
    (bot,) = field.bundles
    chosen = not conditions.given.isdisjoint({"rules", "trick_limit", "players"})
    only = (conditions.rules, conditions.players) if chosen else None
    policy = structs.replace(setup.policy, advise=not confines(setup.policy.layers))
    with Pool(structs.replace(setup, workers=1, policy=policy)) as pool:
        notes = known_notes.get(bot, "")
        yield from check_in_pool(pool, bot, games=games, only=only, shared_notes=notes)


def check_bundle(conditions: Conditions, bundle: Bundle) -> Iterator[dict[str, Any]]:
    """Test the bot `bundle` as `arena check` does, and yield each step's result as JSON data.

    Only the rules and number of players in `conditions` are tried. With a cluster, the bot runs on
    one of its workers, and all results arrive together.
    """
    field, bot = Field(conditions.bots, None), bundle.entrant
    field.bundles[bot] = bundle
    if conditions.cluster is None:
        with Pool(structs.replace(local_setup(conditions, field, Listener()), workers=1)) as pool:
            steps = check_in_pool(pool, bot, only=(conditions.rules, conditions.players))
            yield from (step.row() for step in steps)
        return
    with open_workers(conditions, field, Listener()) as workers:
        workers.submit(MatchSpec(id=1, pieces=[], strikes=[], try_out=[], check=bot, budget=0))
        while not (results := workers.collect(_POLL)):
            pass
    yield from results[0].check_steps
