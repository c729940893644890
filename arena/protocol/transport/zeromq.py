"""Exchanges messages with one bot process over a ZeroMQ socket.

The bot uses an ordinary DEALER socket. The referee uses a STREAM socket, which delivers bytes as
they arrive. A DEALER would buffer an endless multipart message until memory ran out, because
ZMQ_MAXMSGSIZE limits only a single frame.
"""

from collections.abc import Iterator
from typing import Final

import zmq

from arena import system
from arena.protocol.transport import zmtp

_PEER: Final = b"bot"
_NEVER: Final = 1 << 30  # milliseconds; turning reconnection off would drop a bot's last words
# Plain numbers: arithmetic on pyzmq's enums costs more than the calls that they are passed to.
_EVENTS, _POLLIN, _NOBLOCK = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.NOBLOCK)
_FIRST_PART: Final = int(zmq.NOBLOCK | zmq.SNDMORE)


class ZeroMQChannel:
    """A ZeroMQ connection to one bot process.

    The bot is given a socket that is already listening, so it needs no permission to use a network.
    """

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], folder: str) -> None:
        self._listener = system.Listener(folder)
        self.endpoint, self.theirs = self._listener.endpoint, [self._listener.theirs]
        self.hung_up = False
        self._socket = context.socket(zmq.STREAM)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.setsockopt(zmq.RCVHWM, 64)  # chunks of at most 8 KB
        self._socket.setsockopt(zmq.SNDHWM, 8)
        self._socket.setsockopt(zmq.RECONNECT_IVL, _NEVER)
        self._socket.setsockopt(zmq.CONNECT_ROUTING_ID, _PEER)
        self._socket.connect(self.endpoint)
        self._listener.dialled()
        self._reader = zmtp.Reader()
        self._connected = False
        self._held: list[bytes] = []

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, message: bytes) -> None:
        if self._reader.ready:
            self._write(zmtp.frame(message))
        else:
            self._held.append(message)

    def needs_attention(self) -> bool:
        """Return whether data is waiting to be read.

        ZeroMQ's file descriptor signals only changes, and a send can swallow that signal.
        """
        events: int = self._socket.get(_EVENTS)  # type: ignore[assignment]
        return bool(events & _POLLIN)

    def receive(self) -> Iterator[bytes]:
        while self.needs_attention():
            self._socket.recv(_NOBLOCK)  # the peer's name
            chunk = self._socket.recv(_NOBLOCK)
            if chunk:
                yield from self._reader.feed(chunk)
                if self._held and self._reader.ready:
                    self._listener.answered()
                    while self._held:
                        self.send(self._held.pop(0))
            elif self._connected:
                self.hung_up = True
            else:
                self._connected = True
                self._write(zmtp.HANDSHAKE)

    def close(self) -> None:
        self._socket.close()
        self._listener.close()

    def _write(self, data: bytes) -> None:
        try:
            self._socket.send(_PEER, _FIRST_PART)
            self._socket.send(data, _NOBLOCK)
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EHOSTUNREACH, zmq.EAGAIN):
                raise
            self.hung_up = True  # it has gone, or has stopped reading
