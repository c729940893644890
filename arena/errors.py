"""The exceptions whose messages are shown to the user.

When a bot fails in a game, no exception is raised. The failure is stored as a fault of that bot.
"""


class ArenaError(Exception):
    """The arena could not do what was asked. The message says why, and what to do about it."""


class HarnessError(ArenaError):
    """The arena itself, or the machine that it runs on, failed. No bot is blamed for this."""


class OptionError(ArenaError):
    """A command's option has a value that is not allowed, or conflicts with another option."""
