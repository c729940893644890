"""Finds the compiler or runtime that a bot.toml names, and the files that it needs to read.

A bot's author chooses the name, so a name alone must not give access to anything. A folder becomes
readable only if the name is a known language's, the host's PATH leads there, and the folder looks
like an installed runtime. Even then, only its programs and libraries are readable.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena import system
from arena.roster.bundle import MANIFEST, UnusableBot
from arena.sandbox import paths
from arena.sandbox.layers import SandboxPolicy
from arena.text import clipped

EXTRA_FOLDERS: Final = "ARENA_RUNTIMES"
"""The environment variable in which the host's owner lists further folders for bots to read."""

_LANGUAGE: Final = re.compile(
    r"(python|pypy|node|nodejs|npm|npx|tsc|deno|bun|java|javac|jar|ruby|perl|php|lua|luajit|julia"
    r"|cc|c\+\+|gcc|g\+\+|gfortran|clang|clang\+\+|make|cmake|rustc|cargo|go)(-?\d[\d.]{0,8})?"
)
OWN_PYTHON: Final = ("python", "python3")
# Each of these puts shims on PATH, and answers `MANAGER which NAME` with the real program.
_MANAGERS: Final = ("pyenv", "rbenv", "nodenv", "jenv", "goenv", "plenv", "asdf", "mise", "volta")
_SIGNS_OF_A_RUNTIME: Final = (
    *("conda-meta", "pyvenv.cfg", "lib/python*/os.py", "lib/pypy*", "include/node", "lib/jvm.cfg"),
    *("lib/node_modules", "lib/ruby", "lib/perl5", "lib/php", "lib/julia", "lib/rustlib"),
    *("lib/gcc", "lib/clang", "pkg/tool"),
)
_RUNTIME_PARTS: Final = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "conf", "jmods", "release"),
    *("pyvenv.cfg", "*-linux-*"),
)
_GO_PARTS: Final = ("pkg", "src", "VERSION", "go.env")


class Runtime(Struct, frozen=True):
    executable: str
    readable: tuple[str, ...] = ()  # real paths


def find_runtime(word: str, policy: SandboxPolicy) -> Runtime:
    """Find the installed program `word`, which is the first word of a command in a bot.toml.

    Raise `UnusableBot` if it is not installed, or if the sandbox `policy` does not let a bot run
    it.
    """
    if word in OWN_PYTHON:  # so that it finds the packages that a plain Python bot does
        return Runtime(sys.executable, (os.path.realpath(sysconfig.get_path("include")),))
    name = os.path.basename(word)
    on_path = _which(name)
    found = word if os.path.isabs(word) else on_path
    if found is None or not os.path.isfile(found):
        raise UnusableBot(
            f"{clipped(word, 200)} is not installed here, or not on PATH. Install it, or change "
            f"{MANIFEST}. If the program is in the bot's own folder, "
            f"write ./{clipped(name, 200)}.",
            "runtime",
        )
    readable = _extra_folders()
    if found == on_path and _LANGUAGE.fullmatch(name):
        found = _behind_shim(found)
        readable += _own_files(found, policy.closed)
    if is_denied(found, readable, policy):
        raise UnusableBot(
            f"the sandbox denies {found}: it is neither in a system folder nor a language's "
            f"runtime on PATH. To let every bot read a folder, list it in {EXTRA_FOLDERS}.",
            "runtime",
        )
    return Runtime(found, tuple(readable))


def is_denied(program: str, readable: Iterable[str], policy: SandboxPolicy) -> bool:
    """Return whether the sandbox would stop a bot from running this program.

    `readable` are the paths that the bot may read in addition to the system's folders.
    """
    real = Path(os.path.realpath(program))
    granted = paths.without(policy.closed, (*paths.shared(), *readable))
    return "landlock" in policy.layers and not any(map(real.is_relative_to, granted))


def runtimes_mentioned(words: Iterable[str], policy: SandboxPolicy) -> Iterator[Runtime]:
    """Yield the installed runtimes that a command names anywhere, as in sh -c "javac *.java"."""
    names = dict.fromkeys(re.findall(r"[\w+./-]+", " ".join(words)))
    for name in list(filter(_LANGUAGE.fullmatch, names))[:8]:
        try:
            yield find_runtime(name, policy)
        except UnusableBot:
            continue


