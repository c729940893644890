"""Why an entrant's request is turned down. The texts are for the entrant, and name no path."""

from arena.errors import ArenaError


class Refused(ArenaError):
    """The request itself is wrong."""

    status = 400  # in HTTP


class Unknown(Refused):
    """Its token or join code is wrong."""

    status = 401


class Closed(Refused):
    """It comes too late."""

    status = 403


class TooLarge(Refused):
    status = 413


class TooMany(Refused):
    """It may be tried again later."""

    status = 429

    def __init__(self, text: str, seconds: int = 10) -> None:
        super().__init__(text)
        self.seconds = seconds  # from which that is worth it
