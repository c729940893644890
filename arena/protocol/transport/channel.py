"""The interface and the errors that the ZeroMQ and stdio transports share."""

from collections.abc import Iterator
from typing import Protocol

from arena.protocol.messages import MAX_MESSAGE


class Violation(Exception):
    """The bot sent data that its connection does not allow, such as a message that is too long."""


class TooLong(Violation):
    def __init__(self) -> None:
        super().__init__(f"it sent a message longer than the limit of {MAX_MESSAGE:,} bytes")


class Channel(Protocol):
    """A connection that carries whole messages to and from one bot process."""

    hung_up: bool

    def fileno(self) -> int:
        """Return a file descriptor that becomes readable when a message may have arrived."""

    def send(self, message: bytes) -> None: ...

    def needs_attention(self) -> bool:
        """Return whether `receive` should be called even if `fileno()` is not readable."""

    def receive(self) -> Iterator[bytes]:
        """Yield each complete message that has arrived. Raise `Violation` for invalid data."""

    def close(self) -> None: ...
