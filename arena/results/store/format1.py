"""Helps to migrate databases of format 1, which stored the cause of a fault only as text.

These functions work out the kind of cause from that text.
"""

import re
from typing import Final

from arena.records.causes import Cause, CauseKind

_FRAME: Final = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)
_EXCEPTION: Final = re.compile(r"^([A-Za-z_][\w.]*)(?::|$)", re.MULTILINE)
_FAULTS: Final[dict[str, CauseKind]] = {
    "crash": "exception",
    "timeout": "move_time",
    "memory": "memory",
    "illegal": "illegal_move",
    "protocol": "protocol",
}
_OPENINGS: Final[dict[str, CauseKind]] = {
    "Its process ": "died",
    "play returned ": "not_a_move",
    "it kept hanging or dying": "kept_failing",
    "not a bot: it defines neither": "no_play",
    "It was not ready within": "start_time",
    "its build ": "build",
    "bot.toml": "manifest",
}


def fault_cause(kind: str, detail: str) -> Cause:
    return _read(detail, _FAULTS[kind]) if kind != "memory" else Cause("memory", detail)


def bench_cause(detail: str, *, readable: bool) -> Cause:
    return _read(detail, "load_failed") if readable else Cause("unreadable", detail)


def _read(detail: str, otherwise: CauseKind) -> Cause:
    kind = next((kind for text, kind in _OPENINGS.items() if detail.startswith(text)), otherwise)
    frames = list(_FRAME.finditer(detail))
    raised = _EXCEPTION.search(detail, frames[-1].end() if frames else 0)
    exception = raised[1] if raised and kind in ("exception", "load_failed") else ""
    return Cause.of(kind, detail, exception, ":".join(frames[-1].groups()) if frames else "")
