"""Picks this system's code for starting and confining a bot."""

import sys

if sys.platform == "win32":
    from arena.sandbox.windows import JobStarter as starter
    from arena.sandbox.windows import forbids_moves, missing
else:
    from arena.sandbox.forking import ForkingStarter as starter
    from arena.sandbox.linux import forbids_moves, missing

__all__ = ["forbids_moves", "missing", "starter"]
