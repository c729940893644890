"""Runs the real `arena` command in a scratch folder, and measures it from outside."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

# An installed package has its bytecode, so the command must not compile itself at each start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Like the baseline's player, they pick a legal action by its position, at no cost of their own.
INSTANT = tuple(
    f"def play(view):\n    return view.legal[{position}]\n"
    for position in ("0", "-1", "len(view.legal) // 2", "view.stock_size % len(view.legal)")
)
LIKE_THE_SAMPLES = tuple(
    f"def play(view):\n    return {choose}(view.legal)\n"
    for choose in ("min", "max", "view.rng.choice")
)
THINKING = 0.005
THINKER = f"""
import time
def play(view):
    until = time.thread_time() + {THINKING}
    while time.thread_time() < until:
        pass
    return view.rng.choice(view.legal)
"""


@dataclass
class Measured:
    folder: Path
    games: int
    decisions: int
    seconds: float  # from starting the command until it has ended
    cpu: float  # of all its processes
    coordinator_peak: int  # bytes resident
    all_peak: int  # bytes, as proportional set size

    @property
    def rate(self) -> float:
        return self.decisions / self.seconds


def write_bots(folder: Path, count: int, sources: tuple[str, ...] = INSTANT) -> Path:
    (folder / "bots").mkdir(parents=True)
    for number in range(count):
        (folder / "bots" / f"bot{number:02}.py").write_text(sources[number % len(sources)])
    return folder


def arena(*arguments: object, python: str = sys.executable) -> list[str]:
    return [python, "-m", "arena", *map(str, arguments)]


def tournament(
    folder: Path,
    *options: object,
    prefix: tuple[str, ...] = (),
    python: str = sys.executable,
    watch_memory: bool = False,
    meanwhile: Callable[[], object] | None = None,
    every: float = 60,
) -> Measured:
    """Every so many seconds the command is suspended for `meanwhile`, whose time is taken off."""
    options = ("--sandbox", "strict", "--format", "json", *options)
    command = [*prefix, *arena("tournament", *options, python=python)]
    peaks, cpu_before, began = [0, 0], children_cpu(), time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        if watch_memory:
            threading.Thread(target=_watch, args=(process.pid, peaks), daemon=True).start()
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                stdout, stderr = process.communicate(timeout=every)
                break
            if meanwhile:
                paused, cpu = time.perf_counter(), children_cpu()
                with _suspended(process.pid):
                    meanwhile()
                began += time.perf_counter() - paused
                cpu_before += children_cpu() - cpu
    seconds = time.perf_counter() - began
    assert process.returncode == 0, stderr
    result = json.loads(stdout)
    assert not result["benched"] and not any(row["faults"] for row in result["ratings"]), stderr
    cpu = children_cpu() - cpu_before
    return Measured(folder, result["games"], result["decisions"], seconds, cpu, *peaks)


def children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def peak_resident(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@contextlib.contextmanager
def _suspended(pid: int) -> Iterator[None]:
    """The coordinator and its workers. Their bots soon have nothing to do."""
    coordinator = psutil.Process(pid)
    processes = [coordinator, *coordinator.children()]
    _signal(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(processes, signal.SIGCONT)


def _signal(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _watch(pid: int, peaks: list[int]) -> None:
    with contextlib.suppress(psutil.Error, OSError, IndexError):
        coordinator = psutil.Process(pid)
        for look in range(sys.maxsize):
            peaks[0] = peak_resident(pid)
            # Reading every process's pages is slow, and must not slow what runs during a pause.
            if look % 600 in (20, 40) and coordinator.status() != psutil.STATUS_STOPPED:
                total = 0
                for process in (coordinator, *coordinator.children(recursive=True)):
                    with contextlib.suppress(psutil.Error):
                        total += process.memory_full_info().pss
                peaks[1] = max(peaks[1], total)
            time.sleep(0.05)
