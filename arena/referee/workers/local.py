"""Worker processes on this computer, each with its own pool of bot processes."""

import gc
import logging
import multiprocessing
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Final, Protocol

import msgspec
from msgspec import Raw, Struct, structs

from arena import system
from arena.errors import HarnessError
from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.referee.match import MatchRunner
from arena.referee.pool import share
from arena.referee.pool.pool import Pool
from arena.referee.setup import Setup
from arena.referee.workers import logs
from arena.referee.workers.known import KnownBots
from arena.roster.bundle import Bundle
from arena.sandbox import capacity
from arena.sandbox.paths import python_arguments

log = logging.getLogger(__name__)
usable_cores = system.usable_cores

TRIES: Final = 3
"""The number of times that a match may lose its worker before the run stops with an error."""
CANCEL: Final = b""
_IDLE_LOOK: Final = 0.1  # seconds
_COLLECT_EVERY: Final = 60.0  # seconds
_PLAY_OUT: Final = 0.25  # seconds, after which a worker reports although it still holds deals
_PARTING: Final = 1.0  # seconds that workers get to stop their bots


class Assignment(Struct):
    """A message to a worker process: a batch of deals, and the changes to its set of bots.

    Both parts are still encoded.
    """

    spec: Raw
    bots: Raw


class _Process(Protocol):
    def join(self, timeout: float | None = None) -> None: ...

    def kill(self) -> None: ...


class _Spawned:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def join(self, timeout: float | None = None) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout)

    def kill(self) -> None:
        self._process.kill()


class _Worker:
    def __init__(self, setup: Setup, number: int, others: list["_Worker"]) -> None:
        self.number = number
        self.spec: MatchSpec | None = None
        self.held: list[Piece] = []
        self.tries = 0
        self.bots = set(setup.bundles)
        self.connection: Connection
        name = f"worker-{number}"
        self.process, self.connection = (
            _fork(setup, name, [other.connection for other in others])
            if system.FORKS
            else _spawn(setup, name)
        )

    def send(self, message: bytes) -> None:
        with suppress(ConnectionError):  # `collect` notices that it has gone
            try:
                self.connection.send_bytes(message)
            except InterruptedError:  # as in `collect`
                self.send(message)


class LocalWorkers:
    def __init__(
        self, setup: Setup, vet: Callable[[list[Bundle]], None], warn: Callable[[str], None]
    ) -> None:
        """Prepare to play matches in worker processes on this computer, with the settings `setup`.

        `vet` is called with bots that are added later, and raises an error if they may not run
        here. `warn` is called with each warning for the user.
        """
        self._slots = share.workers_with_processes(setup.workers, setup.players, warn)
        self._bundles = dict(setup.bundles)
        self._setup = structs.replace(
            setup, bundles=self._bundles, workers=self._slots, share=share.of_host(self._slots)
        )
        self._vet, self._warn = vet, warn
        self._known = KnownBots()
        self._memory_room = capacity.memory_room()
        self._table_memory = self._memory_announced = 0
        self._workers: list[_Worker] = []
        self._cancelled = False

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def layers(self) -> tuple[str, ...]:
        return self._setup.policy.layers

    @property
    def in_flight(self) -> int:
        return sum(worker.spec is not None for worker in self._workers)

    @property
    def held(self) -> list[Piece]:
        worker = self._next_worker()
        return worker.held if worker else []

    def admit(self, bundles: Iterable[Bundle]) -> None:
        new = [bundle for bundle in bundles if bundle.entrant not in self._bundles]
        self._vet(new)
        self._bundles |= {bundle.entrant: bundle for bundle in new}

    def dismiss(self, bot: Entrant) -> None:
        self._bundles.pop(bot, None)
        self._known.dismiss(bot)

    def submit(self, spec: MatchSpec) -> None:
        if spec.pieces:
            self._announce_memory()
        worker = self._next_worker() or self._start_worker(len(self._workers) + 1)
        self._assign(worker, structs.replace(spec, may_hold=True), tries=1)

    def play_out(self) -> None:
        spec = MatchSpec(id=0, pieces=[], strikes=[], try_out=[], budget=_PLAY_OUT, may_hold=True)
        for worker in self._workers:
            if worker.spec is None and worker.held:
                self._assign(worker, spec, tries=1)

    def collect(self, timeout: float) -> list[MatchResult]:
        busy = [worker for worker in self._workers if worker.spec is not None]
        try:
            ready = wait([worker.connection for worker in busy], timeout)
        except InterruptedError:  # Windows does not go on after a Ctrl-C that was only noted
            return []
        results = []
        for worker in busy:
            if worker.connection not in ready:
                continue
            try:
                message = worker.connection.recv_bytes()
                outcome = msgspec.msgpack.decode(message, type=MatchResult | str)
            except (EOFError, OSError):
                outcome = (
                    "The worker was killed, perhaps because the computer ran out of memory. Try "
                    "fewer --workers."
                )
            if isinstance(outcome, str):
                self._replace(worker, outcome)
            else:
                worker.spec, worker.held = None, outcome.held
                results.append(outcome)
                self._note(outcome)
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

    def _next_worker(self) -> _Worker | None:
        idle = [w for w in self._workers if w.spec is None and w.number <= self._slots]
        return min(idle, key=lambda worker: len(worker.held), default=None)

    def _note(self, result: MatchResult) -> None:
        self._known.note(result)
        if result.trials:
            wanted, players = self._setup.workers, self._setup.players
            sizes = {bot: trial.memory for bot, trial in self._known.trials.items()}
            self._table_memory = share.table_memory(sizes.values(), players)
            self._slots = share.workers_with_memory(wanted, sizes, players, self._memory_room)

    def _announce_memory(self) -> None:
        each, wanted = self._table_memory, self._setup.workers
        if each > 2 * self._memory_announced and (
            notice := share.memory_notice(wanted, self._slots, each, self._memory_room)
        ):
            self._memory_announced = each
            self._warn(notice)

    def _start_worker(self, number: int) -> _Worker:
        try:
            self._workers.append(_Worker(self._setup, number, self._workers))
        except OSError as error:
            raise HarnessError(f"Could not start a worker: {error}. Try fewer --workers.") from None
        return self._workers[-1]

    def _assign(self, worker: _Worker, spec: MatchSpec, tries: int) -> None:
        worker.spec, worker.tries = spec, tries
        present = self._bundles.keys()
        spec = self._known.added_to(spec.among(present))
        changes = [self._bundles[bot] for bot in present - worker.bots], worker.bots - present
        worker.bots = set(present)
        worker.send(assignment(msgspec.msgpack.encode(spec), msgspec.msgpack.encode(changes)))

    def _replace(self, worker: _Worker, cause: str) -> None:
        log.warning("lost worker-%d: %s", worker.number, cause)
        self._workers.remove(worker)
        worker.connection.close()
        worker.process.join(_PARTING)
        worker.process.kill()
        if self._cancelled or worker.spec is None:
            return
        if worker.tries == TRIES:
            raise HarnessError(
                f"A worker failed {TRIES} times while playing the same games. {cause}"
            )
        again = structs.replace(worker.spec, pieces=worker.held + worker.spec.pieces)
        self._assign(self._start_worker(worker.number), again, worker.tries + 1)


