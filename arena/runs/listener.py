"""How a run tells its caller what is going on."""

from msgspec import Struct


class Progress(Struct, frozen=True):
    games: int  # played by this call
    total: int | None  # None if the run decides for itself when to stop
    status: str = ""  # such as the name of a slow bot


class Listener:
    """Hears nothing. Override what you want to hear. Text may hold anything that a bot sent."""

    def notice(self, text: str) -> None:
        pass

    def warning(self, text: str) -> None:
        pass

    def confirm(self, question: str) -> bool | None:
        """A person's yes or no, or None if there is nobody to ask."""
        return None

    def progress(self, progress: Progress) -> None:
        pass
