"""The settings that a Python bot's process gets when it starts."""

from typing import NamedTuple


class PythonBot(NamedTuple):
    path: str
    with_folder: bool
    terminal: bool
    advise_beyond: tuple[str, ...] | None  # paths that a sandbox would allow; None for no warnings
