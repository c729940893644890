"""The interface through which a run reports its progress and warnings."""

from msgspec import Struct


class Progress(Struct, frozen=True):
    games: int  # played by this call
    total: int | None  # None if the run decides for itself when to stop
    status: str = ""  # such as the name of a slow bot


class Listener:
    """Receives a run's notices, warnings and progress. Override the methods that you need.

    By default they do nothing. Their text can come from a bot, so escape it before showing it.
    """

    def notice(self, text: str) -> None:
        pass

    def warning(self, text: str) -> None:
        pass

    def confirm(self, question: str) -> bool | None:
        """Ask the user a yes-or-no question. Return None if there is no user to ask."""
        return None

    def progress(self, progress: Progress) -> None:
        pass
