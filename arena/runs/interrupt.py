"""Ctrl-C, SIGTERM and SIGHUP as a request to stop, met between two steps and not during one."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.system import STOP_SIGNALS


class Interrupted(KeyboardInterrupt):
    """A signal ended a run, and its finished games are stored."""

    def __init__(self, run_id: int, games: int) -> None:
        super().__init__()
        self.run_id = run_id
        self.games = games


_deferred: list[threading.Event] = []  # the main thread's open blocks of `deferred_interrupt`


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event. A second one raises as usual."""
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
    """SIGTERM and SIGHUP act as the first Ctrl-C. Yields the list of those that have come.

    Only the first counts, since `timeout` and a closing terminal each send two. A signal that is
    ignored, as under `nohup`, or that the caller handles is left alone.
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
