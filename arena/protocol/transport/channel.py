"""What the two transports have in common."""

from collections.abc import Iterator
from typing import Protocol

from arena.protocol.messages import MAX_MESSAGE


class Violation(Exception):
    """The bot broke the rules of the transport."""


class TooLong(Violation):
    def __init__(self) -> None:
        super().__init__(f"it sent a message of more than {MAX_MESSAGE:,} bytes, the limit")


class Channel(Protocol):
    hung_up: bool

    def fileno(self) -> int:
        """Readable when `receive` may have something."""

    def send(self, message: bytes) -> None: ...

    def needs_attention(self) -> bool:
        """Whether to call `receive` again even if `fileno` does not become readable."""

    def receive(self) -> Iterator[bytes]:
        """The messages that have fully arrived. Raises `Violation`."""

    def close(self) -> None: ...
