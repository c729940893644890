"""Sets up the sandbox and the workers that a field of bots plays on."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from arena.pool.setup import Setup
from arena.referee.conditions import Conditions
from arena.referee.field import Field
from arena.referee.listener import Listener
from arena.roster.discover import is_unchanged_sample
from arena.sandbox.layers import Policy, choose
from arena.workers import Workers
from arena.workers.local import LocalWorkers, usable_cores
from arena.workers.logs import log_to


def local_setup(conditions: Conditions, field: Field, listener: Listener) -> Setup:
    """What a pool on this host needs. Warns of each layer of the sandbox that is missing."""
    trusted = all(map(is_unchanged_sample, field.bundles.values()))
    layers, warnings = choose(conditions.sandbox, trusted=trusted)
    for warning in warnings:
        listener.warning(warning)
    private = (*field.private_paths, conditions.db.resolve().parent, Path.cwd(), Path.home())
    return Setup(
        conditions.rules,
        conditions.players,
        conditions.limits,
        Policy(layers, hidden=tuple(sorted(map(os.path.realpath, private)))),
        field.bundles,
        workers=conditions.workers or usable_cores(),
    )


@contextmanager
def open_workers(conditions: Conditions, field: Field, listener: Listener) -> Iterator[Workers]:
    with (
        log_to(log_path(conditions.db)),
        closing(LocalWorkers(local_setup(conditions, field, listener))) as workers,
    ):
        yield workers


def log_path(db: Path) -> Path:
    return db.with_suffix(".log") if db.suffix == ".db" else db.with_name(f"{db.name}.log")
