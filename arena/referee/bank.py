"""The time bank: what is left of one player's thinking time, in each of its games."""

from collections.abc import Iterable, Sequence

from arena.records.causes import Cause


class TimeBank:
    def __init__(self, seconds: float) -> None:
        self._full = seconds
        self._left: dict[int, float] = {}

    def left(self, game: int) -> float:
        return self._left.get(game, self._full)

    def stamp(self, games: Sequence[int], lines: bytes) -> bytes:
        """Add `time_left` to each compact decision."""
        stamped = zip(lines.splitlines(), map(self.left, games), strict=True)
        return b"".join([b"%b,%.6f]\n" % (line[:-1], left) for line, left in stamped])

    def charge(self, games: Sequence[int], seconds: float, claimed: Sequence[float]) -> list[int]:
        """One move in each game took `seconds` in all. Gives the games that are overdrawn.

        The bot's own times only say where the time went. What they leave out is shared evenly.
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
        return Cause(
            "game_time",
            f"It used up its {self._full:g} s for the whole game. Think less when time_left is "
            "low, or raise --game-time.",
        )
