"""Python cannot ask the CPU to fetch memory ahead. prefetch.pyx is the form that does."""

from collections.abc import Iterable

from arena.referee.live import LiveGame


def prefetching(games: list[LiveGame]) -> Iterable[LiveGame]:
    return games