def search_path(runtimes: Iterable[Runtime]) -> str:
    """Return the PATH for a sandboxed bot: the folders of its `runtimes`, then the system's."""
    folders = [os.path.dirname(runtime.executable) for runtime in runtimes]
    usual = system.program_folders()
    return os.pathsep.join([*dict.fromkeys(f for f in folders if f not in usual), *usual])


def fitted(command: tuple[str, ...], memory: int) -> tuple[str, ...]:
    """Return `command` with options that keep Java within `memory` megabytes.

    Commands other than Java's are unchanged. Without these options, Java sizes its heap by the
    host's memory and prints warnings on standard output.
    """
    program, *arguments = command
    prefix = {"java": "", "javac": "-J", "jar": "-J"}.get(Path(program).name.removesuffix(".exe"))
    if prefix is None:
        return command
    flags = (
        *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
        *("-XX:TieredStopAtLevel=1", "-Xms16m", f"-Xmx{max(16, memory * 3 // 4 - 96)}m"),
        *("-XX:+DisplayVMOutputToStderr", "-Xlog:disable"),
    )
    return (program, *(prefix + flag for flag in flags), *arguments)


def _which(name: str) -> str | None:
    """Find a program on PATH, skipping relative entries, which could lead to a bot's files."""
    folders = filter(os.path.isabs, os.get_exec_path())
    # Not shutil.which, which on Windows looks in the working folder first.
    paths = (os.path.join(f, name + end) for f in folders for end in system.PROGRAM_SUFFIXES)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _extra_folders() -> list[str]:
    listed = os.environ.get(EXTRA_FOLDERS, "").split(os.pathsep)
    return [os.path.realpath(os.path.expanduser(folder)) for folder in listed if folder]


def _behind_shim(found: str) -> str:
    """Return the real program that the path `found` runs, if it is a shim such as pyenv's.

    The version manager that owns the shim is asked. It runs outside the sandbox, so it is given
    only a language's name, and no file of the bot.
    """
    manager, name = _manager_of(Path(found)), os.path.basename(found)
    if manager is None:
        return found
    try:
        answer = subprocess.run(
            [manager, "which", name],
            cwd="/",  # a version file in the working folder might be a bot's
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=30,
            check=False,
        )
        real, complaint = answer.stdout.strip(), answer.stderr.strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        real, complaint = "", str(error)
    if not (os.path.isabs(real) and os.path.isfile(real)):
        raise UnusableBot(
            f"{name} is only a shim of {os.path.basename(manager)}, which has no version of it "
            f"selected globally. Select one.\n{clipped(complaint, 600)}".rstrip(),
            "runtime",
        )
    return real


def _manager_of(found: Path) -> str | None:
    rustup = found.with_name("rustup")
    if rustup.exists() and rustup.samefile(found):
        return str(rustup)
    if found.parent.name != "shims" and found.resolve().name != "volta-shim":
        return None
    for root in found.parents[1:4]:
        name = root.name.lstrip(".")
        if name in _MANAGERS:
            return shutil.which(name, path=root / "bin") or _which(name)
    return None


def _own_files(executable: str, hidden: Iterable[str]) -> list[str]:
    """Return the paths that a bot may read in the installation of the runtime `executable`.

    An installation folder is left out if it contains the user's home or any path in `hidden`.
    """
    real = Path(executable).resolve()
    private = [*map(Path, hidden), Path.home().resolve(), (Path.home() / ".local").resolve()]
    files = [real]
    for root in {Path(executable).parent.resolve().parent, real.parent.parent}:
        holds_more = any(path.is_relative_to(root) for path in private)
        if holds_more or not any(any(root.glob(sign)) for sign in _SIGNS_OF_A_RUNTIME):
            continue
        parts = _RUNTIME_PARTS + (_GO_PARTS if (root / "pkg/tool").is_dir() else ())
        found = (path.resolve() for part in parts for path in root.glob(part))
        files += (path for path in found if path.is_relative_to(root))
    return sorted(map(str, files))
