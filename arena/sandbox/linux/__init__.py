"""Confinement on Linux. The rest of the sandbox uses only the names in `__all__`."""

import os
import resource
import socket

from arena.sandbox import paths
from arena.sandbox.confine import MEGABYTE, OPEN_FILES, TEMPORARY_BYTES, Launch
from arena.sandbox.linux import kernel, landlock, modes, seccomp
from arena.sandbox.linux.kernel import die_with_parent
from arena.sandbox.linux.landlock import forbids_moves
from arena.sandbox.linux.modes import ModeRequests

__all__ = ["ModeRequests", "confine", "die_with_parent", "forbids_moves", "missing", "prepare"]


def missing() -> dict[str, str | None]:
    """Map each sandbox protection's name to why this computer lacks it, or to None if it has it."""
    return {
        "landlock": landlock.unavailable(),
        "seccomp": seccomp.unavailable(),
        "rlimits": None,
    }


def prepare(layers: list[str]) -> None:
    """Do the shared setup of the sandbox protections `layers`, once, before bots are forked."""
    paths.shared()
    if "landlock" in layers:
        landlock.handled()
    if "seccomp" in layers:
        seccomp.prepared()


def confine(launch: Launch, launcher: socket.socket) -> None:
    """Put the calling process in the sandbox that `launch` describes, before any bot code runs.

    A build's chmod calls are passed to the launcher's process, by way of the socket `launcher`.
    """
    layers = launch.policy.layers
    if "rlimits" in layers and kernel.LINUX:  # elsewhere the referee's watch has to do
        _limit(resource.RLIMIT_DATA, launch.memory * MEGABYTE)  # RLIMIT_AS would break Node
        _limit(resource.RLIMIT_STACK, 8 * MEGABYTE)
        _limit(resource.RLIMIT_FSIZE, TEMPORARY_BYTES)
        _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
        _limit(resource.RLIMIT_SIGPENDING, 1024)
    _limit(resource.RLIMIT_CORE, 0)
    if "landlock" in layers or "seccomp" in layers:
        kernel.drop_privileges()
    if "landlock" in layers:
        granted = paths.without(launch.policy.closed, (*paths.shared(), *launch.readable))
        writable = [launch.tmpdir, os.devnull]
        if launch.profile == "build":
            writable.append(launch.folder)
        landlock.restrict([*granted, *paths.OWN_PROC_FILES, launch.folder], writable)
    if "seccomp" in layers:
        # Only Landlock keeps links out of the folders in which the launcher would set modes.
        asks = launch.profile == "build" and "landlock" in layers and modes.refer_to(launcher)
        seccomp.restrict(launch.profile, modes_are_referred=asks)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))
