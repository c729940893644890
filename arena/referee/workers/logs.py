"""One log file for the referee and all its workers."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Final

from multiprocessing_logging import MultiProcessingHandler

_FORMAT: Final = "%(asctime)s %(processName)s %(levelname)s %(message)s"
_MAX_BYTES: Final = 10 << 20


class _LogFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the database's error tells the user; a lost log line need not."""


@contextmanager
def log_to(path: Path) -> Iterator[None]:
    """Workers that are forked inside this block log to `path` too.

    The queue between them has no bound, so nothing that a bot prints is ever logged.
    """
    file = _LogFile(path, "a", _MAX_BYTES, 1, "utf-8", delay=True, errors="backslashreplace")
    file.setFormatter(logging.Formatter(_FORMAT))
    # Not install_mp_handler: it refuses wherever fork is not the *default* start method.
    handler = MultiProcessingHandler("arena-log", file)
    if sys.platform == "darwin":  # the handler closes by qsize, which macOS does not have
        handler.queue.qsize = lambda: int(not handler.queue.empty())
    logger = logging.getLogger("arena")
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        # The handler's thread notices that it is closed only after a record, or after 0.2 s.
        # A worker that was killed in mid-record would keep it waiting for ever.
        handler._is_closed = True
        logger.info("closing the log")
        handler._receive_thread.join(0.3)
        handler.queue.cancel_join_thread()
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
        file.close()
