"""Starts processes on Windows. A job object limits each one's memory, but confines nothing."""

import sys

assert sys.platform == "win32"

# ruff: noqa: E402
import msvcrt
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

import msgspec

from arena import system
from arena.protocol.client.serve import over_pipes, serve
from arena.protocol.client.stopwatch import Stopwatch
from arena.sandbox.confine import MEGABYTE, Launch, SandboxPolicy
from arena.sandbox.paths import python_arguments
from arena.sandbox.starter import HOSTS_ERRORS, CannotRun, bare_environment, refused
from arena.system.windows.processes import Job

# Sockets, Python and compilers need these.
_PASSED_ON: Final = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE"),
    *("NUMBER_OF_PROCESSORS", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA", "INCLUDE", "LIB"),
)
_PRIVATE_FOLDER: Final = ("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
_NOT_A_PROGRAM: Final = (193, 216)
_DYING: Final = 10.0  # seconds


def missing() -> dict[str, str | None]:
    return {"landlock": "only Linux has it", "seccomp": "only Linux has it", "rlimits": None}


def forbids_moves() -> bool:
    return False


class JobStarter:
    def __init__(self, policy: SandboxPolicy, scratch: str) -> None:
        self._jobs: dict[int, Job] = {}

    def start(self, launch: Launch, descriptors: Sequence[int]) -> int:
        stdin, stdout, stderr, *others = descriptors
        handles = [*map(msvcrt.get_osfhandle, others)]
        try:
            job = Job(
                _command(launch),
                _environment(launch, handles),
                handles,
                subprocess.CREATE_NEW_PROCESS_GROUP,  # Ctrl-C is for us
                launch.memory * MEGABYTE if "rlimits" in launch.policy.layers else 0,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=launch.folder,
            )
        except OSError as error:
            if error.errno in HOSTS_ERRORS or launch.profile == "python":
                raise refused(error.errno or 0) from None
            if error.winerror in _NOT_A_PROGRAM:
                raise CannotRun(
                    "it is not a Windows program. Put its interpreter first in the "
                    "command, or build "
                    "it here"
                ) from None
            raise CannotRun(os.strerror(error.errno or 0)) from None
        self._jobs[job.pid] = job
        return job.pid

    def poll(self, pid: int) -> int | None:
        return None if self._jobs[pid].poll() is None else self.stop(pid)

    def stop(self, pid: int) -> int:
        job = self._jobs.pop(pid)
        job.kill()
        with suppress(subprocess.TimeoutExpired):
            return job.wait(_DYING)
        return 1

    def close(self) -> None:
        for job in self._jobs.values():
            job.kill()
        for pid in list(self._jobs):
            self.stop(pid)


def _command(launch: Launch) -> list[str]:
    if launch.profile == "python":
        orders = msgspec.json.encode(launch).decode()
        return [sys.executable, *python_arguments(__name__), orders]
    program, *arguments = launch.command
    # Windows would look for a relative path in our folder, and not in the child's.
    return [os.path.normpath(os.path.join(launch.folder, program)), *arguments]


def _environment(launch: Launch, handles: list[int]) -> dict[str, str]:
    return {
        **bare_environment(),
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        "PATH": os.pathsep.join(system.program_folders()),
        **launch.environment,
        **dict.fromkeys(_PRIVATE_FOLDER, launch.tmpdir),
        **({"ARENA_FD": " ".join(map(str, handles))} if handles else {}),
    }


def main() -> None:
    """Run the Python bot that the command line describes in this process, on Windows.

    The bot talks to the referee over two pipes, so it opens no network port.
    """
    launch = msgspec.json.decode(sys.argv[1], type=Launch)
    requests, replies = (
        msvcrt.open_osfhandle(int(handle), os.O_NOINHERIT)
        for handle in os.environ.pop("ARENA_FD").split()
    )
    if not launch.terminal:
        msvcrt.setmode(2, os.O_BINARY)
    sys.dont_write_bytecode = True
    serve(launch.python_bot(), Stopwatch(), over_pipes(requests, replies))
    os._exit(1)