def assignment(spec: bytes, bots: bytes) -> bytes:
    return msgspec.msgpack.encode(Assignment(Raw(spec), Raw(bots)))


def _fork(setup: Setup, name: str, others: list[Connection]) -> tuple[_Process, Connection]:
    """Fork a worker process called `name`, and return it with the connection to it.

    `others` are the connections to other workers, which the new process closes. With fork, the
    user's script needs no `__main__` guard, and nothing is imported twice.
    """
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_work_here, args=(setup, theirs, [ours, *others]), name=name, daemon=True
    )
    with theirs, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # our threads are only the log's
        process.start()
    return process, ours


def _spawn(setup: Setup, name: str) -> tuple[_Process, Connection]:
    """Start a worker as a new Python process, and return it and the connection to it.

    multiprocessing is not used, because it would run the user's script again.
    """
    process, ours = system.spawn_python(python_arguments(__name__))
    ours.send((setup, name, logs.current_path()))
    return _Spawned(process), ours


def main() -> None:
    connection = system.inherited_connection(sys.argv[1])
    setup, multiprocessing.current_process().name, log_path = connection.recv()
    logs.append_to(log_path)
    _work_here(setup, connection, [])


def _work_here(setup: Setup, connection: Connection, inherited: list[Connection]) -> None:
    for other in inherited:
        other.close()  # or the coordinator's death would not end these pipes
    bundles = dict(setup.bundles)

    def admit(bots: Raw) -> None:
        new, gone = msgspec.msgpack.decode(bots, type=tuple[list[Bundle], list[Entrant]])
        bundles.update({bundle.entrant: bundle for bundle in new})
        for bot in gone:
            del bundles[bot]

    work(structs.replace(setup, bundles=bundles), connection, admit)


def work(setup: Setup, connection: Connection, admit: Callable[[Raw], None]) -> None:
    """Run a worker process: play each batch of deals that arrives on `connection`.

    The games use the settings in `setup`, and their results or an error text are sent back. Before
    each batch, `admit` is called with the encoded changes to the worker's set of bots.
    """
    for request_to_stop in (signal.SIGINT, *system.STOP_SIGNALS):
        signal.signal(request_to_stop, signal.SIG_IGN)  # it is for the coordinator to handle
    system.run_as_batch()
    gc.freeze()
    gc.disable()  # games make many objects and no cycles; it runs between matches
    try:
        with Pool(setup) as pool:
            _serve(pool, connection, admit)
    except (EOFError, ConnectionError):
        pass  # the coordinator has finished, or has died
    except Exception as error:
        foreseen = isinstance(error, HarnessError)
        log.exception("this worker cannot go on" if foreseen else "this worker failed")
        cause = str(error) if foreseen else f"{error!r}: see the log."
        with suppress(ConnectionError):
            connection.send_bytes(msgspec.msgpack.encode(cause))


def _serve(pool: Pool, connection: Connection, admit: Callable[[Raw], None]) -> None:
    runner, collected = MatchRunner(pool, connection.poll), monotonic()
    while True:
        while not connection.poll(_IDLE_LOOK):
            pool.idle()
        message = connection.recv_bytes()
        if message != CANCEL:
            given = msgspec.msgpack.decode(message, type=Assignment)
            admit(given.bots)
            spec = msgspec.msgpack.decode(given.spec, type=MatchSpec)
            connection.send_bytes(msgspec.msgpack.encode(runner.play(spec)))
            if monotonic() > collected + _COLLECT_EVERY:
                gc.collect()
                collected = monotonic()
