"""Defines the messages between a launcher and its fork server."""

import socket
import struct
from typing import Final

ORDER: Final = struct.Struct("=ci")  # what to do, and to which process
FORK, POLL, STOP = b"f", b"p", b"s"
RESULT: Final = struct.Struct("=i")  # a process id or an exit code
RUNNING: Final = 1 << 16

# A new child says CONFINED and no more if all went well. CANNOT_CONFINE comes instead of that, with
# the reason; CANNOT_RUN after it, with an error number. A build may first pass MODE_REQUESTS.
MODE_REQUESTS, CONFINED, CANNOT_CONFINE, CANNOT_RUN = b"m", b".", b"!", b"?"

LISTENER: Final = 3
"""The descriptor at which a ZeroMQ bot finds its socket, right after the standard streams."""


def read_all(stream: socket.socket) -> bytes:
    return b"".join(iter(lambda: stream.recv(1 << 16), b""))
