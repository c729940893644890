"""A lock on a file, which holds against other processes and against other threads."""

import errno
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

if sys.platform == "win32":
    from arena.system.windows import lock
else:
    from arena.system.posix import lock

# A POSIX lock is the whole process's, and goes when any of its threads closes the file.
_among_threads: dict[tuple[int, Path], threading.Lock] = {}


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Hold a lock on a file, which is created if needed.

    Raise `BlockingIOError` if the lock is taken and `wait` is false. The lock is released when this
    process ends for any reason, and no child process inherits it.
    """
    turn = _among_threads.setdefault((os.getpid(), path.resolve()), threading.Lock())
    with ExitStack() as stack:
        if turn.acquire(blocking=wait):
            stack.callback(turn.release)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            if lock(descriptor, wait):
                yield
                return
        raise BlockingIOError(errno.EAGAIN, "It is locked", str(path))
