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
    """Every process that it started ends when it is closed, or when this process dies."""

    def __init__(self, policy: SandboxPolicy) -> None:
        self.policy: Final = policy
        self.scratch, self._scratch_in_use = scratch.create()
        try:
            self._starter: Starter = native.starter(policy, self.scratch)
        except HarnessError:
            self._remove_scratch()
            raise

    def new_folder(self) -> str:
        """Its name cannot be guessed, because Landlock does not hide a known path's size."""
        folder = os.path.join(self.scratch, secrets.token_hex(16))
        with scratch.writing():
            os.mkdir(folder, 0o700)
        return folder

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        """Give the process its three standard streams, and any further ones that ARENA_FD names.

        Returns once it is confined. Raises `CannotRun` if the command is to blame, and
        `HarnessError` if the host is.
        """
        return self._starter.start(launch, descriptors)

    def poll(self, pid: int) -> int | None:
        """The exit code, or minus the signal. After an answer other than None, `pid` is free.

        A build has to be polled often, since it may be waiting for us to make a file executable.
        """
        return self._starter.poll(pid)

    def stop(self, pid: int) -> int:
        """Kill the process and all that it started."""
        return self._starter.stop(pid)

    def close(self) -> None:
        self._starter.close()
        self._remove_scratch()

    def _remove_scratch(self) -> None:
        os.close(self._scratch_in_use)
        scratch.remove(self.scratch)
