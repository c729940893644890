"""Lists what a confined process may read: the system's programs, and Python with its packages."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))

_SYSTEM: Final = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/alternatives", "/etc/ssl/openssl.cnf"),
    *("/etc/java*", "/etc/python3*"),
    *("/dev/zero", "/dev/random", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
# Runtimes look these up about themselves. The rest of /proc/self shows other processes' doings.
OWN_PROC_FILES: Final = tuple(f"/proc/self/{name}" for name in ("maps", "stat", "statm", "status"))


def python_arguments(module: str) -> list[str]:
    """Return the command-line arguments that make a new Python process call `module.main()`.

    That process imports the `arena` package from the same place as this one.
    """
    # The package's parent is on the path only for this import: a checkout may hold anything.
    code = (
        "import sys; sys.path.insert(0, sys.argv.pop(1)); import arena; del sys.path[0]; "
        f"from {module} import main; main()"
    )
    return ["-P", "-c", code, os.path.dirname(PACKAGE)]


@cache
def shared() -> tuple[str, ...]:
    """Return the paths, with symbolic links resolved, that every sandboxed bot may read."""
    system = [path for pattern in _SYSTEM for path in glob.glob(pattern)]
    python = [
        *sys.path,
        *_editable_packages(),
        PACKAGE,
        sys.executable,
        os.path.join(sys.prefix, "pyvenv.cfg"),
        *(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)),
    ]
    paths = {os.path.realpath(path) for path in (*system, *python) if path}
    # An editable install puts the checkout on sys.path, and that holds bots/ and results/.
    beside = os.path.dirname(PACKAGE)
    if not glob.glob("pageone_arena-*.dist-info", root_dir=beside):
        paths.discard(beside)
    return tuple(sorted(paths))


def _editable_packages() -> Iterator[str]:
    """Yield the packages that `pip install -e` makes importable although they are off sys.path."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # a finder that setuptools loads from a .pth file
            for path in getattr(module, "MAPPING", {}).values():
                yield from (path, f"{path}.py")


def installed(hidden: Iterable[str]) -> tuple[str, ...]:
    """Return the paths that the sandbox would let a Python bot read, leaving out `hidden`.

    On a computer without Landlock, they are used to warn a bot that reads anything else.
    """
    windows = [os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ]
    return (*without(hidden, shared()), *OWN_PROC_FILES, *windows)


def without(hidden: Iterable[str], roots: Iterable[str]) -> Iterator[str]:
    """Yield paths that cover the roots but not the hidden paths. All of them must be real paths.

    Landlock can only grant access, so a root that holds a hidden path is replaced by its other
    children.
    """
    hidden = tuple(hidden)
    for root in roots:
        if root in hidden:
            continue
        inside = [path for path in hidden if path.startswith(root.rstrip(os.sep) + os.sep)]
        if not inside:
            yield root
        elif os.access(root, os.R_OK):
            with os.scandir(root) as entries:
                children = [entry.path for entry in entries if not entry.is_symlink()]
            yield from without(inside, children)
