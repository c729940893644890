"""Reads a stranger's files under limits of CPU time and memory.

Any parser can be made slow or greedy by a small, odd file. So the reading is done by a second
Python process, which is killed if it passes a limit. That process is started on first use and then
kept, so a call costs little more than the reading itself. It only ever runs the arena's own
functions, never a bot's code.
"""

import atexit
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Final, TypeVar

from arena import system
from arena.errors import ArenaError, HarnessError
from arena.roster.bundle import UnusableBot
from arena.sandbox.paths import python_arguments
from arena.sandbox.starter import HOSTS_ERRORS, refused

SECONDS: Final = 3.0
"""The CPU time for one call. Each megabyte of its arguments adds as much again."""
MOST_SECONDS: Final = 60.0
MEMORY: Final = 700 << 20

_CHECK_EVERY: Final = 0.02  # seconds
_Result = TypeVar("_Result")
_is_reader = False


class ReadingFailed(UnusableBot):
    """Parsing a bot's files took too much time or memory, or raised an unexpected error."""


def limited(what: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Return `function(*arguments)`, computed in another process with limited time and memory.

    `function` must be defined at the top level of one of the arena's modules, and its arguments and
    result must be picklable. Changes that it makes to its arguments are lost. An `ArenaError` from
    it is raised here as it is. Any other failure raises `ReadingFailed`, whose message starts with
    `what`, such as "bot.toml".
    """
    if _is_reader:
        return function(*arguments)
    request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
    seconds = min(SECONDS * (1 + len(request) / 2**20), MOST_SECONDS)
    outcome, value = _reader_of(os.getpid()).call(request, seconds)
    if outcome == "raised":
        raise value
    if outcome == "failed":
        raise ReadingFailed(
            f"{what} could not be read: {value}. Look for an extremely long line, number or path, "
            "or very deep nesting, and remove it."
        )
    result: _Result = value
    return result


_Answer = tuple[str, Any]  # "returned" and a result, "raised" and an error, or "failed" and why
_OUT_OF_MEMORY: Final = "failed", f"reading took more than {MEMORY >> 20} MB of memory"


class _Reader:
    """Starts and monitors the process that parses bots' files, and replaces it when it fails."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owner = os.getpid()
        self._running = False
        atexit.register(self._stop)

    def call(self, request: bytes, seconds: float) -> _Answer:
        with self._lock:
            answer: _Answer = "failed", "the process that was reading crashed"
            try:
                if not self._is_alive():
                    self._start()
                with suppress(EOFError, OSError):
                    answer = self._exchange(request, seconds)
            finally:
                if answer[0] == "failed":  # also after Ctrl-C, when an answer may still come
                    self._stop()
            return answer

    def _start(self) -> None:
        self._stop()
        try:
            self._process, self._connection = system.spawn_python(python_arguments(__name__))
            self._running = True
            self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            if isinstance(error, OSError) and error.errno in HOSTS_ERRORS:
                raise refused(error.errno) from None
            raise HarnessError(
                f"Could not start the process that reads bots' files ({error!r}). "
                "Run `arena doctor` to check this computer."
            ) from None

    def _is_alive(self) -> bool:
        return self._running and self._process.poll() is None

    def _exchange(self, request: bytes, seconds: float) -> _Answer:
        pid = self._process.pid
        began = system.cpu_seconds(pid)
        self._connection.send_bytes(request)
        while not self._connection.poll(_CHECK_EVERY):
            if system.cpu_seconds(pid) - began > seconds:
                return "failed", f"reading took more than {seconds:.0f} s of CPU time"
            if system.footprint(pid).memory > MEMORY:
                return _OUT_OF_MEMORY
        answer: _Answer = self._connection.recv()
        return answer

    def _stop(self) -> None:
        if self._running and self._owner == os.getpid():
            self._running = False
            self._process.kill()
            self._process.wait()
            self._connection.close()


@cache
def _reader_of(pid: int) -> _Reader:
    """Return the object that runs the child process in which process `pid` parses bots' files.

    Each process gets its own, because a forked worker must not use its parent's.
    """
    return _Reader()


def main() -> None:
    """Run the child process that parses bots' files: execute the parent's calls until it exits."""
    global _is_reader
    _is_reader = True
    for request_to_stop in (signal.SIGINT, *system.STOP_SIGNALS):
        signal.signal(request_to_stop, signal.SIG_IGN)
    reserved = system.footprint(os.getpid()).reserved  # 1 GB on free-threaded Python
    connection = system.inherited_connection(sys.argv[1])
    with suppress(EOFError, OSError):
        connection.send_bytes(b"ready")
        while True:
            request = connection.recv_bytes()
            # The kernel stops a sudden allocation, and a parser whose caller has been killed.
            system.limit_self(reserved + MEMORY, 2 * MOST_SECONDS)
            connection.send(_answer(request))


def _answer(request: bytes) -> _Answer:
    try:
        function, arguments = pickle.loads(request)
        return "returned", function(*arguments)
    except ArenaError as error:
        return "raised", error
    except MemoryError:
        return _OUT_OF_MEMORY
    except Exception as error:
        return "failed", f"reading ended with {type(error).__name__}"
