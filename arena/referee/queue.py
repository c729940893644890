"""Games that wait for one bot process, each with the decision that it is to be asked."""

from collections.abc import Container
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.referee.live import LiveGame


class Queue:
    """The decisions share one buffer. As separate objects, each would be a cache miss to send."""

    __slots__ = ("games", "lines")

    def __init__(self) -> None:
        self.games: list[LiveGame] = []
        self.lines = bytearray()

    def __len__(self) -> int:
        return len(self.games)

    def add(self, game: "LiveGame", line: bytes) -> None:
        self.games.append(game)
        self.lines += line

    def extend(self, other: "Queue") -> None:
        self.games += other.games
        self.lines += other.lines

    def take(self, count: int) -> "Queue":
        """Remove that many from the front, or all that there are."""
        front = Queue()
        if count >= len(self.games):
            front.games, self.games = self.games, front.games
            front.lines, self.lines = self.lines, front.lines
            return front
        end = 0
        for _ in range(count):
            end = self.lines.index(b"\n", end) + 1
        front.games, front.lines = self.games[:count], self.lines[:end]
        del self.games[:count], self.lines[:end]
        return front

    def keep_only(self, wanted: Container["LiveGame"]) -> None:
        old = self.take(len(self.games))
        for game, line in zip(old.games, bytes(old.lines).splitlines(keepends=True), strict=True):
            if game in wanted:
                self.add(game, line)
