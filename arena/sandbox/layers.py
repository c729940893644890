"""Which layers of the sandbox this host has, and which a run uses."""

from collections.abc import Collection
from typing import Final, Literal, NamedTuple

from arena.errors import ArenaError
from arena.sandbox import native
from arena.sandbox.confine import SandboxPolicy as SandboxPolicy

Mode = Literal["auto", "strict", "off"]

PROTECTS: Final = {
    "landlock": "hides rivals, results and your files",
    "seccomp": "denies the network, signals, new processes, chmod and notes between twins",
    "rlimits": "bounds memory, threads, temporary files and CPU off turn",
}


class Layer(NamedTuple):
    name: str
    missing: str | None  # why the host lacks it

    def warning(self) -> str:
        return f"The sandbox has no {self.name}, which {PROTECTS[self.name]}: {self.missing}."


def host_layers() -> list[Layer]:
    return [Layer(name, missing) for name, missing in native.missing().items()]


def confines(layers: Collection[str]) -> bool:
    """Whether strangers' bots may run. Landlock alone lets them chmod files, or even empty them."""
    return "landlock" in layers and "seccomp" in layers


def choose(mode: Mode, *, trusted: bool) -> tuple[tuple[str, ...], list[str]]:
    """The layers to use here, and a warning for each that is missing.

    `trusted` says that only unchanged sample bots will run.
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
    if not confines(present) and not trusted:
        raise ArenaError(
            f"{warnings[0]} So only the unchanged sample bots may run here. If you trust these "
            "bots with all your files, add --sandbox off; otherwise mend that, or use a Linux "
            "host or VM that has it."
        )
    return present, warnings
