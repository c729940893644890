"""Holds a run's state on one Dask worker. The coordinator calls these functions through Dask.

A remote run lasts as long as the worker holds the task that opened it, which is called its lease.
The scheduler drops a client's tasks when the client goes, so a killed coordinator leaves nothing.
"""

import os
import secrets
import threading
import time
from pathlib import Path
from typing import Final

import msgspec
from distributed import Worker, get_worker
from distributed.core import Status

from arena.errors import ArenaError
from arena.referee.workers.cluster import cache
from arena.referee.workers.cluster.link import secret_paths
from arena.referee.workers.cluster.orders import Admission, Orders, Refusal, Ticket
from arena.referee.workers.cluster.slot import Briefing, Slot
from arena.sandbox.layers import SandboxPolicy, choose

_LEASE_LOOK: Final = 0.2  # seconds
_runs: dict[str, "_RemoteRun"] = {}
_opening = threading.Lock()


def open_run(packed_orders: bytes) -> bytes:
    """Prepare this Dask worker to play games with the settings in `packed_orders`.

    Return an `Admission`, or a `Refusal` if its sandbox is too weak. The argument and the result
    are encoded with MessagePack.
    """
    worker: Worker = get_worker()
    orders = msgspec.msgpack.decode(packed_orders, type=Orders)
    try:
        layers, warnings = choose(orders.sandbox, trusted=orders.trusted)
    except ArenaError as error:
        return msgspec.msgpack.encode(Refusal(str(error)))
    hidden = {*orders.hidden, *map(os.path.realpath, _private_paths(worker))}
    run = _RemoteRun(worker, orders, SandboxPolicy(layers, hidden=tuple(sorted(hidden))))
    with _opening:
        run.cache.mkdir(0o700, parents=True, exist_ok=True)
        _runs[run.id] = run
        threading.Thread(target=run.watch, name="arena-run", daemon=True).start()
    return msgspec.msgpack.encode(Admission(run.id, layers, warnings))


def lacking(run: str, in_use: list[str]) -> list[str]:
    """Record that the run with id `run` uses the bots whose hashes are `in_use`.

    Return the hashes of the bots whose files this worker does not have yet.
    """
    with _opening:
        _runs[run].in_use = in_use
        kept = {digest for other in list(_runs.values()) for digest in other.in_use}
        cache.prune(_runs[run].cache, kept)
    return cache.lacking(_runs[run].cache, in_use)


def receive_bots(run: str, files_by_digest: dict[str, bytes]) -> None:
    for digest, files in files_by_digest.items():
        cache.store(_runs[run].cache, digest, files)


def play(packed_ticket: bytes, assignment: bytes) -> bytes:
    """Play the batch of deals in `assignment` on this Dask worker.

    `packed_ticket` identifies the run and this attempt. Return a `MatchResult` or an error message.
    The arguments and the result are encoded with MessagePack.
    """
    ticket = msgspec.msgpack.decode(packed_ticket, type=Ticket)
    if run := _runs.get(ticket.run):
        return run.play(ticket, assignment)
    return msgspec.msgpack.encode("It was restarted.")


def cancel(run: str, up_to: int) -> None:
    """Cancel this Dask worker's batches of deals for the run with id `run`, begun or not.

    Batches are numbered as they are sent, and only those up to number `up_to` are cancelled.
    """
    if found := _runs.get(run):
        found.cancelled_up_to = up_to


class _RemoteRun:
    def __init__(self, worker: Worker, orders: Orders, policy: SandboxPolicy) -> None:
        self.id = secrets.token_hex(8)
        self.orders = orders
        self.cache = Path(worker.local_directory, "pageone-bots")
        self.in_use: list[str] = []  # digests
        self.cancelled_up_to = 0
        self._worker = worker
        self._lease = worker.get_current_task()
        self._policy = policy
        self._lock = threading.Lock()
        self._idle: list[Slot] = []
        self._closed = False
        self._oldest = 0
        self._begun: set[int] = set()

    def play(self, ticket: Ticket, assignment: bytes) -> bytes:
        if not self._first_time(ticket):
            # These bots may have seen the deals. The coordinator plays them on a new remote run.
            return msgspec.msgpack.encode("Dask ran one match twice.")
        slot = None
        try:
            slot = self._take_slot(ticket.pools_on_host)
            outcome = slot.play(
                assignment, lambda: self._closed or ticket.number <= self.cancelled_up_to
            )
        except (EOFError, OSError) as error:
            if slot:
                slot.close()
            return msgspec.msgpack.encode(
                f"The worker's process for bots failed ({error!r}). Check that its host has "
                "enough memory."
            )
        with self._lock:
            if not self._closed:
                self._idle.append(slot)
                return outcome
        slot.close()
        return outcome

    def watch(self) -> None:
        worker = self._worker
        ending = (Status.closing, Status.closed, Status.failed)
        while self._lease in worker.state.tasks and worker.status not in ending:
            time.sleep(_LEASE_LOOK)
        del _runs[self.id]
        with self._lock:
            self._closed = True  # a busy slot is closed by the thread that has it
            idle, self._idle = self._idle, []
        for slot in idle:
            slot.close()

    def _first_time(self, ticket: Ticket) -> bool:
        with self._lock:
            self._oldest = max(self._oldest, ticket.oldest)
            first = ticket.number >= self._oldest and ticket.number not in self._begun
            self._begun = {n for n in (*self._begun, ticket.number) if n >= self._oldest}
            return first

    def _take_slot(self, pools_on_host: int) -> Slot:
        with self._lock:
            slot = self._idle.pop() if self._idle else None
        if slot and slot.pools_on_host >= pools_on_host:
            return slot
        if slot:
            slot.close()  # more workers have joined on this host, so its share is too large
        return Slot(Briefing(self.orders, self._policy, str(self.cache), pools_on_host))


def _private_paths(worker: Worker) -> list[str]:
    dask_folders = os.path.dirname(os.path.abspath(worker.local_directory))
    return [os.getcwd(), os.path.expanduser("~"), dask_folders, *secret_paths(worker.security)]
