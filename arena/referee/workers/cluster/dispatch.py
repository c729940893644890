"""Follows a cluster's workers as they come and go, and hands each match to one of them.

Every task is tied to one worker, so Dask never moves a match to a host that was not admitted.
All of this runs on one event loop, and tells the coordinator's thread what happens through `news`.
"""

# mypy: allow-untyped-calls

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Coroutine, Mapping
from itertools import count
from queue import SimpleQueue
from time import monotonic
from typing import Final, NamedTuple

from distributed import Client
from msgspec import structs

from arena.errors import ArenaError, HarnessError
from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec
from arena.referee.workers.cluster.handle import Unfit, WorkerHandle
from arena.referee.workers.cluster.orders import Orders
from arena.roster.bundle import Bundle
from arena.text import clipped

log = logging.getLogger(__name__)

MATCH_TRIES: Final = 10
"""How often one match may lose its worker before the run gives up."""
WORKER_TRIES: Final = 3
"""Failures in a row after which a worker is left out."""
_PER_THREAD: Final = 2  # one match plays while the next is on its way
_ROLL_CALL: Final = 0.5  # seconds
_SILENCE: Final = 60  # seconds after which the scheduler counts as lost
_UPLOADS: Final = 4  # workers that are sent bots at one time
_RESUME: Final = "The games stored so far are safe: --resume finishes a tournament."


class Caution(NamedTuple):
    text: str


News = MatchResult | Caution | Exception


class _Match(NamedTuple):
    spec: MatchSpec
    losses: int = 0


