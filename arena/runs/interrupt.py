"""Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop at the next safe point."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.system import STOP_SIGNALS


class Interrupted(KeyboardInterrupt):
    """A run was stopped by Ctrl-C or another signal. Its finished games have been stored."""

    def __init__(self, run_id: int, games: int) -> None:
        super().__init__()
        self.run_id = run_id
        self.games = games


_deferred: list[threading.Event] = []  # the main thread's open blocks of `deferred_interrupt`


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Yield an event that the first Ctrl-C sets, instead of raising `KeyboardInterrupt`.

    A second Ctrl-C raises it as usual.
    """
    requested = threading.Event()
    if not _in_main_thread():
        yield requested
        return
    usual = signal.getsignal(signal.SIGINT)

    def request_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        requested.set()

    _deferred.append(requested)
    try:
        with _handling([signal.SIGINT] * callable(usual), request_stop):
            yield requested
    finally:
        _deferred.pop()


@contextmanager
def termination_as_interrupt() -> Iterator[list[int]]:
    """Treat SIGTERM and SIGHUP like Ctrl-C inside the block. Yield a list of the signals received.

    Only the first signal has an effect, because `timeout` and a closing terminal each send two. A
    signal that is ignored (as under `nohup`) or that already has a handler is left alone.
    """
    received: list[int] = []
    process = os.getpid()

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1 or os.getpid() != process:  # a forked worker waits to be stopped
            return
        if not _deferred:
            raise KeyboardInterrupt
        _deferred[-1].set()

    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    with _handling(fatal if _in_main_thread() else [], interrupt):
        yield received


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[..., None]) -> Iterator[None]:
    usual = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
