"""Why an entrant's request is turned down. The texts are for the entrant, and name no path."""

from arena.errors import ArenaError


class Refused(ArenaError):
    """The request itself is wrong."""


class Closed(Refused):
    """It comes too late."""


class TooMany(Refused):
    """It may be tried again later."""
