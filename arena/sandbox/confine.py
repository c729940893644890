"""Describes a confined process and what it may use, in the same way on every system."""

from typing import Final, Literal

from msgspec import Struct, field

from arena.protocol.client.orders import PythonBot
from arena.sandbox import paths, scratch

SandboxProfile = Literal["python", "program", "build"]

MEGABYTE: Final = 1 << 20
TEMPORARY_BYTES: Final = 64 * MEGABYTE
TEMPORARY_FILES: Final = 1000
THREADS: Final = 128
OPEN_FILES: Final = 256


class SandboxPolicy(Struct, frozen=True):
    """The sandbox protections to use, such as Landlock, and the paths to hide from bots.

    A policy is made on the computer where it applies.
    """

    layers: tuple[str, ...]
    hidden: tuple[str, ...] = ()  # the user's private paths
    own: tuple[str, ...] = field(default_factory=scratch.own_folders)
    advise: bool = False  # Python bots say what the missing layers would have denied them

    @property
    def closed(self) -> tuple[str, ...]:
        """The paths that bots may not read, even if they are inside /usr or on sys.path."""
        return (*self.hidden, *self.own)


class Launch(Struct, frozen=True, kw_only=True):
    """Describes a bot's or a build's process to start in the sandbox: command, folders, limits.

    If `profile` is "python", `command` holds just the path of the bot's file.
    """

    profile: SandboxProfile
    command: tuple[str, ...]
    folder: str  # where it runs; readable, and writable in a build
    tmpdir: str
    memory: int  # megabytes
    policy: SandboxPolicy
    readable: tuple[str, ...] = ()  # real paths beyond the usual, such as a runtime's home
    environment: dict[str, str] = {}
    with_folder: bool = False  # a Python bot may import from its folder
    terminal: bool = False  # its output is not captured

    def python_bot(self) -> PythonBot:
        installed = paths.installed(self.policy.closed) if self.policy.advise else None
        return PythonBot(self.command[0], self.with_folder, self.terminal, installed)
