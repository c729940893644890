"""The part of ZeroMQ's wire format (ZMTP 3.0, RFC 23) that a plain DEALER socket needs."""

from collections.abc import Iterator
from typing import Final

from arena.protocol.messages import MAX_MESSAGE
from arena.protocol.transport.channel import TooLong, Violation

_MORE, _LONG, _COMMAND = 1, 2, 4
_GREETING: Final = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
_READY: Final = b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER"

HANDSHAKE: Final = _GREETING + bytes((_COMMAND, len(_READY))) + _READY


def frame(message: bytes) -> bytes:
    if len(message) < 256:
        return bytes((0, len(message))) + message
    return bytes((_LONG,)) + len(message).to_bytes(8, "big") + message


class Reader:
    """Splits a stream of ZeroMQ bytes into messages.

    Each frame's header is checked first, so the body of an oversized frame is never stored.
    """

    def __init__(self) -> None:
        self.ready = False  # whether the peer has finished its handshake
        self._greeted = False
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        buffer = self._buffer
        buffer += chunk
        if not self._greeted and not self._take_greeting():
            return
        while len(buffer) >= 2:
            flags = buffer[0]
            start = 9 if flags & _LONG else 2
            if len(buffer) < start:
                return
            size = int.from_bytes(buffer[1:start], "big")
            if flags & _MORE:
                raise Violation("it sent a message of several parts; send each as a single frame")
            if size > MAX_MESSAGE:
                raise TooLong
            if len(buffer) < start + size:
                return
            body = bytes(buffer[start : start + size])
            del buffer[: start + size]
            if self.ready and not flags & _COMMAND:
                yield body
            elif not self.ready and flags & _COMMAND and body.startswith(b"\x05READY"):
                self.ready = True
            else:
                raise Violation("its socket is not a plain DEALER, without heartbeats or security")

    def _take_greeting(self) -> bool:
        if self._buffer and self._buffer[0] != _GREETING[0]:
            raise Violation("it does not speak ZeroMQ on its socket")
        if len(self._buffer) >= len(_GREETING):
            del self._buffer[: len(_GREETING)]
            self._greeted = True
        return self._greeted
