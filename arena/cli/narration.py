"""The names of `arena.workbench.narration`, for the commands that import them from here."""

from arena.workbench.narration import *  # noqa: F403
