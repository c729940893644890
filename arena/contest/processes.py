"""Starts and stops a contest's child processes. None outlives the process that started it."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Final

LADDER_NICENESS: Final = 5
"""The ladder runs at a lower priority than the site and the checks of uploads."""
PRACTICE_NICENESS: Final = 8
"""Practice runs and comparisons run at a lower priority than the ladder."""


def start(name: str, job: Callable[[], object]) -> BaseProcess:
    """Fork a process called `name` that calls `job`, and return the process.

    `job` must not use a database connection that the caller has open.
    """
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_run, args=(job, os.getpid()), name=name)
    process.start()
    return process


def stop(process: BaseProcess) -> None:
    """Kill one of the contest server's child processes at once.

    Nothing is lost, because such a process keeps all lasting data in the database.
    """
    process.kill()
    process.join()
    process.close()


def _run(job: Callable[[], object], parent: int) -> None:
    # Imported here, so that other systems can import this module and explain why they cannot host.
    from arena.sandbox.linux.kernel import die_with_parent

    for request_to_stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(request_to_stop, signal.SIG_IGN)  # the first process handles these
    die_with_parent()
    if os.getppid() == parent:  # or the parent died just before that call
        job()
