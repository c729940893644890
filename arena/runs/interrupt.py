"""Ctrl-C as a request to stop, which is met between two steps and not in the middle of one."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run, and its finished games are stored."""

    def __init__(self, run_id: int, games: int) -> None:
        super().__init__()
        self.run_id = run_id
        self.games = games


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event. A second one raises as usual."""
    requested = threading.Event()
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield requested
        return

    def request_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        requested.set()

    signal.signal(signal.SIGINT, request_stop)
    try:
        yield requested
    finally:
        signal.signal(signal.SIGINT, usual)
