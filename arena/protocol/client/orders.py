"""What a Python bot's process is told before the protocol begins."""

from typing import NamedTuple


class PythonBot(NamedTuple):
    path: str
    with_folder: bool
    terminal: bool
    advise_beyond: tuple[str, ...] | None  # what a sandbox would let it read; None: give no advice
