"""Holds what the ways of starting a bot on different systems have in common."""

import errno
import os
import site
from collections.abc import Sequence
from typing import Final, Protocol

from arena import compiled
from arena.errors import HarnessError
from arena.sandbox import capacity
from arena.sandbox.confine import Launch

_ONE_THREAD: Final = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON")
# Without these, Python or NumPy might not run as it does outside.
_PASSED_ON: Final = ("PYTHONHOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
HOSTS_ERRORS: Final = (errno.EAGAIN, errno.ENOMEM, errno.ENFILE, errno.EMFILE, errno.EIO)


class CannotRun(Exception):
    """The command that starts or builds a bot cannot be executed, though the sandbox works."""


class Starter(Protocol):
    """One operating system's way to start and stop processes. `Launcher` documents each method."""

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int: ...

    def poll(self, pid: int) -> int | None: ...

    def stop(self, pid: int) -> int: ...

    def close(self) -> None: ...


def refused(number: int) -> HarnessError:
    """Return the error to raise when the system refuses to start a process with errno `number`."""
    room = {errno.EAGAIN: capacity.process_room, errno.ENOMEM: capacity.memory_room}.get(number)
    remedy = f"Raise {room().limit}, or use" if room else "Use"
    return HarnessError(
        f"Could not start a process: {os.strerror(number)}. {remedy} fewer --workers."
    )


def bare_environment() -> dict[str, str]:
    """Return the environment variables for a bot's process.

    Of the user's own variables, only those that Python needs are passed on.
    """
    environment = {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        # getpass.getuser() reads these, since the list of users is hidden. PyTorch calls it.
        **dict.fromkeys(("USER", "LOGNAME", "USERNAME"), "bot"),
        # Free-threaded Python would reserve 1 GB at once, which counts against --memory.
        "MIMALLOC_ARENA_RESERVE": "32MiB",
        "PYTHONUSERBASE": site.getuserbase(),
        "CUDA_VISIBLE_DEVICES": "",
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
    }
    if compiled.switched_off():
        environment[compiled.SWITCH] = "1"
    if extra := os.environ.get("PYTHONPATH"):
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, extra.split(os.pathsep)))
    return environment
