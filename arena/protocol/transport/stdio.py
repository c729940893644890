"""One JSON message a line, on the bot's standard input and output."""

import os
from collections.abc import Iterator

from arena.protocol.messages import MAX_MESSAGE
from arena.protocol.transport.channel import PIPE_BYTES, TooLong


class StdioChannel:
    def __init__(self) -> None:
        self.bot_stdin, self._writer = os.pipe()
        self._reader, self.bot_stdout = os.pipe()
        os.set_blocking(self._writer, False)
        os.set_blocking(self._reader, False)
        self.hung_up = False
        self._unsent = bytearray()
        self._unread = b""

    def fileno(self) -> int:
        return self._reader

    def send(self, message: bytes) -> None:
        self._unsent += message + b"\n"
        self._write()

    def needs_attention(self) -> bool:
        return bool(self._unsent)

    def receive(self) -> Iterator[bytes]:
        if self._unsent:
            self._write()
        try:
            chunk = os.read(self._reader, PIPE_BYTES)
        except BlockingIOError:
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
        os.close(self._writer)
        os.close(self._reader)

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._writer, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()  # its exit or its silence tells the rest
