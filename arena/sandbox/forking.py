"""Starts processes on POSIX systems, through a fork server of its own."""

import errno
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Final

import msgspec

from arena.errors import HarnessError
from arena.sandbox import capacity, control, linux
from arena.sandbox.confine import Launch, SandboxPolicy
from arena.sandbox.paths import python_arguments
from arena.sandbox.starter import HOSTS_ERRORS, CannotRun, bare_environment, refused

_NO_EXECUTION: Final = getattr(os, "ST_NOEXEC", 0)


class ForkingStarter:
    def __init__(self, policy: SandboxPolicy, scratch: str) -> None:
        self._scratch = scratch
        self._mode_requests: dict[int, linux.ModeRequests] = {}
        self._control, theirs = socket.socketpair()
        arguments = (str(theirs.fileno()), scratch, *policy.layers)
        try:
            self._server = subprocess.Popen(
                [sys.executable, *python_arguments("arena.sandbox.forkserver"), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=bare_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # it must outlive a signal to our group, to clean up
            )
        except OSError as error:
            self._control.close()
            raise refused(error.errno or 0) from None
        finally:
            theirs.close()

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        orders, theirs = socket.socketpair()
        with orders:
            with theirs:
                pid = self._order(control.FORK, 0, [theirs.fileno(), *descriptors])
            if pid < 0:
                raise refused(-pid)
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
        if pid in self._mode_requests:
            self._mode_requests[pid].answer()
        code = self._order(control.POLL, pid)
        return None if code == control.RUNNING else self._ended(pid, code)

    def stop(self, pid: int) -> int:
        return self._ended(pid, self._order(control.STOP, pid))

    def close(self) -> None:
        self._control.close()
        self._server.wait()

    def _ended(self, pid: int, code: int) -> int:
        if pid in self._mode_requests:
            self._mode_requests.pop(pid).close()
        return code

    def _failure(self, said: bytes, launch: Launch) -> Exception:
        if said.startswith(control.CONFINED + control.CANNOT_RUN):
            number = int(said[2:])
            if number in HOSTS_ERRORS:
                return refused(number)
            if number == errno.EACCES and os.statvfs(self._scratch).f_flag & _NO_EXECUTION:
                return HarnessError(
                    f"Programs cannot run from {os.path.dirname(self._scratch)}, which is mounted "
                    "noexec. Set TMPDIR to another folder."
                )
            return CannotRun(os.strerror(number))
        if said:
            reason = said[1:].decode()
            return HarnessError(f"The sandbox could not be set up: {reason}. Run `arena doctor`.")
        return HarnessError(
            "A bot's process ended before the bot's code ran, perhaps because no thread was free. "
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
