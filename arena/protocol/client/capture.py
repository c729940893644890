"""Captures what a bot prints, so that it can be stored with the move that the bot was choosing."""

import io
import os
import sys
from typing import Any

from arena.records.limits import OUTPUT_BYTES, OUTPUT_PER_GAME


class Capture(io.BufferedIOBase):
    """Replaces a bot's standard output and error, and keeps a limited amount of their text."""

    def __init__(self) -> None:
        self.held = bytearray()
        self._written = 0  # characters
        # When each request has only one decision, the referee knows which move the output belongs
        # to. Passing it straight on also delivers what was printed just before a hang or a crash.
        self.pass_through = False

    def install(self) -> None:
        sys.stdout = sys.stderr = io.TextIOWrapper(
            self,
            encoding="utf-8",
            errors="backslashreplace",
            write_through=True,
        )

    def take(self) -> str:
        """Return the text captured so far, and start again with an empty buffer."""
        text = self.held.decode(errors="replace")
        self.held.clear()
        self.allow_more()
        return text

    def add_note(self, text: str) -> None:
        """Add a message from the arena to the output.

        It is kept even if the bot prints too much.
        """
        note = text.encode(errors="backslashreplace")
        if self.pass_through:
            os.write(2, b"\n" + note)
        else:
            self.held[:0] = note

    def allow_more(self) -> None:
        """Reset the count of text that the bot has printed, because the limit is per decision."""
        self._written = 0

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        room = OUTPUT_PER_GAME + 1 - self._written
        text = str(view[:OUTPUT_BYTES], "utf-8", "surrogateescape")[:room]
        self._written += len(text)
        kept = text.encode(errors="surrogateescape")
        if not self.pass_through:
            self.held += kept
        elif kept:
            os.write(2, kept)
        return len(view)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def close(self) -> None:
        """Do nothing, so that a bot that wraps sys.stdout again cannot close this stream."""
