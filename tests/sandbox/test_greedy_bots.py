"""Bots that take too much memory, disk or time, or that try to outlive their run."""

import contextlib
import signal
from pathlib import Path

import psutil
import pytest
from support.hosts import needs_sandbox
from support.project import faults, is_alive, wait_until

pytestmark = needs_sandbox

GREEDY = {
    "threads": """
        import threading, time
        threading.stack_size(65536)
        def play(view):
            for _ in range(200 - threading.active_count()):
                threading.Thread(target=time.sleep, args=[60], daemon=True).start()
            return view.legal[0]
        """,
    "shared memory": """
        import mmap
        block = mmap.mmap(-1, 200 << 20)
        def play(view):
            for page in range(0, len(block), 4096):
                block[page] = 1
            return view.legal[0]
        """,
    "large files": """
        import tempfile
        def play(view):
            for name in "abcd":
                open(f"{tempfile.gettempdir()}/{name}", "wb").write(bytes(30 << 20))
            return view.legal[0]
        """,
    "deleted files": """
        import tempfile
        held = [tempfile.TemporaryFile() for _ in range(4)]
        def play(view):
            for file in held:
                file.seek(0), file.write(bytes(30 << 20))
            return view.legal[0]
        """,
    "deep folders": """
        import os
        def play(view):
            os.chdir(os.environ["TMPDIR"])
            for _ in range(1500):
                os.makedirs("d", exist_ok=True), os.chdir("d")
            return view.legal[0]
        """,
}


@pytest.mark.parametrize("greed", GREEDY)
@pytest.mark.parametrize("sandbox", ["strict", "off"])
def test_what_the_kernel_cannot_bound_is_watched(project, greed, sandbox):
    project.bot("greedy", GREEDY[greed])
    limits = ("--memory", 150, "--move-time", 20, "--sandbox", sandbox)
    project.run("tournament", "greedy", "lowest", "--deals", 1, "--seed", "short", *limits)
    kinds = [fault["kind"] for fault in faults(project.games())]
    assert kinds == (["memory"] * 2 if sandbox == "strict" else [])


@pytest.mark.parametrize("sandbox", ["strict", "off"])
def test_a_bot_that_computes_off_its_turn_is_stopped(project, sandbox):
    project.bot("waiter", "import time\ndef play(v):\n    time.sleep(0.2)\n    return v.legal[0]")
    project.bot(
        "miner",
        """
        import hashlib, threading
        def mine():
            while True:
                hashlib.sha256(bytes(1 << 20))
        threading.Thread(target=mine, daemon=True).start()
        def play(view):
            return view.legal[0]
        """,
    )
    options = ("--workers", 1, "--sandbox", sandbox, "--trick-limit", 5, "--max-time", 60)
    with project.start("tournament", *options) as referee:

        def stopped_or_burning():
            for process in psutil.Process(referee.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if process.status() == psutil.STATUS_STOPPED:
                        return "stopped"
                    if sum(process.cpu_times()[:2]) > 1.5:
                        return "burning"
            return None

        try:
            found = wait_until(stopped_or_burning)
            if found == "burning":
                referee.send_signal(signal.SIGINT)
            # The warning comes with the match's result, some time after the bot is stopped.
            warned = any("miner used the CPU when" in line for line in referee.stderr)
        finally:
            referee.send_signal(signal.SIGINT)
        referee.communicate()
    assert (found, warned) == (("stopped", True) if sandbox == "strict" else ("burning", False))


STUBBORN = """
import ctypes, os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
libc = ctypes.CDLL(None)
libc.prctl(1, 0, 0, 0, 0)
def play(view):
    try:
        if os.fork():
            time.sleep(60)  # only the child leaves a mark, once it has escaped
        os.setsid()
    except OSError:
        pass
    open(os.environ["TMPDIR"] + f"/{os.getpid()}", "w").close()
    time.sleep(60)
    os._exit(0)
"""


@pytest.mark.parametrize(
    ("sandbox", "killed"), [("strict", "referee"), ("strict", "all of ours"), ("off", "referee")]
)
def test_no_bot_outlives_the_run(project, sandbox, killed):
    project.bot("stubborn", STUBBORN)
    options = ("--workers", 1, "--move-time", 60, "--sandbox", sandbox)
    with project.start("tournament", "stubborn", "lowest", *options) as started:
        referee = psutil.Process(started.pid)

        def stuck_bots():
            folders = set()
            for process in referee.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    folders.add(Path(process.cwd()).parent)
            marks = [m for f in folders if "pageone-arena-" in f.name for m in f.glob("*/[0-9]*")]
            return bool(marks)

        try:
            wait_until(stuck_bots)
            everyone = referee.children(recursive=True)
            (worker,) = referee.children()
            ours = [referee, worker, *worker.children()]
            for process in ours[: 1 if killed == "referee" else None]:
                process.suspend()
            for process in ours[: 1 if killed == "referee" else None]:
                process.kill()
        finally:
            started.kill()
    try:
        wait_until(lambda: not any(map(is_alive, ours)))
        if sandbox == "off":
            assert any(map(is_alive, everyone))
        else:
            wait_until(lambda: not any(map(is_alive, everyone)), seconds=10)
    finally:
        for process in filter(is_alive, everyone):
            process.kill()
