"""Exchanges messages with a bot as lines of JSON, over its standard input and output."""

from collections.abc import Iterator

from arena import system
from arena.protocol.messages import MAX_MESSAGE
from arena.protocol.transport.channel import TooLong


class StdioChannel:
    def __init__(self) -> None:
        self._writer, self._reader = system.Outgoing(), system.Incoming()
        self.theirs = [self._writer.theirs, self._reader.theirs]
        self.hung_up = False
        self._unsent = bytearray()
        self._unread = b""

    def fileno(self) -> int:
        return self._reader.fileno()

    def send(self, message: bytes) -> None:
        self._unsent += message + b"\n"
        self._write()

    def needs_attention(self) -> bool:
        return bool(self._unsent)

    def receive(self) -> Iterator[bytes]:
        if self._unsent:
            self._write()
        if (chunk := self._reader.read()) is None:
            return
        self.hung_up = not chunk
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for line in lines:
            if len(line) > MAX_MESSAGE:
                raise TooLong
            if line.strip():
                yield line
        if len(self._unread) > MAX_MESSAGE:
            raise TooLong

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    def _write(self) -> None:
        try:
            del self._unsent[: self._writer.write(self._unsent)]
        except BrokenPipeError:
            self._unsent.clear()  # the referee will notice that the bot exited or is silent
