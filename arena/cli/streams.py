"""Makes standard output and error safe against a closed pipe and characters they cannot encode."""

import codecs
import errno
import io
import sys
from typing import Any, Final

from arena import system
from arena.text import SUIT_SYMBOLS

_SUIT_LETTERS: Final = {symbol: letter for letter, symbol in SUIT_SYMBOLS.items()}
_SPELT_OUT: Final = "arena-spelt-out"


class _Outlet(io.FileIO):
    """An output file that discards what is written after its reader has gone, as after `| head`.

    The command can then finish its work and return the right exit status.
    """

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.unread = False
        self._terminal = self.isatty()

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.unread else super().write(data)
        except OSError as error:
            self.unread = True
            hung_up = error.errno in system.READER_GONE + (errno.EIO,) * self._terminal
            if hung_up or self.fileno() == 2:  # a message that cannot be shown must not stop a run
                return len(data)
            raise


def replace_streams() -> None:
    codecs.register_error(_SPELT_OUT, _spell_out)
    for name in ("stdout", "stderr"):
        if (old := getattr(sys, name)) is None:
            continue
        if isinstance(getattr(old.buffer, "raw", old.buffer), io.FileIO):
            encoding = system.output_encoding(old.encoding)
            by_line = old.line_buffering or old.write_through
            buffer = io.BufferedWriter(_Outlet(old.fileno()))
            setattr(sys, name, io.TextIOWrapper(buffer, encoding, _SPELT_OUT, "\n", by_line))
        else:  # a Windows console, which takes Unicode whatever its code page
            old.reconfigure(errors=_SPELT_OUT)


def output_is_unread() -> bool:
    """Return whether the reader of standard output has gone, so that printing more is pointless."""
    outlet = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(outlet, _Outlet) and outlet.unread


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Replace a character that cannot be encoded: a suit by its letter, any other by its code."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _SUIT_LETTERS.get(character) or ascii(character)[1:-1], error.start + 1
