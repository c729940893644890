"""Runs a bot's build in the sandbox, within bounds, and reads back the files that it leaves."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena import system
from arena.errors import HarnessError
from arena.records.causes import DETAIL_LIMIT
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.cache import Files
from arena.sandbox import capacity, native, scratch, usage
from arena.sandbox.confine import MEGABYTE, Launch
from arena.sandbox.launcher import CannotRun, Launcher
from arena.text import clipped

_LOOK_EVERY: Final = 0.01  # seconds
_MEASURE_EVERY: Final = 0.1  # seconds; memory and disk take longer to look at
_DYING: Final = 10.0  # seconds
_IDLE_FACTOR: Final = 5  # a build may wait this many times as long as it may compute


class BuildLimits(Struct, frozen=True, kw_only=True):
    """The resource limits for all the processes that compile one bot. Sizes are in megabytes."""

    memory: int = 2048
    processes: int = 64
    threads: int = 512
    printed: int = 4
    disk: int = 512
    files: int = 20_000
    result: int = 128


class Recipe(Struct, frozen=True):
    """The command that compiles a bot, with its environment variables and resource limits."""

    command: tuple[str, ...]
    readable: tuple[str, ...]
    environment: dict[str, str]
    limits: BuildLimits
    seconds: float  # of CPU time


def build(
    launcher: Launcher,
    bundle: Bundle,
    recipe: Recipe,
    compiler_cache: Files,
    keep_cache: Callable[[Files], None],
) -> Files:
    """Run the build command of `recipe` on the bot `bundle`, and return the bot's files after it.

    Raise `UnusableBot` if the build fails, and `HarnessError` if this computer is to blame. The
    files of `compiler_cache` are put in the build's ~/.cache. `keep_cache` is called with the files
    that the build leaves there, even if the command fails, so that the bot's next build does not
    start with an empty cache. `keep_cache` is not called if the build was stopped at a limit.
    """
    root = Path(launcher.new_folder())
    folder, tmpdir = root / "bot", root / "tmp"
    caches = tmpdir / ".cache"
    try:
        with scratch.writing():
            folder.mkdir()
            tmpdir.mkdir()
            bundle.unpack(folder)
            Bundle("", compiler_cache, executable=frozenset(compiler_cache)).unpack(caches)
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
        running = _Build(launcher, launch, recipe)
        exit_code, problem = running.run()
        words = running.printed.decode(errors="replace").replace(f"{folder}/", "").strip()
        if exit_code:
            how = f"exit status {exit_code}" if exit_code > 0 else signal.strsignal(-exit_code)
            problem, limits = f"failed ({how})", recipe.limits
            entitled = limits.memory, limits.threads, limits.disk * MEGABYTE
            capacity.blame_host(f"{how} {words}", str(root), *entitled)
        if exit_code is not None:
            keep_cache(_cache_in(caches, recipe.limits))
        if problem:
            raise _failure(problem, words, launch)
        return _collect(folder, recipe.limits)
    finally:
        scratch.remove(str(root))


def _failure(problem: str, words: str, launch: Launch) -> UnusableBot:
    said = f" It printed:\n{clipped(words, DETAIL_LIMIT - 500)}" if words else ""
    confined = "landlock" in launch.policy.layers
    if confined and "cross-device" in words.lower() and native.forbids_moves():
        return UnusableBot(
            "its build moves a file to another folder, as Cargo does, and this kernel's sandbox "
            "(Landlock ABI 1) cannot allow that. The bot is not at fault: use Linux 5.19 or "
            f"later, or --sandbox off if you trust it.{said}",
            "runtime",
        )
    return UnusableBot(f"its build {problem}.{said}", "build")


def _cache_in(folder: Path, limits: BuildLimits) -> Files:
    try:
        return _collect(folder, limits)
    except UnusableBot:
        return {}  # there is none, or it has outgrown the limit and starts empty


class _Clock:
    """Measures the processes that compile a bot: total CPU time, and how long all were idle."""

    def __init__(self) -> None:
        self.computed = self.idle = 0.0
        self._own: dict[int, float] = {}
        self._looked = time.monotonic()

    def look(self, members: list[int]) -> None:
        # A parent's total misses orphans, and polling misses brief processes. Neither sum is too
        # high: parents come first, so a child that is reaped meanwhile is missed, not doubled.
        with_children = 0.0
        for pid in members:
            own = system.cpu_seconds(pid)
            self._own[pid] = max(own, self._own.get(pid, 0.0))
            with_children += own + system.reaped_cpu_seconds(pid)
        self.computed = max(self.computed, with_children, sum(self._own.values()))
        before, self._looked = self._looked, time.monotonic()
        if not any(map(system.wants_core, members)):
            self.idle += min(self._looked - before, 1.0)  # more means that we were suspended


class _Build:
    def __init__(self, launcher: Launcher, launch: Launch, recipe: Recipe) -> None:
        self.printed = bytearray()  # only the start and the end are kept
        self._launcher = launcher
        self._launch = launch
        self._limits = recipe.limits
        self._seconds = recipe.seconds
        self._bytes_printed = 0

    def run(self) -> tuple[int | None, str | None]:
        """Run a bot's build command. Return (exit code, None), or (None, why it was stopped)."""
        with closing(system.Incoming()) as output:
            printing = output.theirs
            with open(os.devnull, "rb") as keyboard, open(printing, "wb"):
                try:
                    streams = [keyboard.fileno(), printing, printing]
                    pid = self._launcher.start(self._launch, streams)
                except CannotRun as error:
                    return None, f"cannot run {self._launch.command[0]}: {error}"
            exit_code = problem = None
            try:
                exit_code, problem = self._watch(pid, output)
            finally:
                if exit_code is None:
                    self._launcher.stop(pid)
                _await_end_of_group(pid)
            for _ in range(20):  # as much as a pipe can hold
                self._read(output, 0)
        return exit_code, problem

    def _watch(self, pid: int, output: system.Incoming) -> tuple[int | None, str | None]:
        limits = self._limits
        clock, measured = _Clock(), time.monotonic()
        referee = multiprocessing.parent_process()
        while (exit_code := self._launcher.poll(pid)) is None:
            if referee and not referee.is_alive():
                raise HarnessError(
                    "The build was stopped, because the run that needed it has ended."
                )
            if not self._read(output, _LOOK_EVERY):
                time.sleep(_LOOK_EVERY)
            members, now = [*system.group(pid)], time.monotonic()
            if len(members) > limits.processes:
                return None, f"started more than {limits.processes} processes, the limit"
            if self._bytes_printed > limits.printed * MEGABYTE:
                return None, f"printed more than {limits.printed} MB, the limit"
            clock.look(members)
            if clock.computed > self._seconds:
                return None, f"used more than {self._seconds:g} s of CPU time (--build-time)"
            if clock.idle > (idle := self._seconds * _IDLE_FACTOR):
                return None, f"did nothing for {idle:g} s ({_IDLE_FACTOR} times --build-time)"
            if now - measured > _MEASURE_EVERY:
                measured = now
                if excess := self._excess(members):
                    return None, excess
        return exit_code, None

    def _excess(self, members: list[int]) -> str | None:
        limits, root = self._limits, os.path.dirname(self._launch.folder)
        used = [system.footprint(pid) for pid in members]
        if sum(one.memory for one in used) > limits.memory * MEGABYTE:
            return f"used more than {limits.memory} MB of memory, the limit"
        if sum(one.threads for one in used) > limits.threads:
            return f"ran more than {limits.threads} threads, the limit"
        if usage.overfull(root, members, limits.disk * MEGABYTE, limits.files):
            return f"wrote more than {limits.disk} MB or {limits.files:,} files, the limit"
        return None

    def _read(self, output: system.Incoming, wait: float) -> bool:
        """Wait up to `wait` seconds for the build's `output`, and keep what arrives.

        Return False if the build has closed its output.
        """
        chunk = output.read() if output.wait(wait) else None
        if chunk is None:
            return True
        self._bytes_printed += len(chunk)
        self.printed += chunk
        del self.printed[DETAIL_LIMIT:-DETAIL_LIMIT]
        return bool(chunk)


def _await_end_of_group(leader: int) -> None:
    """Wait until the killed process group of process `leader` has ended.

    Until then, one of its processes may still be writing files.
    """
    deadline = time.monotonic() + _DYING
    while any(system.footprint(pid).memory for pid in system.group(leader)):
        if time.monotonic() > deadline:
            raise HarnessError("The processes of a build could not be ended. Run `arena doctor`.")
        time.sleep(_LOOK_EVERY)


def _collect(folder: Path, limits: BuildLimits) -> Files:
    """Return the files that a build left in `folder`.

    Raise `UnusableBot` if they exceed `limits`, or include a link, which could lead anywhere.
    """
    files: Files = {}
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
        f"its build left {what}. Make the build delete it, or build in TMPDIR instead.", "build"
    )
