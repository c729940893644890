"""Groups faults by cause, and names a cause without repeating anything that a bot wrote."""

import builtins
import re
from collections.abc import Iterable
from typing import Final

from msgspec import Struct

from arena.game.events import FaultKind
from arena.referee import bench
from arena.results.store.highlights import StoredFault
from arena.results.store.runs import Entry

_KINDS: Final[dict[FaultKind, str]] = {
    "crash": "Crashed",
    "timeout": "Ran out of time",
    "memory": "Ran out of memory",
    "illegal": "Made an illegal move",
    "protocol": "Broke the protocol",
}
_PYTHONS_OWN: Final = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
)
_FRAME: Final = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)
_EXCEPTION: Final = re.compile(r"^([A-Za-z_][\w.]*)(?::|$)", re.MULTILINE)
_PARTICULARS: Final = re.compile(r"'[^']*'|\b([2-9TJQKA]?[CDHS]|JK)\b|\d+")
_KEPT_FAILING: Final = bench.reason("", "").partition(". ")[0]


class Cause(Struct):
    title: str
    detail: str | None  # of the example; None unless tracebacks were asked for
    game: int  # the example: the shortest game, which is the easiest to follow
    count: int = 0


def fault_title(kind: FaultKind, detail: str) -> str:
    return _KINDS[kind] + (_with_exception(detail) if kind == "crash" else "")


def bench_title(entry: Entry) -> str:
    reason = entry.benched or ""
    if entry.entrant is None:
        return "Its files could not be read as a bot"
    if reason.startswith(_KEPT_FAILING):
        return _KEPT_FAILING.capitalize()
    return f"It failed to start{_with_exception(reason)}"


def by_cause(faults: Iterable[StoredFault], *, tracebacks: bool) -> list[Cause]:
    """The commonest first. Causes that only their tracebacks tell apart are one without them."""
    causes: dict[tuple[str, str], Cause] = {}
    for fault in sorted(faults, key=lambda fault: fault.events):
        title = fault_title(fault.kind, fault.detail)
        key = (title, _origin(fault.detail) if tracebacks else "")
        if key not in causes:
            causes[key] = Cause(title, fault.detail if tracebacks else None, fault.game)
        causes[key].count += 1
    return sorted(causes.values(), key=lambda cause: -cause.count)


def _with_exception(detail: str) -> str:
    """Only Python's own exceptions are named: any other name is the bot's text."""
    after_frames = max((frame.end() for frame in _FRAME.finditer(detail)), default=0)
    found = _EXCEPTION.search(detail, after_frames)
    return f" with {found[1]}" if found and found[1] in _PYTHONS_OWN else ""


def _origin(detail: str) -> str:
    """The line that failed, or else the first sentence without its cards and numbers."""
    if frames := _FRAME.findall(detail):
        return ":".join(frames[-1])
    return _PARTICULARS.sub("", re.split(r"\. |\n", detail, maxsplit=1)[0])
