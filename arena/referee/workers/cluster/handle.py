"""The coordinator's handle on one Dask worker: admits it to a run, and plays matches on it."""

# mypy: allow-untyped-calls

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Final

import msgspec
from distributed import Client, Future

from arena import __version__
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec
from arena.referee.workers.cluster import cache, remote
from arena.referee.workers.cluster.orders import (
    PROTOCOL,
    Admission,
    Listing,
    Orders,
    Refusal,
    Ticket,
)
from arena.referee.workers.local import assignment
from arena.roster.bundle import Bundle

_PARCEL_BYTES: Final = 8 << 20
_SAME_RELEASE: Final = "Install the same release of the arena on the scheduler and every worker."


class Unfit(ArenaError):
    """A cluster's worker cannot be used for the current run, so trying it again is pointless."""


class WorkerFailed(ArenaError):
    """A cluster's worker is still connected, but could not play a match (a batch of deals)."""


class WorkerHandle:
    def __init__(self, client: Client, address: str, threads: int) -> None:
        self.address = address
        self.threads = threads
        self.ready: Admission | None = None
        self.tickets: set[int] = set()  # of the matches that it has now
        self.jobs: set[asyncio.Task[None]] = set()
        self._client = client
        self._sent: set[str] = set()  # digests
        self._sending = asyncio.Lock()
        self._lease: Future[bytes] | None = None

    @property
    def host(self) -> str:
        return self.address.rpartition(":")[0]

    @property
    def reachable(self) -> bool:
        """Whether the connection to Dask's scheduler is still up.

        If it is, a failed task can be blamed on this worker and not on the connection.
        """
        return bool(self._client.status == "running")

    async def open(self, orders: Orders, number: int) -> Admission:
        """Open the run on the worker, before any bot is sent to it.

        Raise `Unfit` if it may not play.
        """
        # Ahead of other users' queued tasks, because the run waits for this one.
        self._lease = self._submit(
            number, remote.open_run, msgspec.msgpack.encode(orders), priority=100
        )
        try:
            answer: Admission | Refusal = msgspec.msgpack.decode(
                await self._lease, type=Admission | Refusal
            )
        except RuntimeError as error:
            if "deserialization" not in str(error):
                raise
            raise Unfit(f"The scheduler cannot load the arena. {_SAME_RELEASE}") from None
        if isinstance(answer, Refusal):
            raise Unfit(answer.reason)
        return answer

    async def send_bots(self, run: str, bundles: Mapping[Entrant, Bundle]) -> int:
        """Send the worker the bots that it lacks, and return how many those were.

        They are not sent as tasks, because the scheduler would keep a task's arguments.
        """
        async with self._sending:
            by_digest = {bundle.digest: bundle for bundle in bundles.values()}
            if by_digest.keys() <= self._sent:
                return 0
            lacks: list[str] = await self._call(remote.lacking, run, list(by_digest))
            parcel: dict[str, bytes] = {}
            for digest in lacks:
                parcel[digest] = cache.packed(by_digest[digest])
                if digest == lacks[-1] or sum(map(len, parcel.values())) >= _PARCEL_BYTES:
                    await self._call(remote.receive_bots, run, parcel)
                    parcel = {}
            self._sent = set(by_digest)
            return len(lacks)

    async def play(
        self, number: int, spec: MatchSpec, bundles: Mapping[Entrant, Bundle], pools_on_host: int
    ) -> MatchResult:
        assert self.ready is not None
        await self.send_bots(self.ready.run, bundles)
        ticket = Ticket(self.ready.run, number, min(self.tickets), pools_on_host)
        listings = [Listing.of(bundles[bot]) for bot in spec.bots]
        given = assignment(*map(msgspec.msgpack.encode, (spec, listings)))
        task = self._submit(number, remote.play, msgspec.msgpack.encode(ticket), given)
        try:
            outcome: MatchResult | str = msgspec.msgpack.decode(await task, type=MatchResult | str)
        finally:
            task.release()
        if isinstance(outcome, str):
            raise WorkerFailed(outcome)
        return outcome

    async def cancel(self, up_to: int) -> None:
        assert self.ready is not None
        with suppress(Exception):  # if it has gone, so have its matches
            await self._call(remote.cancel, self.ready.run, up_to)

    def dismiss(self) -> None:
        """Make this cluster worker stop playing for the run, and end all its bot processes."""
        for job in self.jobs:
            job.cancel()
        if self._lease is not None:
            self._lease.release()

    async def check_release(self, *, strict: bool) -> str | None:
        """Compare the worker's release of the arena with ours.

        Return a warning if it differs but may play. Raise `Unfit` if it may not.
        """
        try:
            version, protocol = await self._value_of("arena", "__version__"), 0
            with suppress(ImportError):  # another release has its modules elsewhere
                protocol = await self._value_of(Orders.__module__, "PROTOCOL")
        except (ImportError, AttributeError) as error:
            raise Unfit(f"It cannot load the arena: {error}. {_SAME_RELEASE}") from None
        if (version, protocol) == (__version__, PROTOCOL):
            return None
        difference = f"It has release {version} of the arena, and the coordinator has {__version__}"
        if protocol != PROTOCOL:
            raise Unfit(f"{difference}, and the two cannot work together. {_SAME_RELEASE}")
        if strict:
            raise Unfit(f"{difference}, which --sandbox strict refuses. {_SAME_RELEASE}")
        return f"{difference}. {_SAME_RELEASE}"

    async def _value_of(self, module: str, name: str) -> Any:
        """Return a module's attribute on the worker.

        The request is source code. A function would travel as bytecode, which crashes another
        Python.
        """
        return await self._call(eval, f"__import__('importlib').import_module({module!r}).{name}")

    async def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Call a function on the worker at once, even while all its threads are busy."""
        answers = await self._client.run(function, *arguments, workers=[self.address])
        return answers[self.address]

    def _submit(
        self, number: int, function: Callable[..., bytes], *arguments: bytes, priority: int = 0
    ) -> "Future[bytes]":
        # One name for all keys: the scheduler keeps a record of each group of tasks for good,
        # and the leases keep this one group alive for the whole run.
        key = ("pageone", self._client.id, number)
        task: Future[bytes] = self._client.submit(
            function, *arguments, key=key, workers=[self.address], priority=priority
        )
        return task
