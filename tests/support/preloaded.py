"""Runs `arena` in a real process of its own, but without importing its libraries each time.

The imports take longer than most tested commands do. So a server imports them once, and forks a
process for each command. Two servers take turns, so that two runs never share a hash seed.
"""

import contextlib
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from itertools import cycle


def _environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


_FIRST_ENVIRONMENT = _environment()
_turns = cycle((0, 1))
_started = []  # each server ends when its socket is closed, along with this process


def is_usable():
    """A test that changes the environment needs a new interpreter, because imports read it."""
    return _environment() == _FIRST_ENVIRONMENT


def run(arguments, folder, input):
    """Run the command in `folder`, and return its exit status, standard output and error."""
    server = _server(next(_turns))
    with contextlib.ExitStack() as stack:
        streams = [
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        ]
        streams[0].write(input)
        streams[0].seek(0)
        request = json.dumps([str(folder), *map(str, arguments)]).encode()
        socket.send_fds(server, [request], [stream.fileno() for stream in streams])
        pid = int(server.recv(32))
        try:
            status = int(server.recv(32))
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            server.recv(32)
            raise
        for stream in streams:
            stream.seek(0)
        return status, streams[1].read(), streams[2].read()


@cache
def _server(turn):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        _started.append(subprocess.Popen(command, pass_fds=[theirs.fileno()], **quiet))
    return ours


def _serve(link):
    """Fork a process for each request. This function returns only in those processes."""
    while True:
        request, streams, *_ = socket.recv_fds(link, 1 << 20, 3)
        if not request:
            sys.exit()
        if not (pid := os.fork()):
            link.close()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            folder, *sys.argv[1:] = json.loads(request)
            os.chdir(folder)
            return
        for stream in streams:
            os.close(stream)
        link.send(b"%d" % pid)
        link.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from arena.cli import COMMANDS, main

    for names in COMMANDS.values():
        for name in names:
            import_module(f"arena.cli.commands.{'import_' if name == 'import' else name}")
    gc.freeze()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    main()
