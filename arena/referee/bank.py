"""The time bank: how much thinking time one player has left in each of its games."""

from collections.abc import Iterable, Sequence

from arena.records.causes import Cause


class TimeBank:
    def __init__(self, seconds: float, increment: float) -> None:
        self._full, self._increment = seconds, increment
        self._left: dict[int, float] = {}

    def left(self, game: int) -> float:
        """Return the seconds that the next decision may take, which include its increment."""
        return self._left.get(game, self._full) + self._increment

    def stamp(self, games: Sequence[int], lines: bytes) -> bytes:
        """Add `time_left` to each compact decision."""
        stamped = zip(lines.splitlines(), map(self.left, games), strict=True)
        return b"".join([b"%b,%.6f]\n" % (line[:-1], left) for line, left in stamped])

    def charge(self, games: Sequence[int], seconds: float, claimed: Sequence[float]) -> list[int]:
        """Charge one move in each game, `seconds` in all. Return the games that are overdrawn.

        The times that the bot claims only say where the time went. The rest is shared evenly.
        """
        unclaimed = max(0.0, seconds - sum(claimed)) / len(games)
        for game, own in zip(games, claimed, strict=True):
            self._left[game] = self.left(game) - own - unclaimed
        return [game for game in games if self._left[game] < 0]

    def forget(self, games: Iterable[int]) -> None:
        for game in games:
            self._left.pop(game, None)

    @property
    def used_up(self) -> Cause:
        increment = f", plus {self._increment:g} s for each move" * bool(self._increment)
        return Cause(
            "game_time",
            f"The bot used up its time bank of {self._full:g} s for the whole game{increment}. "
            "Make it think less when view.time_left is low.",
        )
