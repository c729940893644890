"""Finds which layers of the sandbox this host has, and chooses the layers that a run uses."""

from collections.abc import Collection
from typing import Final, Literal, NamedTuple

from arena.errors import ArenaError
from arena.sandbox import native
from arena.sandbox.confine import SandboxPolicy as SandboxPolicy

Mode = Literal["auto", "strict", "off"]

PROTECTS: Final = {
    "landlock": "hides rivals, results and your files",
    "seccomp": "denies the network, signals, new processes, chmod and messages between bots",
    "rlimits": "limits memory, threads, temporary files and CPU use between turns",
}


class Layer(NamedTuple):
    name: str
    missing: str | None  # why the host lacks it

    def warning(self) -> str:
        return f"The sandbox has no {self.name}, which {PROTECTS[self.name]}: {self.missing}."


def host_layers() -> list[Layer]:
    return [Layer(name, missing) for name, missing in native.missing().items()]


def confines(layers: Collection[str]) -> bool:
    """Return whether the sandbox protections named in `layers` suffice for strangers' bots.

    Landlock alone is not: it lets a bot chmod files, or even empty them.
    """
    return "landlock" in layers and "seccomp" in layers


def choose(mode: Mode, *, trusted: bool) -> tuple[tuple[str, ...], list[str]]:
    """Return the sandbox protections to use on this computer, and a warning for each missing one.

    `mode` is the value of --sandbox. `trusted` says that the bots may run without a sandbox. Raise
    `ArenaError` if the computer is not safe enough.
    """
    if mode == "off":
        return (), ["The sandbox is off: bots can do anything that you can."]
    layers = host_layers()
    present = tuple(layer.name for layer in layers if layer.missing is None)
    warnings = [layer.warning() for layer in layers if layer.missing is not None]
    if warnings and mode == "strict":
        raise ArenaError(
            f"--sandbox strict needs every layer. {' '.join(warnings)} "
            "Use a host that has them, or --sandbox auto."
        )
    if confines(present):
        return present, warnings
    if not trusted:
        raise ArenaError(
            f"{lack()} So only the unchanged sample bots may run here. If you trust these "
            "bots with all your files, add --sandbox off; otherwise install what is missing, or "
            "use a Linux "
            "host or VM that has it."
        )
    return present, [f"Bots run unconfined, and can do what you can. {lack()}"]


def lack() -> str:
    """Return a sentence on why this computer cannot run a bot in a sandbox, or "" if it can."""
    names: dict[str, list[str]] = {}
    for layer in host_layers():
        if layer.missing is not None:
            names.setdefault(layer.missing, []).append(layer.name)
    reasons = [f"no {' or '.join(layers)}: {reason}" for reason, layers in names.items()]
    return f"The sandbox has {'; and '.join(reasons)}." if reasons else ""
