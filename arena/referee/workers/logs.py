"""One log file for the coordinator and all its workers."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Final

from multiprocessing_logging import MultiProcessingHandler

_FORMAT: Final = "%(asctime)s %(processName)s %(levelname)s %(message)s"
_MAX_BYTES: Final = 10 << 20

_logger: Final = logging.getLogger("arena")
# Threads may each play a run of their own. A forked worker inherits its thread's value.
_path: Final = ContextVar[Path | None]("log", default=None)
_settings: list[tuple[int, bool]] = []  # for each open log, the logger's before any was open
_changing: Final = threading.Lock()


class _LogFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore a failure to write the log. A full disk is reported by the database's writes."""


class _SharedFile(logging.Handler):
    """A log handler that opens the file only while it writes a line.

    Windows cannot rotate a file that another process has open.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.setFormatter(logging.Formatter(_FORMAT))

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError), self._path.open("ab") as file:
            file.write(f"{self.format(record)}\n".encode(errors="backslashreplace"))


def current_path() -> Path | None:
    return _path.get()


def append_to(path: Path | None) -> None:
    """Send this process's log to `path`. Workers that were not forked must call this."""
    _logger.addHandler(_SharedFile(path) if path else logging.NullHandler())
    _logger.setLevel(logging.INFO)


@contextmanager
def _logging_by(handler: logging.Handler, path: Path) -> Iterator[None]:
    handler.addFilter(lambda _: _path.get() in (path, None))
    token = _path.set(path)
    with _changing:
        _settings.append(_settings[0] if _settings else (_logger.level, _logger.propagate))
        _logger.addHandler(handler)
        _logger.setLevel(logging.INFO)
        _logger.propagate = False
    try:
        yield
    finally:
        _path.reset(token)
        with _changing:
            _logger.removeHandler(handler)
            level, propagate = _settings.pop()
            if not _settings:
                _logger.setLevel(level)
                _logger.propagate = propagate


@contextmanager
def log_to(path: Path) -> Iterator[None]:
    """Write the arena's log to `path` inside the block, including the log of forked workers.

    The queue between the processes has no size limit, so never log what a bot prints.
    """
    file = _LogFile(path, "a", _MAX_BYTES, 1, "utf-8", delay=True, errors="backslashreplace")
    file.setFormatter(logging.Formatter(_FORMAT))
    # Not install_mp_handler: it refuses wherever fork is not the *default* start method.
    handler = MultiProcessingHandler("arena-log", file)
    with closing(file), _logging_by(handler, path.absolute()):
        try:
            yield
        finally:
            # The handler's thread notices that it is closed only after a record, or after 0.2 s.
            # A worker that was killed in mid-record would keep it waiting for ever.
            handler._is_closed = True
            _logger.info("closing the log")
            handler._receive_thread.join(0.3)
            handler.queue.cancel_join_thread()
