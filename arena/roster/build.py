"""Runs a bot's build in the sandbox, within bounds, and reads back the files that it leaves."""

import multiprocessing
import os
import select
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.errors import HarnessError
from arena.records.causes import DETAIL_LIMIT
from arena.roster.bundle import Bundle, UnusableBot
from arena.sandbox import scratch, usage
from arena.sandbox.confine import MEGABYTE, Launch
from arena.sandbox.launcher import CannotRun, Launcher
from arena.text import clipped

_LOOK_EVERY: Final = 0.01  # seconds
_MEASURE_EVERY: Final = 0.1  # seconds; memory and disk take longer to look at
_DYING: Final = 10.0  # seconds


class BuildLimits(Struct, frozen=True, kw_only=True):
    """For all of a build's processes together. Sizes are in megabytes."""

    seconds: float = 120
    memory: int = 2048
    processes: int = 64
    threads: int = 512
    printed: int = 4
    disk: int = 512
    files: int = 20_000
    result: int = 128


class Recipe(Struct, frozen=True):
    command: tuple[str, ...]
    readable: tuple[str, ...]
    environment: dict[str, str]
    limits: BuildLimits


def build(launcher: Launcher, bundle: Bundle, recipe: Recipe) -> dict[str, bytes]:
    """The bot's folder as the build leaves it, by relative path. Raises `UnusableBot`."""
    root = Path(launcher.new_folder())
    folder, tmpdir = root / "bot", root / "tmp"
    try:
        folder.mkdir()
        tmpdir.mkdir()
        bundle.unpack(folder)
        launch = Launch(
            profile="build",
            command=recipe.command,
            folder=str(folder),
            tmpdir=str(tmpdir),
            memory=recipe.limits.memory,
            policy=launcher.policy,
            readable=recipe.readable,
            environment=recipe.environment,
        )
        problem, printed = _Build(launcher, launch, recipe.limits).run()
        if problem:
            words = printed.decode(errors="replace").replace(f"{folder}/", "").strip()
            said = f" It printed:\n{clipped(words, DETAIL_LIMIT - 500)}" if words else ""
            raise UnusableBot(f"its build {problem}.{said}", "build")
        return _collect(folder, recipe.limits)
    finally:
        scratch.remove(str(root))


class _Build:
    def __init__(self, launcher: Launcher, launch: Launch, limits: BuildLimits) -> None:
        self._launcher = launcher
        self._launch = launch
        self._limits = limits
        self._printed = bytearray()
        self._bytes_printed = 0

    def run(self) -> tuple[str | None, bytearray]:
        """What went wrong, if anything, and both ends of what it printed."""
        output, printing = os.pipe()
        with open(output, "rb", buffering=0):
            with open(os.devnull, "rb") as keyboard, open(printing, "wb"):
                try:
                    streams = [keyboard.fileno(), printing, printing]
                    pid = self._launcher.start(self._launch, streams)
                except CannotRun as error:
                    return f"cannot run {self._launch.command[0]}: {error}", self._printed
            exit_code = problem = None
            try:
                exit_code, problem = self._watch(pid, output)
            finally:
                if exit_code is None:
                    self._launcher.stop(pid)
                _await_end_of_group(pid)
            for _ in range(20):  # as much as a pipe can hold
                self._read(output, 0)
        if exit_code:
            how = f"exit status {exit_code}" if exit_code > 0 else signal.strsignal(-exit_code)
            problem = f"failed ({how})"
        return problem, self._printed

    def _watch(self, pid: int, output: int) -> tuple[int | None, str | None]:
        limits = self._limits
        began = measured = time.monotonic()
        referee = multiprocessing.parent_process()
        while (exit_code := self._launcher.poll(pid)) is None:
            if referee and not referee.is_alive():
                raise HarnessError("The run that wanted this build has ended.")
            if not self._read(output, _LOOK_EVERY):
                time.sleep(_LOOK_EVERY)
            members, now = [*_group(pid)], time.monotonic()
            if len(members) > limits.processes:
                return None, f"started more than {limits.processes} processes, the limit"
            if self._bytes_printed > limits.printed * MEGABYTE:
                return None, f"printed more than {limits.printed} MB, the limit"
            if now - began > limits.seconds:
                return None, f"took more than {limits.seconds:g} s, the limit"
            if now - measured > _MEASURE_EVERY:
                measured = now
                if excess := self._excess(members):
                    return None, excess
        return exit_code, None

    def _excess(self, members: list[int]) -> str | None:
        limits, root = self._limits, os.path.dirname(self._launch.folder)
        used = [usage.footprint(pid) for pid in members]
        if sum(one.memory for one in used) > limits.memory * MEGABYTE:
            return f"used more than {limits.memory} MB of memory, the limit"
        if sum(one.threads for one in used) > limits.threads:
            return f"ran more than {limits.threads} threads, the limit"
        held = sum(map(_deleted_but_open, members))
        room = limits.disk * MEGABYTE - held
        if usage.overfull(root, members[0] if members else 0, room, limits.files):
            return f"wrote more than {limits.disk} MB or {limits.files:,} files, the limit"
        return None

    def _read(self, output: int, wait: float) -> bool:
        """False if the pipe has been closed."""
        waiting = select.poll()
        waiting.register(output, select.POLLIN)
        if not waiting.poll(wait * 1000):
            return True
        chunk = os.read(output, 1 << 16)
        self._bytes_printed += len(chunk)
        self._printed += chunk
        del self._printed[DETAIL_LIMIT:-DETAIL_LIMIT]
        return bool(chunk)


def _group(leader: int) -> Iterator[int]:
    """The build's processes. The sandbox lets none of them leave the group."""
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == leader:
                yield int(name)


def _deleted_but_open(pid: int) -> int:
    size = 0
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                status = os.stat(f"/proc/{pid}/fd/{number}")
                size += 0 if status.st_nlink else status.st_size
    return size


def _await_end_of_group(leader: int) -> None:
    """They have all been killed, but one might still be in the middle of a write."""
    deadline = time.monotonic() + _DYING
    while any(usage.footprint(pid).memory for pid in _group(leader)):
        if time.monotonic() > deadline:
            raise HarnessError("The processes of a build could not be ended. Run `arena doctor`.")
        time.sleep(_LOOK_EVERY)


def _collect(folder: Path, limits: BuildLimits) -> dict[str, bytes]:
    """Only the bytes of ordinary files are taken over, so no link can lead us elsewhere."""
    files: dict[str, bytes] = {}
    folders, room, seen = [folder], limits.result * MEGABYTE, 0
    try:
        while folders:
            for path in folders.pop().iterdir():
                relative, seen = path.relative_to(folder).as_posix(), seen + 1
                if (
                    folder.is_symlink()
                    or path.is_symlink()
                    or not (path.is_dir() or path.is_file())
                ):
                    raise _left(f"{clipped(relative, 200)!a}, a link or special file")
                if len(relative) > 200 or not relative.isprintable():
                    raise _left(f"a path that is very long or not text, {clipped(relative, 200)!a}")
                room -= 0 if path.is_dir() else path.stat().st_size
                if room < 0 or seen > limits.files:
                    raise _left(f"more than {limits.result} MB or {limits.files:,} files")
                if path.is_dir():
                    folders.append(path)
                else:
                    files[relative] = path.read_bytes()
    except OSError as error:
        raise _left(f"something that cannot be read ({error.strerror})") from None
    return files


def _left(what: str) -> UnusableBot:
    return UnusableBot(
        f"its build left {what}. Have the build remove that, or work in TMPDIR.", "build"
    )
