"""Pipes, ports and the console on Windows, where a selector can wait only for sockets."""

import sys

assert sys.platform == "win32"

# ruff: noqa: E402
import _overlapped  # type: ignore[import-not-found]
import _winapi
import ctypes
import errno
import msvcrt
import os
import queue
import select
import socket
import threading
from contextlib import suppress
from functools import cache
from typing import Final

from arena.system.shared import PIPE_BYTES

__all__ = [
    *("PRIVATE_SOCKETS", "READER_GONE", "Incoming", "Listener", "Outgoing", "output_encoding"),
    *("is_terminal", "read_keyboard"),
]

PRIVATE_SOCKETS: Final = False
READER_GONE: Final = (errno.EPIPE, errno.EINVAL)

_SO_PAUSE_ACCEPT: Final = 0x3003
_DIALLING: Final = 10.0  # seconds
_STRANGERS_AT_ONCE: Final = 16


def _pipe(overlapped: tuple[bool, bool]) -> tuple[int, int]:
    """Return a new pipe's handles for reading and for writing.

    `overlapped` says, for each handle, whether it uses asynchronous I/O. Only the handle that this
    process keeps should do so.
    """
    from asyncio.windows_utils import pipe  # slow to import, and bots do not need it

    return pipe(duplex=True, overlapped=overlapped, bufsize=PIPE_BYTES)


class Incoming:
    """A pipe from a child process. A thread watches it, and makes a socket readable for selectors.

    The thread takes no data out, so `read` gets everything that the child has written at once.
    """

    def __init__(self) -> None:
        self._ours, theirs = _pipe((True, False))
        self.theirs = msvcrt.open_osfhandle(theirs, os.O_WRONLY)
        self._signal, watcher = socket.socketpair()
        self._signal.setblocking(False)
        threading.Thread(target=self._watch, args=(watcher,), daemon=True).start()

    def fileno(self) -> int:
        return self._signal.fileno()

    def read(self) -> bytes | None:
        chunk = None
        try:
            if size := int(_winapi.PeekNamedPipe(self._ours)[0]):
                reading, _ = _winapi.ReadFile(self._ours, min(size, PIPE_BYTES), overlapped=True)
                reading.GetOverlappedResult(True)
                chunk = reading.getbuffer()
        except BrokenPipeError:
            return b""
        with suppress(BlockingIOError):
            self._signal.send(self._signal.recv(1))  # the thread may look again
        return chunk

    def wait(self, seconds: float) -> bool:
        return bool(select.select([self._signal], [], [], seconds)[0])

    def close(self) -> None:
        self._signal.close()

    def _watch(self, watcher: socket.socket) -> None:
        with watcher, suppress(OSError):
            while True:
                with suppress(BrokenPipeError):
                    _winapi.ReadFile(self._ours, 0, overlapped=True)[0].GetOverlappedResult(True)
                watcher.send(b".")
                if not watcher.recv(1):
                    break
        _winapi.CloseHandle(self._ours)


class Outgoing:
    def __init__(self) -> None:
        theirs, self._ours = _pipe((False, True))
        self.theirs = msvcrt.open_osfhandle(theirs, os.O_RDONLY)
        self._writing: _winapi.Overlapped | None = None

    def write(self, data: bytearray) -> int:
        if self._writing and _winapi.WaitForSingleObject(self._writing.event, 0):
            return 0
        self._writing, _ = _winapi.WriteFile(self._ours, bytes(data), overlapped=True)
        return len(data)

    def close(self) -> None:
        self._writing = None  # which cancels it
        _winapi.CloseHandle(self._ours)


class Listener:
    """A listening TCP port on 127.0.0.1 for a child process.

    This process connects before the child starts, and after that no other connection is let in.
    """

    def __init__(self, folder: str) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.listen(1)
        self._socket.setblocking(False)
        self.endpoint = f"tcp://127.0.0.1:{self._socket.getsockname()[1]}"
        us = _winapi.GetCurrentProcess()
        same = _winapi.DUPLICATE_SAME_ACCESS
        copy = _winapi.DuplicateHandle(us, self._socket.fileno(), us, 0, False, same)
        self.theirs = msvcrt.open_osfhandle(copy, 0)
        self._paused = False
        self._closed = threading.Event()

    def dialled(self) -> None:
        select.select([self._socket], [], [], _DIALLING)
        with suppress(OSError):  # Wine lacks it
            self._socket.setsockopt(socket.SOL_SOCKET, _SO_PAUSE_ACCEPT, 1)
            self._paused = True

    def answered(self) -> None:
        if not self._paused:
            self._paused = True
            waiting = [self._expect_stranger() for _ in range(_STRANGERS_AT_ONCE)]
            threading.Thread(target=self._turn_away, args=(waiting,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._socket.close()

    def _expect_stranger(self) -> tuple[_overlapped.Overlapped, socket.socket]:
        """Start accepting on the port here, so that an unwanted connection misses the child.

        Return the pending operation and the socket that would get that connection.
        """
        accepting, stranger = _overlapped.Overlapped(), socket.socket()
        accepting.AcceptEx(self._socket.fileno(), stranger.fileno())
        return accepting, stranger

    def _turn_away(self, waiting: list[tuple[_overlapped.Overlapped, socket.socket]]) -> None:
        while waiting:
            accepting, stranger = waiting.pop(0)
            with stranger, suppress(OSError):
                accepting.getresult(True)
                if not self._closed.is_set():
                    waiting.append(self._expect_stranger())


def is_terminal(descriptor: int) -> bool:
    """Return whether a descriptor is a console. `os.isatty` would say yes to NUL too."""
    handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
    return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))


@cache
def _typed(most: int) -> queue.Queue[bytes]:
    chunks: queue.Queue[bytes] = queue.Queue(1)

    def read() -> None:
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
            while chunk := keyboard.read(most):
                chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return chunks


def read_keyboard(most: int, seconds: float) -> bytes | None:
    try:
        return _typed(most).get(timeout=seconds)
    except queue.Empty:
        return None


def output_encoding(usual: str) -> str:
    """Return the encoding for standard output and error: UTF-8, as on other systems.

    If PYTHONIOENCODING is set, return Python's own choice, `usual`, instead.
    """
    return usual if os.environ.get("PYTHONIOENCODING") else "utf-8"
