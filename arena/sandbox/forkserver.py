"""Runs a small process that forks all the bots of one launcher, and kills them when it ends.

Forking from here starts a bot in a few milliseconds, and the bots share Python's memory. They also
inherit everything that this process has ever read. So it starts with a minimal environment and
handles only descriptors and process ids. Each child reads its own orders after the fork.
"""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

import msgspec
import zmq

from arena.protocol.client.serve import over_zeromq, serve
from arena.protocol.client.stopwatch import Stopwatch
from arena.sandbox import linux, scratch
from arena.sandbox.confine import Launch
from arena.sandbox.control import (
    CANNOT_CONFINE,
    CANNOT_RUN,
    CONFINED,
    FORK,
    LISTENER,
    ORDER,
    RESULT,
    RUNNING,
    STOP,
    read_all,
)


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    linux.prepare(sys.argv[3:])
    gc.freeze()  # or every child's collector would touch, and so copy, the shared pages
    children: set[int] = set()
    try:
        with suppress(ConnectionError):
            while _obey(control, children):
                pass
    finally:
        for pid in children:
            _kill(pid)
        for pid in children:
            os.waitpid(pid, 0)
        scratch.remove(sys.argv[2])
    os._exit(0)


def _obey(control: socket.socket, children: set[int]) -> bool:
    """Read one command from the launcher's socket `control`, and carry it out.

    `children` has the ids of the running child processes, and is kept up to date. Return False once
    the launcher has gone.
    """
    data, descriptors, _, _ = socket.recv_fds(control, ORDER.size, 5)
    if not data:
        return False
    order, pid = ORDER.unpack(data)
    if order == FORK:
        result = _fork(control, descriptors)
        if result > 0:
            children.add(result)
    else:
        if order == STOP:
            _kill(pid)
        ended, status = os.waitpid(pid, 0 if order == STOP else os.WNOHANG)
        result = os.waitstatus_to_exitcode(status) if ended else RUNNING
        if ended:
            children.remove(pid)
            _kill_group(pid)
    control.sendall(RESULT.pack(result))
    return True


def _kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    _kill_group(pid)


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _fork(control: socket.socket, descriptors: list[int]) -> int:
    """Fork a bot's process. Return its id, or the negated error number.

    The child closes the server's `control` socket, and takes over `descriptors`.
    """
    server = os.getpid()
    try:
        pid = os.fork()
    except OSError as error:
        pid = -(error.errno or 1)
    if pid == 0:
        try:
            control.close()
            _become_bot(descriptors, server)
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _become_bot(descriptors: list[int], server: int) -> NoReturn:
    """Put this new child process in the sandbox, and run the bot in it.

    `descriptors` are the socket on which its `Launch` arrives, the three standard streams, and
    perhaps a listening socket. `server` is the process id of its parent.
    """
    orders = _arrange(descriptors)
    try:
        os.setpgid(0, 0)
        launch = msgspec.msgpack.decode(read_all(orders), type=Launch)
        os.environ.update(launch.environment, HOME=launch.tmpdir, TMPDIR=launch.tmpdir)
        if len(descriptors) > 1 + LISTENER:
            os.environ["ARENA_FD"] = str(LISTENER)
        os.chdir(launch.folder)
        stopwatch = Stopwatch()
        linux.die_with_parent()
        if os.getppid() != server:
            os._exit(1)
        linux.confine(launch, orders)
        if launch.profile == "python":
            # libzmq aborts if the host refuses it a thread. That is not the bot's doing.
            zmq.Context.instance().socket(zmq.DEALER).close()
    except Exception as error:
        orders.sendall(CANNOT_CONFINE + repr(error).encode(errors="replace"))
        os._exit(1)

    orders.sendall(CONFINED)
    if launch.profile == "python":
        orders.close()
        sys.dont_write_bytecode = True
        serve(launch.python_bot(), stopwatch, over_zeromq())
    else:
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        try:
            os.execvp(launch.command[0], launch.command)  # closes `orders`
        except OSError as error:
            orders.sendall(CANNOT_RUN + b"%d" % (error.errno or 0))
    os._exit(1)


def _arrange(descriptors: list[int]) -> socket.socket:
    """Give the bot's streams and listening socket their usual descriptor numbers.

    The first of `descriptors` is the socket to the launcher, which is returned. The three standard
    streams follow, and perhaps a listening socket. Every other descriptor is closed.
    """
    orders, *inherited = descriptors
    parked = os.dup2(orders, max(descriptors) + 1, inheritable=False)
    for place, descriptor in enumerate(inherited):
        os.dup2(descriptor, place)
    os.closerange(len(inherited), parked)
    return socket.socket(fileno=parked)
