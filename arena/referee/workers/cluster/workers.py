"""Presents a cluster to the coordinator. Dask runs in its own thread, so no call here hangs."""

# mypy: allow-untyped-calls

import asyncio
import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Final

import dask.config
from dask.utils import parse_timedelta
from msgspec import structs

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.referee.workers.cluster import link
from arena.referee.workers.cluster.dispatch import Caution, Dispatcher, News
from arena.referee.workers.cluster.orders import Orders
from arena.referee.workers.known import KnownBots
from arena.roster.bundle import Bundle
from arena.roster.discover import is_unchanged_sample

WORKER_WAIT: Final = "60s"
"""How long a run goes on without any worker, unless Dask's setting `arena.worker-wait` differs."""
_STRAGGLERS: Final = 3.0  # seconds that the start waits for the others, once one worker is ready
_LEAST_WAIT: Final = 10.0  # seconds, however short --max-time is: its clock starts after this
_LOOK: Final = 0.02  # seconds


class ClusterWorkers:
    """Plays matches (batches of deals) on a Dask cluster.

    Call `connect` first. `at_once` limits how many matches are played at the same time.
    """

    def __init__(
        self,
        address: str,
        orders: Orders,
        bundles: Mapping[Entrant, Bundle],
        *,
        at_once: int | None,
        warn: Callable[[str], None],
    ) -> None:
        link.check_address(address)
        self._address = address
        self._security = link.client_security(address)
        keys = map(os.path.realpath, link.secret_paths(self._security))
        self._news: SimpleQueue[News] = SimpleQueue()
        self._dispatcher = Dispatcher(
            structs.replace(orders, hidden=(*orders.hidden, *keys)),
            bundles,
            at_once,
            _patience(),
            self._news,
        )
        self._warn = warn
        self._known = KnownBots()
        self._warned: set[str] = set()
        self._in_flight = 0
        self._failure: Exception | None = None
        self._cleanup = ExitStack()
        self._cleanup.enter_context(link.dask_logs_to(logging.getLogger("arena")))
        self._loop = asyncio.new_event_loop()
        self._serving = self._loop.create_task(self._serve())
        self._thread = threading.Thread(target=self._run_loop, name="arena-cluster", daemon=True)
        self._thread.start()

    def connect(self, max_time: float | None) -> list[int]:
        """Wait until there are workers to play on, and return each worker's number of threads.

        `max_time` is the run's time limit in seconds. Raise `ArenaError` if it runs out first, but
        wait at least `_LEAST_WAIT` seconds.
        """
        began = monotonic()
        while not self._dispatcher.threads:
            self.collect(_LOOK)
            if max_time and monotonic() - began > max(max_time, _LEAST_WAIT):
                raise ArenaError(
                    "--max-time ran out before any worker of the cluster was ready. "
                    f"Start one with `dask worker {self._address}`."
                )
        deadline = monotonic() + _STRAGGLERS
        while not self._dispatcher.settled and monotonic() < deadline:
            self.collect(_LOOK)
        self.collect(0)
        return self._dispatcher.threads

    @property
    def slots(self) -> int:
        return self._dispatcher.slots

    @property
    def layers(self) -> tuple[str, ...]:
        """The names of the sandbox protections, such as "seccomp", that every worker has.

        When a worker with fewer protections joins, the list shrinks before any of that worker's
        results is collected.
        """
        return self._dispatcher.layers or ()

    @property
    def in_flight(self) -> int:
        return self._in_flight

    def admit(self, bundles: Iterable[Bundle]) -> None:
        new = list(bundles)
        trusted = all(map(is_unchanged_sample, new))
        self._loop.call_soon_threadsafe(lambda: self._dispatcher.admit(new, trusted=trusted))

    def dismiss(self, bot: Entrant) -> None:
        self._known.dismiss(bot)
        self._loop.call_soon_threadsafe(self._dispatcher.drop, bot)

    def submit(self, spec: MatchSpec) -> None:
        self._in_flight += 1
        self._loop.call_soon_threadsafe(self._dispatcher.submit, self._known.added_to(spec))

    def collect(self, timeout: float) -> list[MatchResult]:
        results: list[MatchResult] = []
        with suppress(Empty):
            while self._failure is None:
                news = self._news.get(timeout=timeout)
                timeout = 0
                if isinstance(news, Exception):
                    self._failure = news
                elif not isinstance(news, Caution):
                    results.append(news)
                    self._known.note(news)
                elif news.text not in self._warned:
                    self._warned.add(news.text)
                    self._warn(news.text)
        if self._failure and not results:  # what came before a failure is stored first
            raise self._failure
        self._in_flight -= len(results)
        return results

    @property
    def held(self) -> list[Piece]:
        """Return no deals, because a cluster's worker keeps no unfinished deals for later.

        That is why any worker can repeat the task of another.
        """
        return []

    def play_out(self) -> None:
        """Do nothing, because a cluster's workers keep no unfinished deals to continue."""

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(self._dispatcher.cancel)

    def close(self) -> None:
        with self._cleanup:
            self._loop.call_soon_threadsafe(self._serving.cancel)
            self._thread.join(2 * link.PARTING_SECONDS)

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._serving]))

    async def _serve(self) -> None:
        """Run the dispatcher.

        After a failure, keep the event loop alive until `close` is called.
        """
        client = None
        try:
            try:
                client = await link.connect(
                    self._address, self._security, lambda text: self._news.put(Caution(text))
                )
                await self._dispatcher.run(client, self._address)
            except Exception as error:
                self._news.put(error)
                await asyncio.Event().wait()
        finally:
            if client is not None:
                await link.disconnect(client)


def _patience() -> float:
    setting = dask.config.get("arena.worker-wait", WORKER_WAIT)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if (seconds := float(parse_timedelta(setting))) > 0:
            return seconds
    raise ArenaError(f"DASK_ARENA__WORKER_WAIT must be a time such as 90s or 10m, not {setting!r}.")
