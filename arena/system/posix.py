"""Implements `arena.system` for Linux, macOS and the BSDs. The docstrings apply to every system."""

import errno
import faulthandler
import fcntl
import os
import resource
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Final

from arena.system.shared import PIPE_BYTES

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

FORKS: Final[bool] = True
CPU_STEP: Final[float] = 0.0
"""The seconds by which CPU clocks move at a time, or 0 if they are exact."""
PRIVATE_SOCKETS: Final[bool] = True
"""Whether a `Listener` is a file that only this user can reach, and not a port."""
STOP_SIGNALS: Final = (signal.SIGTERM, signal.SIGHUP)
"""Besides Ctrl-C, the ways to ask a process to end."""
HOSTS_EXITS: Final = tuple(-number for number in (signal.SIGKILL, *STOP_SIGNALS))
"""The exit codes of a process that the host has ended, or has failed to start."""
READER_GONE: Final = (errno.EPIPE,)
PROGRAM_SUFFIXES: Final = ("",)
SQLITE_WITHOUT_LOCKS: Final = "unix-none"

_THIS_THREAD: Final = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)
_LONGEST_ROOT: Final = 50  # bytes; a socket's whole path has to fit in about a hundred


def lock(descriptor: int, wait: bool) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except (BlockingIOError, PermissionError):
        return False
    return True


def hold_folder(folder: str) -> int:
    """Return a descriptor that marks the folder as in use for as long as it is open."""
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def is_abandoned(folder: str) -> bool:
    """Return whether a folder belongs to this user, is not a link, and is not marked as in use."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.fstat(descriptor).st_uid == os.getuid()
        finally:
            os.close(descriptor)
    return False


def is_private(folder: os.PathLike[str]) -> bool:
    """Return whether only this user can put files in the folder."""
    status = os.stat(folder)
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


def may_write(path: os.PathLike[str]) -> bool:
    return os.access(path, os.W_OK, effective_ids=True)


def name_problem(path: str) -> str | None:
    """Return why this system cannot have a file with this relative path, or None if it can."""
    return None


def replace(new: os.PathLike[str], old: os.PathLike[str]) -> None:
    os.replace(new, old)


def remove_by_force(folder: str) -> None:
    """Delete a folder, even if a bot made it unreadable or deeper than Python can walk."""
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        subprocess.run([*command, folder], capture_output=True, check=False)


def user_cache() -> str:
    return os.path.expanduser("~/.cache")


def short_temporary_folder(usual: str) -> str:
    """Return `usual`, or /tmp if that path is too long to hold a `Listener`'s socket."""
    return usual if len(os.fsencode(usual)) <= _LONGEST_ROOT else os.path.realpath("/tmp")


def program_folders() -> list[str]:
    """Return the system's program folders, which go at the end of a bot's PATH."""
    return ["/usr/local/bin", "/usr/bin", "/bin"]


def join_command(words: Sequence[str]) -> str:
    """Return a command as a person would type it into this system's shell."""
    return shlex.join(words)


class Incoming:
    """A pipe from a child process. Give the child the descriptor `theirs`, and then close that."""

    def __init__(self) -> None:
        self._ours, self.theirs = os.pipe()
        os.set_blocking(self._ours, False)

    def fileno(self) -> int:
        """Return a descriptor for a selector. It is readable when `read` may have data."""
        return self._ours

    def read(self) -> bytes | None:
        """Return the bytes that have arrived, None if there are none yet, or b"" at the end."""
        try:
            return os.read(self._ours, PIPE_BYTES)
        except BlockingIOError:
            return None

    def wait(self, seconds: float) -> bool:
        waiting = select.poll()
        waiting.register(self._ours, select.POLLIN)
        return bool(waiting.poll(seconds * 1000))

    def close(self) -> None:
        os.close(self._ours)


