"""Starts and stops confined processes, through a fork server of its own."""

import errno
import os
import secrets
import site
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Final

import msgspec

from arena import compiled
from arena.errors import HarnessError
from arena.sandbox import capacity, control, linux, scratch
from arena.sandbox.confine import Launch, SandboxPolicy
from arena.sandbox.paths import PACKAGE

_ONE_THREAD: Final = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON")
# Without these, Python or NumPy might not run as it does outside.
_PASSED_ON: Final = ("PYTHONHOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# The package's parent is on the path only for this import: a checkout may hold anything.
_BOOTSTRAP: Final = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import arena; del sys.path[0]; "
    "from arena.sandbox.forkserver import main; main()"
)
_NO_EXECUTION: Final = getattr(os, "ST_NOEXEC", 0)
_HOSTS_ERRORS: Final = (errno.EAGAIN, errno.ENOMEM, errno.ENFILE, errno.EMFILE, errno.EIO)


class CannotRun(Exception):
    """The sandbox is fine, but the command cannot be executed."""


class Launcher:
    """Every process that it started ends when it is closed, or when this process dies."""

    def __init__(self, policy: SandboxPolicy) -> None:
        self.policy: Final = policy
        self.scratch, self._scratch_in_use = scratch.create()
        self._mode_requests: dict[int, linux.ModeRequests] = {}
        self._control, theirs = socket.socketpair()
        arguments = (str(theirs.fileno()), self.scratch, *policy.layers)
        try:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments, os.path.dirname(PACKAGE)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # it must outlive a signal to our group, to clean up
            )
        except OSError as error:
            self._control.close()
            scratch.remove(self.scratch)
            os.close(self._scratch_in_use)
            raise _refused(error.errno or 0) from None
        finally:
            theirs.close()

    def new_folder(self) -> str:
        """Its name cannot be guessed, because Landlock does not hide a known path's size."""
        folder = os.path.join(self.scratch, secrets.token_hex(16))
        with scratch.writing():
            os.mkdir(folder, 0o700)
        return folder

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        """Give the process `descriptors` as 0, 1, 2 and perhaps 3. Returns once it is confined.

        Raises `CannotRun` if the command is to blame, and `HarnessError` if the host is.
        """
        orders, theirs = socket.socketpair()
        with orders:
            with theirs:
                pid = self._order(control.FORK, 0, [theirs.fileno(), *descriptors])
            if pid < 0:
                raise _refused(-pid)
            orders.sendall(msgspec.msgpack.encode(launch))
            orders.shutdown(socket.SHUT_WR)
            said, listeners, _, _ = socket.recv_fds(orders, 1, 1)
            said = (said + control.read_all(orders)).removeprefix(control.MODE_REQUESTS)
        for listener in listeners:
            self._mode_requests[pid] = linux.ModeRequests(listener, (launch.folder, launch.tmpdir))
        if said == control.CONFINED:
            return pid
        self.stop(pid)
        raise self._failure(said, launch)

    def poll(self, pid: int) -> int | None:
        """The exit code, or minus the signal. After an answer other than None, `pid` is free.

        A build has to be polled often, since it may be waiting for us to make a file executable.
        """
        if pid in self._mode_requests:
            self._mode_requests[pid].answer()
        code = self._order(control.POLL, pid)
        return None if code == control.RUNNING else self._ended(pid, code)

    def stop(self, pid: int) -> int:
        """Kill the process and its group."""
        return self._ended(pid, self._order(control.STOP, pid))

    def close(self) -> None:
        self._control.close()
        if self._server.wait():
            scratch.remove(self.scratch)
        os.close(self._scratch_in_use)

    def _ended(self, pid: int, code: int) -> int:
        if pid in self._mode_requests:
            self._mode_requests.pop(pid).close()
        return code

    def _failure(self, said: bytes, launch: Launch) -> Exception:
        if said.startswith(control.CONFINED + control.CANNOT_RUN):
            number = int(said[2:])
            if number in _HOSTS_ERRORS:
                return _refused(number)
            if number == errno.EACCES and os.statvfs(self.scratch).f_flag & _NO_EXECUTION:
                return HarnessError(
                    f"Programs cannot run from {os.path.dirname(self.scratch)}, which is mounted "
                    "noexec. Set TMPDIR to another folder."
                )
            return CannotRun(os.strerror(number))
        if said:
            reason = said[1:].decode()
            return HarnessError(f"The sandbox could not be set up: {reason}. Run `arena doctor`.")
        return HarnessError(
            "A process ended before any of its bot's code ran, as happens when it gets no thread. "
            f"Raise {capacity.process_room().limit}, use fewer --workers, or give it more "
            f"--memory than {launch.memory} MB."
        )

    def _order(self, order: bytes, pid: int, descriptors: Sequence[int] = ()) -> int:
        try:
            socket.send_fds(self._control, [control.ORDER.pack(order, pid)], descriptors)
            answer = self._control.recv(control.RESULT.size, socket.MSG_WAITALL)
        except ConnectionError:
            answer = b""
        if not answer:
            raise HarnessError("The process that starts the bots has died. Run `arena doctor`.")
        result: int = control.RESULT.unpack(answer)[0]
        return result


def _refused(number: int) -> HarnessError:
    room = {errno.EAGAIN: capacity.process_room, errno.ENOMEM: capacity.memory_room}.get(number)
    remedy = f"Raise {room().limit}, or use" if room else "Use"
    return HarnessError(
        f"Could not start a process: {os.strerror(number)}. {remedy} fewer --workers."
    )


def _environment() -> dict[str, str]:
    environment = {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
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
