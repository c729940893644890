"""Which layers of the sandbox this host has, and which a run uses."""

from typing import Final, Literal, NamedTuple

from msgspec import Struct

from arena.errors import ArenaError
from arena.sandbox import landlock, seccomp
from arena.sandbox.kernel import LINUX

Mode = Literal["auto", "strict", "off"]

PROTECTS: Final = {
    "landlock": "hides rivals, results and your files",
    "seccomp": "denies the network, signals, new processes and notes between twins",
    "rlimits": "bounds memory, threads, temporary files and CPU off turn",
}


class Layer(NamedTuple):
    name: str
    missing: str | None  # why the host lacks it

    def warning(self) -> str:
        return f"The sandbox has no {self.name}, which {PROTECTS[self.name]}: {self.missing}."


class SandboxPolicy(Struct, frozen=True):
    layers: tuple[str, ...]
    hidden: tuple[str, ...] = ()  # stay unreadable even if they lie inside /usr or on sys.path


def host_layers() -> list[Layer]:
    no_landlock = "it needs Linux 5.13 or later, with Landlock enabled"
    return [
        Layer("landlock", None if landlock.version() else no_landlock),
        Layer("seccomp", seccomp.unavailable()),
        Layer("rlimits", None if LINUX else "only Linux enforces and reports these limits"),
    ]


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
    if "landlock" not in present and not trusted:
        raise ArenaError(
            f"{warnings[0]} So only the unchanged sample bots may run here. If you trust these "
            "bots with all your files, add --sandbox off; otherwise use a Linux host or VM."
        )
    return present, warnings
