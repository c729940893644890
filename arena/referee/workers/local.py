"""Worker processes on this host, each with its own pool of bots."""

import gc
import logging
import math
import multiprocessing
import os
import signal
import sys
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Final

import msgspec
from msgspec import structs

from arena.errors import HarnessError
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.referee.match import Referee
from arena.referee.pool.pool import Pool
from arena.referee.pool.setup import Setup

log = logging.getLogger(__name__)

TRIES: Final = 3
"""How often one match may lose its worker before the run gives up."""
CANCEL: Final = b""
_IDLE_LOOK: Final = 0.1  # seconds
_COLLECT_EVERY: Final = 60.0  # seconds
_PARTING: Final = 1.0  # seconds that workers get to stop their bots


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    def __init__(self, setup: Setup, number: int, others: list["_Worker"]) -> None:
        self.number = number
        self.spec: MatchSpec | None = None
        self.held: list[Piece] = []
        self.tries = 0
        self.connection, theirs = multiprocessing.Pipe()
        inherited = [self.connection, *(other.connection for other in others)]
        # Forked, so that a script or notebook needs no main guard and nothing is imported twice.
        self.process = multiprocessing.get_context("fork").Process(
            target=work, args=(setup, theirs, inherited), name=f"worker-{number}", daemon=True
        )
        with theirs, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # our threads are only the log's
            self.process.start()

    def send(self, message: bytes) -> None:
        with suppress(ConnectionError):  # `collect` notices that it has gone
            self.connection.send_bytes(message)


class LocalWorkers:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._workers: list[_Worker] = []
        self._cancelled = False

    @property
    def slots(self) -> int:
        return self._setup.workers

    @property
    def layers(self) -> tuple[str, ...]:
        return self._setup.policy.layers

    @property
    def in_flight(self) -> int:
        return sum(worker.spec is not None for worker in self._workers)

    def submit(self, spec: MatchSpec) -> None:
        idle = (worker for worker in self._workers if worker.spec is None)
        worker = next(idle, None) or self._hire(len(self._workers) + 1)
        self._assign(worker, structs.replace(spec, may_hold=True), tries=1)

    def play_out(self) -> None:
        for worker in self._workers:
            if worker.spec is None and worker.held:
                spec = MatchSpec(id=0, pieces=[], strikes=[], try_out=[], budget=math.inf)
                self._assign(worker, spec, tries=1)

    def collect(self, timeout: float) -> list[MatchResult]:
        busy = [worker for worker in self._workers if worker.spec is not None]
        ready = wait([worker.connection for worker in busy], timeout)
        results = []
        for worker in busy:
            if worker.connection not in ready:
                continue
            try:
                message = worker.connection.recv_bytes()
                outcome = msgspec.msgpack.decode(message, type=MatchResult | str)
            except (EOFError, OSError):
                outcome = "It was killed: is the host short of memory? Try fewer --workers."
            if isinstance(outcome, str):
                self._replace(worker, outcome)
            else:
                worker.spec, worker.held = None, outcome.held
                results.append(outcome)
        return results

    def cancel(self) -> None:
        self._cancelled = True
        for worker in self._workers:
            worker.send(CANCEL)

    def close(self) -> None:
        for worker in self._workers:
            worker.connection.close()
        deadline = monotonic() + _PARTING
        for worker in self._workers:
            worker.process.join(max(0.0, deadline - monotonic()))
            worker.process.kill()  # its fork server still stops its bots
            worker.process.join()

    def _hire(self, number: int) -> _Worker:
        try:
            self._workers.append(_Worker(self._setup, number, self._workers))
        except OSError as error:
            raise HarnessError(f"Could not start a worker: {error}. Try fewer --workers.") from None
        return self._workers[-1]

    def _assign(self, worker: _Worker, spec: MatchSpec, tries: int) -> None:
        worker.spec, worker.tries = spec, tries
        worker.send(msgspec.msgpack.encode(spec))

    def _replace(self, worker: _Worker, cause: str) -> None:
        log.warning("lost worker-%d: %s", worker.number, cause)
        self._workers.remove(worker)
        worker.connection.close()
        worker.process.join(_PARTING)
        worker.process.kill()
        if self._cancelled or worker.spec is None:
            return
        if worker.tries == TRIES:
            raise HarnessError(f"A worker failed {TRIES} times over the same games. {cause}")
        again = structs.replace(worker.spec, pieces=worker.held + worker.spec.pieces)
        self._assign(self._hire(worker.number), again, worker.tries + 1)


def work(setup: Setup, connection: Connection, inherited: list[Connection]) -> None:
    """A worker process's whole life, here or on a cluster: specs in, results or a cause out."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the referee to handle
    for other in inherited:
        other.close()  # or the referee's death would not end these pipes
    if sys.platform == "linux":
        # Bots inherit this. One that is woken then waits until the worker has asked the others.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.freeze()
    gc.disable()  # games make many objects and no cycles; it runs between matches
    try:
        with Pool(setup) as pool:
            _serve(pool, connection)
    except (EOFError, ConnectionError):
        pass  # the referee has finished, or has died
    except Exception as error:
        foreseen = isinstance(error, HarnessError)
        log.exception("this worker cannot go on" if foreseen else "this worker failed")
        cause = str(error) if foreseen else f"{error!r}: see the log."
        with suppress(ConnectionError):
            connection.send_bytes(msgspec.msgpack.encode(cause))


def _serve(pool: Pool, connection: Connection) -> None:
    referee, collected = Referee(pool, connection.poll), monotonic()
    while True:
        while not connection.poll(_IDLE_LOOK):
            pool.idle()
        message = connection.recv_bytes()
        if message != CANCEL:
            spec = msgspec.msgpack.decode(message, type=MatchSpec)
            connection.send_bytes(msgspec.msgpack.encode(referee.play(spec)))
            if monotonic() > collected + _COLLECT_EVERY:
                gc.collect()
                collected = monotonic()
