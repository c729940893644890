"""Processes on Windows. A job object bounds their memory, and ends them when its owner goes."""

import sys

assert sys.platform == "win32"

# ruff: noqa: E402
import _winapi
import ctypes
import os
import signal
import subprocess
import threading
import traceback
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import wintypes
from typing import TYPE_CHECKING, Any, Final

import psutil

if TYPE_CHECKING:
    from multiprocessing.connection import PipeConnection

__all__ = [
    *("FORKS", "HOSTS_EXITS", "STOP_SIGNALS", "OwnWaits", "allow_descriptors", "freeze"),
    *("inherited_connection", "limit_self", "most_processes", "request_stack", "run_as_batch"),
    *("CPU_STEP", "show_stack_on_request", "spawn_python", "usable_cores"),
]

CPU_STEP: Final = 1 / 64
FORKS: Final = False
STOP_SIGNALS: Final = (signal.SIGTERM, signal.SIGBREAK)
HOSTS_EXITS: Final = (0xC0000142,)  # STATUS_DLL_INIT_FAILED: none of its own code has run

_CREATE_SUSPENDED: Final = 0x4
_QUERY_THREAD: Final = 0x40
_EXTENDED_LIMITS: Final = 9
_JOB_MEMORY, _NO_CRASH_DIALOG, _KILL_ON_CLOSE = 0x200, 0x400, 0x2000
_MOST_SELECTED: Final = 512  # sockets that Python's select takes

_kernel32: Final = ctypes.WinDLL("kernel32", use_last_error=True)
_WINE: Final = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
_jobs: Final = weakref.WeakValueDictionary[int, "Job"]()


class _Limits(ctypes.Structure):  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    _fields_ = (
        ("user_times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("process_memory", ctypes.c_size_t),
        ("job_memory", ctypes.c_size_t),
        ("peaks", ctypes.c_size_t * 2),
    )


def _call(function: str, *arguments: object) -> int:
    """Call a kernel32 function that returns zero on failure, and raise `OSError` if it does."""
    widened = [ctypes.c_ssize_t(a) if isinstance(a, int) else a for a in arguments]
    if result := getattr(_kernel32, function)(*widened):
        return int(result)
    raise ctypes.WinError(ctypes.get_last_error())


class Job(subprocess.Popen[bytes]):
    """A process and all that it starts. None of them outlives `kill`, this object or this process.

    `memory` is the limit in bytes for all of them together. The new process inherits `handles`, and
    no other handles.
    """

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        handles: Sequence[int],
        flags: int,
        memory: int = 0,
        **options: Any,
    ) -> None:
        if command[0] == sys.executable:
            # In a virtual environment that is a stand-in, whose child would go unmeasured.
            command = [getattr(sys, "_base_executable", sys.executable), *command[1:]]
            if command[0] != sys.executable:
                env = {**env, "__PYVENV_LAUNCHER__": sys.executable}
        self._job = _call("CreateJobObjectW", None, None)
        # Windows closes the handle at exit, and other exit handlers may still call `kill`.
        weakref.finalize(self, _winapi.CloseHandle, self._job).atexit = False
        limits = _Limits(flags=_KILL_ON_CLOSE | _NO_CRASH_DIALOG, job_memory=memory)
        limits.flags |= _JOB_MEMORY if memory else 0
        size = ctypes.sizeof(limits)
        _call("SetInformationJobObject", self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size)
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        super().__init__(
            command,
            env=env,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(handles)}),
            creationflags=flags | _CREATE_SUSPENDED,  # or it could start another before it is in
            **options,
        )
        handle = int(self._handle)  # type: ignore[attr-defined]
        self._clock = "GetProcessTimes", handle
        try:
            _call("AssignProcessToJobObject", self._job, handle)
            if _WINE:  # asked about any process, it gives the caller's times
                first = psutil.Process(self.pid).threads()[0].id
                self._clock = "GetThreadTimes", _call("OpenThread", _QUERY_THREAD, False, first)
                weakref.finalize(self, _winapi.CloseHandle, self._clock[1])
        except OSError:
            super().kill()
            raise
        _jobs[self.pid] = self
        freeze(self.pid, False)

    def cpu_seconds(self) -> float:
        _, _, kernel, user = times = [ctypes.c_int64() for _ in range(4)]
        _call(*self._clock, *map(ctypes.byref, times))
        return (kernel.value + user.value) / 1e7

    def kill(self) -> None:
        _call("TerminateJobObject", self._job, 1)


def cpu_seconds(pid: int) -> float:
    with suppress(psutil.Error, OSError):
        job = _jobs.get(pid)
        return job.cpu_seconds() if job else sum(psutil.Process(pid).cpu_times()[:2])
    return 0.0


def spawn_python(arguments: Sequence[str]) -> tuple[Job, "PipeConnection"]:
    """Start a new Python process with a hidden console, so that Ctrl-C does not reach it."""
    from multiprocessing import Pipe

    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, *arguments, str(theirs.fileno())]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        flags = subprocess.CREATE_NO_WINDOW
        return Job(command, os.environ, [theirs.fileno()], flags, **streams), ours


def inherited_connection(argument: str) -> "PipeConnection":
    from multiprocessing.connection import PipeConnection

    return PipeConnection(int(argument))


def limit_self(memory: int, seconds: float) -> None:
    pass  # the process that started this one watches it, and its job ends with that process


def run_as_batch() -> None:
    pass


def freeze(pid: int, frozen: bool) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        (process.suspend if frozen else process.resume)()


def _stack_event(pid: int) -> int:
    return _call("CreateEventW", None, False, False, f"pageone-arena-stack-{pid}")


def show_stack_on_request() -> None:
    """Start a thread that prints this thread's call stack when `request_stack` asks for it.

    A thread is needed because Windows has no signal for that.
    """
    event, main = _stack_event(os.getpid()), threading.get_ident()

    def show() -> None:
        _winapi.WaitForSingleObject(event, _winapi.INFINITE)
        lines = [
            f'  File "{frame.f_code.co_filename}", line {line} in {frame.f_code.co_name}\n'
            for frame, line in traceback.walk_stack(sys._current_frames()[main])
        ]
        text = "".join(["Stack (most recent call first):\n", *lines[:100]])
        os.write(2, text.encode(errors="backslashreplace"))

    threading.Thread(target=show, daemon=True).start()


def request_stack(pid: int) -> None:
    event = _stack_event(pid)
    _call("SetEvent", event)
    _winapi.CloseHandle(event)


class OwnWaits:
    continued = -1.0

    def sleeps(self) -> int:
        return 0

    def queued(self) -> float | None:
        return None


def usable_cores() -> int:
    return min(os.cpu_count() or 1, 60)  # one call can wait for only so many pipes


def most_processes() -> int | None:
    return None


def allow_descriptors(wanted: int) -> int:
    return _MOST_SELECTED
