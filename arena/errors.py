"""Failures that are reported to a person. A bot's own failure is a fault, never one of these."""


class ArenaError(Exception):
    """A job could not be done. The message names the cause and the remedy."""


class HarnessError(ArenaError):
    """The arena or its host failed. Never scored against a bot."""


class OptionError(ArenaError):
    """An option has a value that is not allowed, or does not go with another option."""
