"""Linux, macOS and the BSDs. The docstrings here say what each name means on every system."""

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
    """A descriptor that marks the folder as in use for as long as it is open."""
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def is_abandoned(folder: str) -> bool:
    """Whether it is this user's, is no link, and nobody holds it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.fstat(descriptor).st_uid == os.getuid()
        finally:
            os.close(descriptor)
    return False


def is_private(folder: os.PathLike[str]) -> bool:
    """Whether only this user can put files there."""
    status = os.stat(folder)
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


def may_write(path: os.PathLike[str]) -> bool:
    return os.access(path, os.W_OK, effective_ids=True)


def name_problem(path: str) -> str | None:
    """Why this system can have no file of that relative path, if so."""
    return None


def replace(new: os.PathLike[str], old: os.PathLike[str]) -> None:
    os.replace(new, old)


def remove_by_force(folder: str) -> None:
    """A bot can make folders that are unreadable, or deeper than Python can walk."""
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        subprocess.run([*command, folder], capture_output=True, check=False)


def user_cache() -> str:
    return os.path.expanduser("~/.cache")


def short_temporary_folder(usual: str) -> str:
    """One in which a `Listener` can lie."""
    return usual if len(os.fsencode(usual)) <= _LONGEST_ROOT else os.path.realpath("/tmp")


def program_folders() -> list[str]:
    """The end of a bot's PATH."""
    return ["/usr/local/bin", "/usr/bin", "/bin"]


def join_command(words: Sequence[str]) -> str:
    """As a person would type it into this system's shell."""
    return shlex.join(words)


class Incoming:
    """A pipe from a child. Hand it the descriptor `theirs`, and then close that."""

    def __init__(self) -> None:
        self._ours, self.theirs = os.pipe()
        os.set_blocking(self._ours, False)

    def fileno(self) -> int:
        """For a selector: readable when `read` may have something."""
        return self._ours

    def read(self) -> bytes | None:
        """None if nothing has come, and no bytes at the end."""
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
    """A pipe to a child. Hand it the descriptor `theirs`, and then close that."""

    def __init__(self) -> None:
        self.theirs, self._ours = os.pipe()
        os.set_blocking(self._ours, False)

    def write(self, data: bytearray) -> int:
        """How many bytes it took without waiting. Raises `BrokenPipeError`."""
        try:
            return os.write(self._ours, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        os.close(self._ours)


class Listener:
    """A listening socket for a child, to which only we connect. `theirs` is as for a pipe."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, os.urandom(8).hex())
        self.endpoint = f"ipc://{self._path}"
        with socket.socket(socket.AF_UNIX) as listening:
            listening.bind(self._path)
            listening.listen(1)
            listening.setblocking(False)
            self.theirs = listening.detach()

    def dialled(self) -> None:
        """We have begun to connect. Nobody else can, as the folder is ours alone."""

    def answered(self) -> None:
        """The child has accepted us."""

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)


def is_terminal(descriptor: int) -> bool:
    return os.isatty(descriptor)


def read_keyboard(most: int, seconds: float) -> bytes | None:
    """From standard input: None if nothing comes in time, and no bytes at its end."""
    return os.read(0, most) if select.select([0], [], [], seconds)[0] else None


def output_encoding(usual: str) -> str:
    """For standard output and error, where Python chose `usual`."""
    return usual


def spawn_python(arguments: Sequence[str]) -> tuple["subprocess.Popen[bytes]", "Connection"]:
    """Start this Python, with one more argument that is for `inherited_connection`."""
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
    """Bots inherit this. One that is woken then waits until the worker has asked the others."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def freeze(pid: int, frozen: bool) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP if frozen else signal.SIGCONT)


def show_stack_on_request() -> None:
    """After `request_stack`, this process writes where it is to descriptor 2."""
    faulthandler.register(signal.SIGUSR1, 2, all_threads=False)


def request_stack(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGUSR1)


class OwnWaits:
    """Why this thread was not running. Make it before the sandbox closes /proc."""

    def __init__(self) -> None:
        self.continued = -1.0  # when the process last woke from being frozen, by `perf_counter`
        self._schedstat: int | None = None
        with suppress(OSError):
            self._schedstat = os.open("/proc/self/schedstat", os.O_RDONLY)
        signal.signal(signal.SIGCONT, self._note_continued)

    def sleeps(self) -> int:
        """How often it has given up its core of its own accord."""
        return resource.getrusage(_THIS_THREAD).ru_nvcsw

    def queued(self) -> float | None:
        """The seconds for which it has waited for a core, if the system tells."""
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
    """This user's limit, if there is one."""
    most = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    return None if most == resource.RLIM_INFINITY else most


def allow_descriptors(wanted: int) -> int:
    """Raise the limit on what this process can hold open and wait for. Gives the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
    return wanted if soft < 0 else soft
