"""Sets up the sandbox and the worker processes for a run."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena import system
from arena.errors import ArenaError
from arena.referee.setup import Setup
from arena.referee.workers import Workers
from arena.referee.workers.cluster.orders import Orders
from arena.referee.workers.local import LocalWorkers
from arena.referee.workers.logs import log_to
from arena.roster.bundle import Bundle
from arena.roster.discover import is_unchanged_sample
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.trust import check_trust
from arena.sandbox.layers import SandboxPolicy, choose, confines, lack
from arena.text import counted


def local_setup(conditions: Conditions, field: Field, listener: Listener) -> Setup:
    """Return the settings that worker processes need to play the bots in `field` locally.

    The rules, limits and sandbox mode come from `conditions`. `listener` is warned about each
    sandbox protection that is missing.
    """
    layers, warnings = choose(conditions.sandbox, trusted=True)
    _check_may_run(field.bundles.values(), layers, conditions, field, listener)
    for warning in warnings:
        listener.warning(warning)
    return Setup(
        conditions.rules,
        conditions.players,
        conditions.limits,
        SandboxPolicy(layers, hidden=_private_paths(conditions, field)),
        field.bundles,
        workers=conditions.workers or system.usable_cores(),
    )


@contextmanager
def open_workers(conditions: Conditions, field: Field, listener: Listener) -> Iterator[Workers]:
    """Start the worker processes that will play the bots in `field`, for a `with` block.

    They run on the cluster that `conditions` names, or else on this computer. `listener` receives
    any warnings.
    """
    opened = _on_this_host if conditions.cluster is None else _on_cluster
    with log_to(log_path(conditions.db)), opened(conditions, field, listener) as workers:
        yield workers


class Host(Struct, frozen=True):
    """The functions that a run uses to start workers, read the time and sleep.

    Simulations replace them with fakes.
    """

    open_workers: Callable[[Conditions, Field, Listener], AbstractContextManager[Workers]]
    clock: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep


REAL_HOST: Final = Host(open_workers)


def log_path(db: Path) -> Path:
    return db.with_suffix(".log") if db.suffix == ".db" else db.with_name(f"{db.name}.log")


@contextmanager
def _on_this_host(conditions: Conditions, field: Field, listener: Listener) -> Iterator[Workers]:
    def vet(bundles: list[Bundle]) -> None:
        _check_may_run(bundles, setup.policy.layers, conditions, field, listener)

    setup = local_setup(conditions, field, listener)
    with closing(LocalWorkers(setup, vet, listener.warning)) as workers:
        yield workers


@contextmanager
def _on_cluster(conditions: Conditions, field: Field, listener: Listener) -> Iterator[Workers]:
    """Connect to the Dask cluster named in `conditions`, whose workers play the bots in `field`.

    No bot runs locally, so no local sandbox is needed.
    """
    assert conditions.cluster is not None
    try:
        from arena.referee.workers.cluster.workers import ClusterWorkers
    except ImportError as error:
        raise ArenaError(
            f"--cluster needs Dask ({error}). Install the arena with its cluster extra: "
            "in its folder, pip install '.[cluster]'."
        ) from None
    orders = Orders(
        rules=conditions.rules,
        players=conditions.players,
        limits=conditions.limits,
        sandbox=conditions.sandbox,
        trusted=_only_samples(field),
        hidden=_private_paths(conditions, field),
    )
    workers = ClusterWorkers(
        conditions.cluster, orders, field.bundles, at_once=conditions.workers, warn=listener.warning
    )
    with closing(workers):
        threads = workers.connect(conditions.max_time)
        listener.notice(
            f"Cluster {conditions.cluster}: {counted(len(threads), 'worker')}, "
            f"{counted(sum(threads), 'thread')}."
        )
        yield workers


def _check_may_run(
    bundles: Iterable[Bundle],
    layers: tuple[str, ...],
    conditions: Conditions,
    field: Field,
    listener: Listener,
) -> None:
    """Raise `ArenaError` if the bots in `bundles` would have no sandbox and are not trusted.

    `layers` names the sandbox protections that this computer has. Nothing is checked with --sandbox
    off. The user may be asked through `listener` whether the bots are their own.
    """
    if conditions.sandbox != "off" and not confines(layers):
        check_trust(bundles, field, conditions.db, listener, lack())


def _only_samples(field: Field) -> bool:
    return all(map(is_unchanged_sample, field.bundles.values()))


def _private_paths(conditions: Conditions, field: Field) -> tuple[str, ...]:
    private = (*field.private_paths, conditions.db.resolve().parent, Path.cwd(), Path.home())
    return tuple(sorted(map(os.path.realpath, private)))