class Dispatcher:
    """Prepares a Dask cluster's workers for a run, and sends them matches (batches of deals).

    Other threads may read the attributes `slots`, `layers`, `threads` and `settled`.
    """

    def __init__(
        self,
        orders: Orders,
        bundles: Mapping[Entrant, Bundle],
        at_once: int | None,
        patience: float,
        news: SimpleQueue[News],
    ) -> None:
        """Prepare to send a run's settings (`orders`) and its bots' files (`bundles`) to workers.

        `at_once` limits how many matches are played at the same time, and `patience` is how many
        seconds to wait while there is no worker. Results, warnings and errors are put in `news`.
        """
        self.slots = 1
        self.layers: tuple[str, ...] | None = None  # of every worker that was ever admitted
        self.threads: list[int] = []  # of each worker that is admitted now
        self.settled = False  # no worker is still being admitted
        self._orders = orders
        self._bundles = dict(bundles)
        self._at_once = at_once
        self._patience = patience
        self._news = news
        self._workers: dict[str, WorkerHandle] = {}
        self._refused: dict[str, str] = {}  # by address, why
        self._failures: Counter[str] = Counter()
        self._waiting: deque[_Match] = deque()
        self._playing: dict[int, _Match] = {}  # by ticket
        self._tickets = count(1)
        self._cancelled_up_to = 0
        self._uploads = asyncio.Semaphore(_UPLOADS)
        self._alone_since: float | None = None
        self._anyone_left = False

    async def run(self, client: Client, address: str) -> None:
        """Follow the cluster's workers until cancelled. Raise an error if the run cannot go on."""
        try:
            while True:
                try:
                    async with asyncio.timeout(_SILENCE):
                        present = await client.nthreads() if client.status == "running" else None
                except (OSError, RuntimeError):
                    present = None
                if present is None:
                    raise HarnessError(f"Lost the Dask scheduler at {address}. {_RESUME}")
                self._call_roll(client, present)
                self._check_for_workers(address, present)
                await asyncio.sleep(_ROLL_CALL)
        finally:
            for worker in self._workers.values():
                worker.dismiss()

    def admit(self, bundles: list[Bundle], *, trusted: bool) -> None:
        if self._orders.trusted and not trusted:  # each worker has to say anew whether it is fit
            self._orders = structs.replace(self._orders, trusted=False)
            for worker in list(self._workers.values()):
                self._dismiss(worker)
        self._bundles |= {bundle.entrant: bundle for bundle in bundles}

    def drop(self, bot: Entrant) -> None:
        self._bundles.pop(bot, None)

    def submit(self, spec: MatchSpec) -> None:
        self._waiting.append(_Match(spec))
        self._hand_out()

    def cancel(self) -> None:
        self._cancelled_up_to = next(self._tickets)
        while self._waiting:
            self._news.put(_unplayed(self._waiting.popleft().spec))
        for worker in self._workers.values():
            if worker.tickets:
                self._start(worker, worker.cancel(self._cancelled_up_to))

    def _call_roll(self, client: Client, present: dict[str, int]) -> None:
        """Dismiss the workers that have left the cluster, and start admitting the new ones.

        `present` maps the address of each worker that is connected now to its number of threads.
        """
        for address in self._workers.keys() - present.keys():
            self._anyone_left = True
            self._warn(f"Worker {address} has left. Its matches are played again.")
            self._dismiss(self._workers[address])
        for address in self._refused.keys() - present.keys():
            del self._refused[address], self._failures[address]  # a fixed one may take its place
        for address in sorted(present.keys() - self._workers.keys() - self._refused.keys()):
            self._workers[address] = worker = WorkerHandle(client, address, present[address])
            self._start(worker, self._admit(worker))
        self._take_stock()

    def _check_for_workers(self, scheduler: str, present: dict[str, int]) -> None:
        if self.threads:
            self._alone_since = None
            return
        if present and not self._workers and not self._anyone_left:
            address, reason = next(iter(self._refused.items()))
            raise ArenaError(f"No worker of the cluster can play. Worker {address}: {reason}")
        if self._alone_since is None:
            self._alone_since = monotonic()
            if not self._workers:
                self._warn(f"The cluster has no workers. Waiting {self._patience:g} s for one.")
        if monotonic() - self._alone_since > self._patience:
            remedy = (
                "The workers are busy with other tasks, or slow to receive the bots."
                if self._workers
                else f"Start a worker with `dask worker {scheduler}`."
            )
            raise HarnessError(
                f"No worker of the cluster was ready within {self._patience:g} s. {remedy} To "
                "wait longer, set DASK_ARENA__WORKER_WAIT, as in 10m."
                + ("" if self.layers is None else f" {_RESUME}")
            )

    async def _admit(self, worker: WorkerHandle) -> None:
        if difference := await worker.check_release(strict=self._orders.sandbox == "strict"):
            self._warn(f"Worker {worker.address}: {difference}")
        ready = await worker.open(self._orders, next(self._tickets))
        async with self._uploads:
            sent = await worker.send_bots(ready.run, self._bundles)
        log.info("admitted %s, sent %d bots: %s", worker.address, sent, ready.layers)
        for warning in ready.warnings:
            by_choice = self._orders.sandbox == "off"  # the same for all, so it is said once
            self._warn(warning if by_choice else f"Worker {worker.address}: {warning}")
        held = ready.layers if self.layers is None else self.layers
        self.layers = tuple(layer for layer in held if layer in ready.layers)
        worker.ready = ready
        self._take_stock()

    async def _play(self, worker: WorkerHandle, ticket: int) -> None:
        threads = sum(m.threads for m in self._workers.values() if m.host == worker.host)
        pools = min(threads, self._at_once or threads)
        bundles = self._bundles.copy()  # a bot may be dismissed while its files travel
        result = await worker.play(
            ticket, self._playing[ticket].spec.among(bundles), bundles, pools
        )
        worker.tickets.remove(ticket)
        del self._playing[ticket], self._failures[worker.address]
        for bot, _ in result.benched:
            log.info("%s was benched on %s", bot, worker.address)
        self._news.put(result)
        self._hand_out()

    def _hand_out(self) -> None:
        admitted = [worker for worker in self._workers.values() if worker.ready]
        while self._waiting and admitted:
            worker = min(admitted, key=lambda worker: len(worker.tickets) / worker.threads)
            if len(worker.tickets) >= worker.threads * _PER_THREAD:
                return
            ticket = next(self._tickets)
            self._playing[ticket] = self._waiting.popleft()
            worker.tickets.add(ticket)
            self._start(worker, self._play(worker, ticket))

    def _take_stock(self) -> None:
        """Recount the threads of the cluster's ready workers, and send out waiting deals."""
        threads = [worker.threads for worker in self._workers.values() if worker.ready]
        total = sum(threads)
        capped = self._at_once is not None and self._at_once < total
        self.slots = (self._at_once if capped else total * _PER_THREAD) or 1
        self.threads = threads
        self.settled = len(threads) == len(self._workers)
        self._hand_out()

    def _start(self, worker: WorkerHandle, work: Coroutine[None, None, None]) -> None:
        def ended(job: asyncio.Task[None]) -> None:
            worker.jobs.remove(job)
            error = None if job.cancelled() else job.exception()
            if error and worker.reachable and self._workers.get(worker.address) is worker:
                self._failed(worker, error)

        job = asyncio.create_task(work)
        worker.jobs.add(job)
        job.add_done_callback(ended)

    def _failed(self, worker: WorkerHandle, error: BaseException) -> None:
        """Dismiss a failed worker, which ends every bot process that saw its deals.

        The worker is admitted again at the next check, unless it is unfit or keeps failing.
        """
        address = worker.address
        cause = str(error) if isinstance(error, ArenaError) else f"{clipped(repr(error), 300)}."
        log.warning("%s failed: %s", address, cause)
        self._failures[address] += 1
        if isinstance(error, Unfit) or self._failures[address] >= WORKER_TRIES:
            self._refused[address] = cause
            self._warn(f"Worker {address} is left out. {cause}")
        elif worker.tickets:
            self._warn(f"Worker {address} failed, and its matches are played again. {cause}")
        self._dismiss(worker)

    def _dismiss(self, worker: WorkerHandle) -> None:
        del self._workers[worker.address]
        worker.dismiss()
        for ticket in sorted(worker.tickets, reverse=True):
            spec, losses = self._playing.pop(ticket)
            if ticket <= self._cancelled_up_to:
                self._news.put(_unplayed(spec))
            elif losses + 1 < MATCH_TRIES:
                self._waiting.appendleft(_Match(spec, losses + 1))
            else:
                problem = f"Workers were lost {MATCH_TRIES} times while playing the same games."
                self._news.put(HarnessError(f"{problem} See their logs. {_RESUME}"))
        self._take_stock()

    def _warn(self, text: str) -> None:
        log.warning("%s", text)
        self._news.put(Caution(text))


def _unplayed(spec: MatchSpec) -> MatchResult:
    return MatchResult(
        played=[], unplayed=spec.pieces, benched=[], time_used=[], warnings=[], seconds=0.0
    )
