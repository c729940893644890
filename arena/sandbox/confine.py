"""Locks the calling process down. This runs before any of a bot's code does."""

import os
import resource
from typing import Final

from msgspec import Struct

from arena.sandbox import kernel, landlock, paths, seccomp
from arena.sandbox.layers import SandboxPolicy

MEGABYTE: Final = 1 << 20
TEMPORARY_BYTES: Final = 64 * MEGABYTE
TEMPORARY_FILES: Final = 1000
THREADS: Final = 128
OPEN_FILES: Final = 256


class Launch(Struct, frozen=True, kw_only=True):
    """One process to start. With the `python` profile, `command` is the path of the bot's file."""

    profile: seccomp.Profile
    command: tuple[str, ...]
    folder: str  # where it runs; readable, and writable in a build
    tmpdir: str
    memory: int  # megabytes
    policy: SandboxPolicy
    readable: tuple[str, ...] = ()  # real paths beyond the usual, such as a runtime's home
    environment: dict[str, str] = {}
    with_folder: bool = False  # a Python bot may import from its folder
    terminal: bool = False  # its output is not captured


def confine(launch: Launch) -> None:
    layers = launch.policy.layers
    if "rlimits" in layers:
        _limit(resource.RLIMIT_DATA, launch.memory * MEGABYTE)  # RLIMIT_AS would break Node
        _limit(resource.RLIMIT_STACK, 8 * MEGABYTE)
        _limit(resource.RLIMIT_FSIZE, TEMPORARY_BYTES)
        _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
        _limit(resource.RLIMIT_SIGPENDING, 1024)
    _limit(resource.RLIMIT_CORE, 0)
    if "landlock" in layers or "seccomp" in layers:
        kernel.drop_privileges()
    if "landlock" in layers:
        granted = paths.without(launch.policy.hidden, (*paths.shared(), *launch.readable))
        writable = [launch.tmpdir, os.devnull]
        if launch.profile == "build":
            writable.append(launch.folder)
        landlock.restrict([*granted, *paths.OWN_PROC_FILES, launch.folder], writable)
    if "seccomp" in layers:
        seccomp.restrict(launch.profile)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))
