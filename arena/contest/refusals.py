"""The reasons for turning down an entrant's request. The texts are shown to the entrant."""

from arena.errors import ArenaError


class Refused(ArenaError):
    """An error for a request that the contest's site will not carry out, such as a bad name."""

    status = 400  # in HTTP


class Unknown(Refused):
    """The entrant's sign-in token, or the code for joining the contest, is wrong."""

    status = 401


class Closed(Refused):
    """The contest is closed or full."""

    status = 403


class TooLarge(Refused):
    """The upload is larger than the contest allows."""

    status = 413


class TooMany(Refused):
    """A rate limit has been reached. The request may be sent again after `seconds`."""

    status = 429

    def __init__(self, text: str, seconds: int = 10) -> None:
        super().__init__(text)
        self.seconds = seconds


class Unavailable(TooMany):
    """The contest's database is locked or full, so nothing could be saved."""

    status = 503