class Outgoing:
    """A pipe to a child process. Give the child the descriptor `theirs`, and then close that."""

    def __init__(self) -> None:
        self.theirs, self._ours = os.pipe()
        os.set_blocking(self._ours, False)

    def write(self, data: bytearray) -> int:
        """Write what fits without waiting, and return its length. May raise `BrokenPipeError`."""
        try:
            return os.write(self._ours, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        os.close(self._ours)


class Listener:
    """A listening socket in `folder` for a child process, which gets the descriptor `theirs`.

    Only this process connects to the socket.
    """

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, os.urandom(8).hex())
        self.endpoint = f"ipc://{self._path}"
        with socket.socket(socket.AF_UNIX) as listening:
            listening.bind(self._path)
            listening.listen(1)
            listening.setblocking(False)
            self.theirs = listening.detach()

    def dialled(self) -> None:
        """Note that this process has begun to connect to the socket.

        Nothing needs doing on POSIX, because the socket's private folder keeps other processes out.
        """

    def answered(self) -> None:
        """Note that the child process has accepted this process's connection to the socket."""

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)


def is_terminal(descriptor: int) -> bool:
    return os.isatty(descriptor)


def read_keyboard(most: int, seconds: float) -> bytes | None:
    """Read up to `most` bytes from standard input.

    Return None if nothing arrives within `seconds`, and b"" at the end of the input.
    """
    return os.read(0, most) if select.select([0], [], [], seconds)[0] else None


def output_encoding(usual: str) -> str:
    """Return the encoding for standard output and error, given Python's choice `usual`."""
    return usual


def spawn_python(arguments: Sequence[str]) -> tuple["subprocess.Popen[bytes]", "Connection"]:
    """Start a new Python process, and return it with a connection to it.

    The process gets one extra argument, which it passes to `inherited_connection`.
    """
    from multiprocessing import Pipe

    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, *arguments, str(theirs.fileno())]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]), ours


def inherited_connection(argument: str) -> "Connection":
    from multiprocessing.connection import Connection

    return Connection(int(argument))


def limit_self(memory: int, seconds: float) -> None:
    """Have the kernel limit this process to `memory` bytes and to `seconds` more of CPU time.

    A system may ignore either limit, as macOS does for memory, so the caller must watch too.
    """
    limits = {
        resource.RLIMIT_DATA: memory,
        resource.RLIMIT_CPU: int(time.process_time() + seconds),
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def run_as_batch() -> None:
    """Use Linux's batch scheduling for this process and the bots that it starts.

    A bot that is woken then does not interrupt the worker before it has asked the other bots.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def freeze(pid: int, frozen: bool) -> None:
    """Suspend a process, or let it continue."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP if frozen else signal.SIGCONT)


def show_stack_on_request() -> None:
    """Make this process write its stack to standard error when `request_stack` asks."""
    faulthandler.register(signal.SIGUSR1, 2, all_threads=False)


def request_stack(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGUSR1)


class OwnWaits:
    """Counts this thread's sleeps and its waits for a CPU core.

    Create it before the sandbox blocks access to /proc.
    """

    def __init__(self) -> None:
        self.continued = -1.0  # when the process last woke from being frozen, by `perf_counter`
        self._schedstat: int | None = None
        with suppress(OSError):
            self._schedstat = os.open("/proc/self/schedstat", os.O_RDONLY)
        signal.signal(signal.SIGCONT, self._note_continued)

    def sleeps(self) -> int:
        """Return how often this thread has given up its core voluntarily."""
        return resource.getrusage(_THIS_THREAD).ru_nvcsw

    def queued(self) -> float | None:
        """Return the seconds that this thread has waited for a core, or None if the system cannot
        tell.
        """
        if self._schedstat is None:
            return None
        try:
            return int(os.pread(self._schedstat, 80, 0).split()[1]) / 1e9
        except (OSError, ValueError, IndexError):
            return None

    def _note_continued(self, *_: object) -> None:
        self.continued = time.perf_counter()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def most_processes() -> int | None:
    """Return this user's limit on the number of processes, or None if there is none."""
    most = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    return None if most == resource.RLIM_INFINITY else most


def allow_descriptors(wanted: int) -> int:
    """Raise the limit on open files towards `wanted`, and return the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
    return wanted if soft < 0 else soft
