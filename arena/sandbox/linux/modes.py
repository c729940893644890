"""Lets a build run what it has linked, although it may not change a file's mode.

Landlock cannot limit chmod to one folder. So the kernel holds each chmod that asks for the
execute bit and tells the launcher, which reads none of its arguments: it makes every file in the
build's own folders executable, and reports success. See seccomp_unotify(2).
"""

import fcntl
import os
import select
import socket
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Final

from arena.sandbox import control, scratch
from arena.sandbox.linux import seccomp

_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101
_REQUEST_BYTES: Final = 80


def refer_to(launcher: socket.socket) -> bool:
    """Have this process's chmod calls answered by the launcher, at the socket `launcher`.

    Return whether that worked. The kernel refuses if a container already intercepts calls in this
    way.
    """
    try:
        listener = seccomp.refer_modes()
    except OSError:
        return False
    socket.send_fds(launcher, [control.MODE_REQUESTS], [listener])
    os.close(listener)
    return True


class ModeRequests:
    """Answers, from outside the sandbox, the chmod calls of a process that builds a bot."""

    def __init__(self, listener: int, folders: Iterable[str]) -> None:
        self._listener = listener
        self._folders = tuple(folders)

    def answer(self) -> None:
        """Answer one waiting chmod call, if there is one, so that its process can continue."""
        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        if not any(events & select.POLLIN for _, events in waiting.poll(0)):
            return
        with suppress(FileNotFoundError):  # a signal has interrupted its call
            request = fcntl.ioctl(self._listener, _RECEIVE, bytes(_REQUEST_BYTES))
            for folder in self._folders:
                _make_executable(folder)
            fcntl.ioctl(self._listener, _ANSWER, request[:8] + struct.pack("=qiI", 0, 0, 0))

    def close(self) -> None:
        os.close(self._listener)


def _make_executable(folder: str) -> None:
    with suppress(OSError):  # a build that hides its files from us only fails to run them
        for path, status in scratch.entries_under(folder):
            if stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IXUSR:
                with suppress(FileNotFoundError):
                    os.chmod(path, status.st_mode & 0o777 | stat.S_IXUSR)
