"""The further processes of a contest. None outlives the one that started it."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Final

YIELDING: Final = 5
"""The niceness of play that can wait, so that pages and checks get the cores first."""
_LOOK_EVERY: Final = 0.1  # seconds


def start(name: str, job: Callable[[], object]) -> BaseProcess:
    """It is forked, so it must not touch a database that the caller has open."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_run, args=(job, os.getpid()), name=name)
    process.start()
    return process


def stop(process: BaseProcess) -> None:
    """All that matters is in the database, so there is nothing to wait for."""
    process.kill()
    process.join()
    process.close()


def _run(job: Callable[[], object], parent: int) -> None:
    for request_to_stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(request_to_stop, signal.SIG_IGN)  # it is for the first process to handle
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    job()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_LOOK_EVERY)
    os._exit(1)
