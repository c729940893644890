"""The time bank, which limits a bot's total thinking time in each game, like a chess clock."""

from collections.abc import Iterable, Sequence

from arena.records.causes import Cause


class TimeBank:
    def __init__(self, seconds: float, increment: float) -> None:
        self._full, self._increment = seconds, increment
        self._left: dict[int, float] = {}

    def left(self, game: int) -> float:
        """Return the seconds that the bot may use for its next move in the game with id `game`.

        That is what remains of its time for the whole game, plus the time added for each move.
        """
        return self._left.get(game, self._full) + self._increment

    def stamp(self, games: Sequence[int], lines: bytes) -> bytes:
        """Add the bot's remaining time to each request for a move in `lines`, and return them.

        `lines` has one JSON array per line, and `games` has the id of each line's game.
        """
        stamped = zip(lines.splitlines(), map(self.left, games), strict=True)
        return b"".join([b"%b,%.6f]\n" % (line[:-1], left) for line, left in stamped])

    def charge(self, games: Sequence[int], seconds: float, claimed: Sequence[float]) -> list[int]:
        """Subtract the time of one move from each game, and return the games that ran out of time.

        `seconds` is the measured total, and `claimed` is the time that the bot reports for each
        move. Each game is charged its claimed time in full, plus an equal share of any measured
        time that the bot did not report.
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
