"""Runs one pool of bots for one run, in a child process of a Dask worker.

The bots' clocks run here, away from the worker's GIL, garbage collector and other tasks. The child
ends with its bots when its connection closes, however the worker ended.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from arena import system
from arena.referee.setup import Setup
from arena.referee.workers.cluster.cache import CachedBundles
from arena.referee.workers.cluster.orders import Orders
from arena.referee.workers.local import CANCEL, work
from arena.sandbox.layers import SandboxPolicy
from arena.sandbox.paths import python_arguments

_LOOK: Final = 0.05  # seconds between looks at whether a match is still wanted
_PARTING: Final = 2.0  # seconds that a slot gets to stop its bots


class Briefing(Struct, frozen=True):
    orders: Orders
    policy: SandboxPolicy
    cache: str
    pools_on_host: int


class Slot:
    """A handle on a Dask worker's child process that plays batches of deals for one run.

    Only one thread may use the handle at a time.
    """

    def __init__(self, briefing: Briefing) -> None:
        self.pools_on_host = briefing.pools_on_host
        self._process, self._connection = system.spawn_python(python_arguments(__name__))
        self._connection.send_bytes(msgspec.msgpack.encode(briefing))

    def play(self, assignment: bytes, cancelled: Callable[[], bool]) -> bytes:
        """Have the child process play the encoded batch of deals in `assignment`.

        Return its encoded result or error message. Play stops early once `cancelled()` is true.
        Raise `EOFError` or `OSError` if the child process has died.
        """
        self._connection.send_bytes(assignment)
        while not cancelled():
            if self._connection.poll(_LOOK):
                break
        else:
            self._connection.send_bytes(CANCEL)
            if not self._connection.poll(_PARTING):
                raise TimeoutError("it did not stop when told to")
        return self._connection.recv_bytes()

    def close(self) -> None:
        self._connection.close()
        try:
            self._process.wait(_PARTING)
        except subprocess.TimeoutExpired:
            self._process.kill()  # its fork server still stops its bots
            self._process.wait()


def main() -> None:
    connection = system.inherited_connection(sys.argv[1])
    briefing = msgspec.msgpack.decode(connection.recv_bytes(), type=Briefing)
    orders = briefing.orders
    bundles = CachedBundles(Path(briefing.cache))
    setup = Setup(
        orders.rules,
        orders.players,
        orders.limits,
        briefing.policy,
        bundles,
        workers=briefing.pools_on_host,
    )
    work(setup, connection, bundles.admit)
