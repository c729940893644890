"""Catches what a bot prints, so that it can be kept with the decision that caused it."""

import io
import os
import sys
from typing import Any

from arena.records.limits import OUTPUT_BYTES, OUTPUT_PER_GAME


class Capture(io.BufferedIOBase):
    def __init__(self) -> None:
        self.held = bytearray()
        self._written = 0  # characters
        # With one decision a request, the referee can tell whose output it is by itself,
        # and then it also gets what was printed just before a hang or a crash.
        self.pass_through = False

    def install(self) -> None:
        sys.stdout = sys.stderr = io.TextIOWrapper(
            self,
            encoding="utf-8",
            errors="backslashreplace",
            write_through=True,
        )

    def take(self) -> str:
        text = self.held.decode(errors="replace")
        self.held.clear()
        self.allow_more()
        return text

    def add_note(self, text: str) -> None:
        """Our own words, which the bot's may not crowd out."""
        note = text.encode(errors="backslashreplace")
        if self.pass_through:
            os.write(2, b"\n" + note)
        else:
            self.held[:0] = note

    def allow_more(self) -> None:
        """A new decision begins, with its own allowance."""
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
        """Stays open: a bot that wraps sys.stdout anew would otherwise close it."""
