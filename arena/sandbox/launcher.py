"""Starts and stops confined processes, and keeps the folders that they use."""

import os
import secrets
from collections.abc import Sequence
from typing import Final

from arena.errors import HarnessError
from arena.sandbox import native, scratch
from arena.sandbox.confine import Launch, SandboxPolicy
from arena.sandbox.starter import CannotRun as CannotRun
from arena.sandbox.starter import Starter


class Launcher:
    """Starts and stops processes that run in the sandbox, such as bots and their builds.

    Every process that it started ends when the launcher is closed, or when this process dies.
    """

    def __init__(self, policy: SandboxPolicy) -> None:
        self.policy: Final = policy
        self.scratch, self._scratch_in_use = scratch.create()
        try:
            self._starter: Starter = native.starter(policy, self.scratch)
        except HarnessError:
            self._remove_scratch()
            raise

    def new_folder(self) -> str:
        """Create a scratch folder, and return its path.

        The name cannot be guessed, because Landlock does not hide the size of a file whose path is
        known.
        """
        folder = os.path.join(self.scratch, secrets.token_hex(16))
        with scratch.writing():
            os.mkdir(folder, 0o700)
        return folder

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        """Start the process that `launch` describes, and return its id once it is in the sandbox.

        `descriptors` are its three standard streams, and any further ones that ARENA_FD names.
        Raise `CannotRun` if the command is to blame for a failure, and `HarnessError` if the
        computer is.
        """
        return self._starter.start(launch, descriptors)

    def poll(self, pid: int) -> int | None:
        """Return None while process `pid` runs, then its exit code or negated signal number.

        After that, `pid` must not be used again. Poll a process that builds a bot often, since it
        may be waiting for this launcher to make a file executable.
        """
        return self._starter.poll(pid)

    def stop(self, pid: int) -> int:
        """Kill process `pid` and all the processes that it started, and return its exit code."""
        return self._starter.stop(pid)

    def close(self) -> None:
        self._starter.close()
        self._remove_scratch()

    def _remove_scratch(self) -> None:
        os.close(self._scratch_in_use)
        scratch.remove(self.scratch)
