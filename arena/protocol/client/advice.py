"""Where there is no sandbox, says what one would have denied. It is advice, and stops nothing."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Final

PREFIX: Final = "On Linux, the sandbox denies this: "

_NETWORK: Final = (
    *("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"),
    *("socket.gethostbyname", "socket.gethostbyaddr"),
)
_PROCESSES: Final = (
    *("subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"),
    *("os.exec", "os.startfile", "_winapi.CreateProcess"),
)
_READS: Final = ("os.listdir", "os.scandir")
_WRITES: Final = ("os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.truncate")
_WRITING: Final = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_MOST: Final = 10  # pieces of advice from one process


def advise(folder: str, installed: Iterable[str], tell: Callable[[str], None]) -> None:
    """From now on, warn when this process does something that the sandbox would deny.

    `tell` is called once with each warning. The bot may read its own `folder` and the paths in
    `installed`.
    """
    advisor = _Advisor(folder, installed, tell)
    sys.addaudithook(advisor.hear)


class _Advisor:
    def __init__(self, folder: str, installed: Iterable[str], tell: Callable[[str], None]) -> None:
        self._folder = folder
        self._files = {
            os.path.relpath(os.path.join(parent, name), folder).replace(os.sep, "/")
            for parent, _, names in os.walk(folder)
            for name in names
        }
        self._writable = [_real(os.environ["TMPDIR"]), _real(os.devnull)]
        self._readable = [*self._writable, _real(folder), *map(_real, installed)]
        self._tell = tell
        self._told: set[str] = set()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if len(self._told) < _MOST and (deed := self._denied(event, arguments)):
            kind = deed.partition(" (")[0]
            if kind not in self._told:
                self._told.add(kind)
                self._tell(f"{PREFIX}{deed}.\n")

    def _denied(self, event: str, arguments: tuple[Any, ...]) -> str | None:
        if event in _NETWORK:
            return None if _is_socketpair() else f"using the network ({event})"
        if event in _PROCESSES:
            return f"starting a process ({event})"
        if event == "open":
            return self._denied_file(arguments[0], writes=bool(arguments[2] & _WRITING))
        if event == "sqlite3.connect" and not str(arguments[0]).startswith((":memory:", "file:")):
            return self._denied_file(arguments[0], writes=not os.path.exists(arguments[0]))
        if event in _READS or event in _WRITES:
            relative_to_descriptor = event in _WRITES and event != "os.truncate" and arguments[-1]
            if relative_to_descriptor in (False, -1, None):
                return self._denied_file(arguments[0], writes=event in _WRITES)
        return None

    def _denied_file(self, file: object, *, writes: bool) -> str | None:
        if not isinstance(file, str | bytes | os.PathLike) or "\0" in (path := os.fsdecode(file)):
            return None
        real = _real(path) if path else self._writable[0]
        if not any(
            real.startswith(root) for root in (self._writable if writes else self._readable)
        ):
            place = "writing {!r}, outside TMPDIR" if writes else "reading {!r}, outside its folder"
            return place.format(path[-120:])
        as_typed = path.removeprefix(self._folder + os.sep).replace(os.sep, "/").removeprefix("./")
        for name in () if as_typed in self._files else self._files:
            if name.casefold() == as_typed.casefold():
                return f"opening {name!r} as {as_typed!r}, in another letter case"
        return None


def _real(path: str) -> str:
    """Return the real path with a separator at its end.

    A folder's path is then a prefix only of the paths inside that folder.
    """
    return os.path.join(os.path.normcase(os.path.realpath(path)), "")


def _is_socketpair() -> bool:
    """Return whether the caller is running inside `socket.socketpair`.

    On Windows, asyncio makes such a pair with a loopback connection. The sandbox allows socket
    pairs, so that connection needs no warning.
    """
    frame: Any = sys._getframe(1)
    while frame and not frame.f_code.co_name.endswith("socketpair"):
        frame = frame.f_back
    return frame is not None
