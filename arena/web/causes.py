"""Groups a bot's faults by cause."""

from collections.abc import Iterable

from msgspec import Struct

from arena.results.store.highlights import StoredFault


class FaultGroup(Struct):
    """All of a bot's faults that have the same cause, with one game as an example."""

    title: str
    fix: str
    detail: str | None  # the example's traceback, or None if tracebacks are private
    game: int  # the example: the shortest game, which is the easiest to follow
    seat: int
    count: int = 0


def by_cause(faults: Iterable[StoredFault], *, tracebacks: bool) -> list[FaultGroup]:
    """Group faults by their cause, and return the groups with the most common first.

    With `tracebacks`, the same error on two different lines of code makes two groups.
    """
    groups: dict[tuple[str, str], FaultGroup] = {}
    for fault in sorted(faults, key=lambda fault: fault.events):
        cause = fault.cause
        key = (cause.title, cause.origin if tracebacks else "")
        if key not in groups:
            detail = cause.detail if tracebacks else None
            groups[key] = FaultGroup(cause.title, cause.fix, detail, fault.game, fault.seat)
        groups[key].count += 1
    return sorted(groups.values(), key=lambda group: -group.count)
