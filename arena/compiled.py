"""Loads the compiled form of each hot module in place of its source, while the source is unchanged.

Installing the package compiles `MODULES` with Cython. Each is built from its `.py` file and the C
types in its `.pxd` file, or from a `.pyx` file that does the same job. The build's folder is named
after a checksum of those files, so a checkout that was edited or pulled never runs old code.
"""

import os
import sys
import warnings
import zlib
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from typing import Final

MODULES: Final = (
    "game.native",
    "game.position",
    "game.engine",
    "game.state",
    "game.deal",
    "game.view",
    "search.policies",
    "search.game",
    "search.matching",
    "search.evidence",
    "search.sampling",
    "rl.tracker",
    "rl.features",
    "rl.encoding",
    "rl.episodes",
    "protocol.compact",
    "protocol.client.player",
    "referee.built_in",
    "referee.games",
)
# Only the .pxd files say what is a C value. Indexes and None are checked, as in Python.
DIRECTIVES: Final = {
    "language_level": 3,
    "annotation_typing": False,
    "nonecheck": True,
    "auto_pickle": False,
    "binding": False,  # saves a third of the time that compiling takes
    "embedsignature": True,
    "embedsignature.format": "clinic",
}
FLAGS: Final = ("-O1", "-g0", "-w")  # looking for warnings takes a fifth of the time
# These loop over C values. The others mostly call Python, where -O2 would only slow the build.
OPTIMISED: Final = ("game.native", "game.position", "game.engine", "search.policies", "rl.encoding")
BUILDS: Final = "_compiled"
SWITCH: Final = "ARENA_PURE_PYTHON"
_PACKAGE: Final = os.path.dirname(__file__)


class _Finder:
    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


def use_if_built() -> None:
    """Make imports load the faster, compiled versions of the arena's modules, if they exist.

    Call this function before importing any module that has a compiled version.
    """
    if not switched_off() and (files := built_files()):
        sys.meta_path.insert(0, _Finder(files))


def switched_off() -> bool:
    """Return whether the environment variable ARENA_PURE_PYTHON asks for plain Python."""
    return os.environ.get(SWITCH, "") not in ("", "0")


def in_use() -> bool:
    """Return whether this process uses the arena's compiled C modules instead of plain Python."""
    return any(isinstance(finder, _Finder) for finder in sys.meta_path)


@cache
def warn_if_plain(name: str) -> None:
    """Warn, once, that the function `name` is slow if the arena is not compiled."""
    if not in_use():
        remedy = "Install a C compiler and Python's headers, then reinstall the arena"
        cause = f"{SWITCH} is set" if switched_off() else f"the arena is not compiled. {remedy}"
        message = f"{name} runs as plain Python, many times slower, because {cause}."
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def built_files() -> dict[str, str]:
    """Return the file of each arena module that has been compiled to C, by module name.

    Only files built from the current source for the running Python count. The result is empty
    unless all of them load, because they call each other directly as C.
    """
    folder = os.path.join(_PACKAGE, BUILDS, build_name())
    files = {f"arena.{module}": os.path.join(folder, file_name(module)) for module in MODULES}
    return files if all(map(_loads, files, files.values())) else {}


def _loads(name: str, file: str) -> bool:
    """Return whether `file`, the compiled form of module `name`, can be loaded. It is not run.

    The file may be missing, on a noexec mount, or built for another C library.
    """
    spec = spec_from_file_location(name, file)
    assert spec is not None
    try:
        module_from_spec(spec)
    except ImportError:
        return False
    return True


def build_name() -> str:
    """Return the name of the folder for the arena's modules that are compiled to C.

    The name is a checksum of their source code and compiler options.
    """
    checksum = zlib.crc32(repr((DIRECTIVES, FLAGS, OPTIMISED)).encode())
    for module in MODULES:
        for suffix in (".py", ".pxd", ".pyx"):
            with suppress(OSError), open(source_of(module, suffix), "rb") as source:
                checksum = zlib.crc32(source.read(), checksum)
    return f"{checksum:08x}"


def flags_of(module: str) -> list[str]:
    """Return the C compiler's options for a module."""
    return [*FLAGS, "-O2"] if module in OPTIMISED else [*FLAGS]


def source_of(module: str, suffix: str) -> str:
    return os.path.join(_PACKAGE, *module.split(".")) + suffix


def file_name(module: str) -> str:
    return module + EXTENSION_SUFFIXES[0]
