"""Starts and stops confined processes, through a fork server of its own."""

import os
import secrets
import site
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Final

import msgspec
from msgspec import structs

from arena import compiled
from arena.errors import HarnessError
from arena.sandbox import control, scratch
from arena.sandbox.confine import Launch
from arena.sandbox.layers import SandboxPolicy
from arena.sandbox.paths import PACKAGE

_ONE_THREAD: Final = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON")
# Without these, Python or NumPy might not run as it does outside.
_PASSED_ON: Final = ("PYTHONHOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# The package's parent is on the path only for this import: a checkout may hold anything.
_BOOTSTRAP: Final = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import arena; del sys.path[0]; "
    "from arena.sandbox.forkserver import main; main()"
)


class CannotRun(Exception):
    """The sandbox is fine, but the command cannot be executed."""


class Launcher:
    """Every process that it started ends when it is closed, or when this process dies."""

    def __init__(self, policy: SandboxPolicy) -> None:
        self.scratch, self._scratch_in_use = scratch.create()
        others_scratch = os.path.dirname(self.scratch)
        self.policy = structs.replace(policy, hidden=(*policy.hidden, others_scratch))
        self._control, theirs = socket.socketpair()
        with theirs:
            arguments = (str(theirs.fileno()), self.scratch, *policy.layers)
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments, os.path.dirname(PACKAGE)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # it must outlive a signal to our group, to clean up
            )

    def new_folder(self) -> str:
        """Its name cannot be guessed, because Landlock does not hide a known path's size."""
        folder = os.path.join(self.scratch, secrets.token_hex(16))
        os.mkdir(folder, 0o700)
        return folder

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        """Give the process `descriptors` as 0, 1, 2 and perhaps 3. Returns once it is confined."""
        orders, theirs = socket.socketpair()
        with orders:
            with theirs:
                pid = self._order(control.FORK, 0, [theirs.fileno(), *descriptors])
            if pid < 0:
                raise HarnessError(
                    f"Could not start a process: {os.strerror(-pid)}. Try fewer --workers."
                )
            orders.sendall(msgspec.msgpack.encode(launch))
            orders.shutdown(socket.SHUT_WR)
            complaint = control.read_all(orders)
        if not complaint:
            return pid
        self.stop(pid)
        reason = complaint[1:].decode()
        if complaint.startswith(control.CANNOT_RUN):
            raise CannotRun(reason)
        raise HarnessError(f"The sandbox could not be set up: {reason}. Run `arena doctor`.")

    def poll(self, pid: int) -> int | None:
        """The exit code, or minus the signal. After an answer other than None, `pid` is free."""
        code = self._order(control.POLL, pid)
        return None if code == control.RUNNING else code

    def stop(self, pid: int) -> int:
        """Kill the process and its group."""
        return self._order(control.STOP, pid)

    def close(self) -> None:
        self._control.close()
        if self._server.wait():
            scratch.remove(self.scratch)
        os.close(self._scratch_in_use)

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
