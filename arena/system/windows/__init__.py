"""Implements `arena.system` for Windows. `posix` documents each name."""

import sys

assert sys.platform == "win32"

# ruff: noqa: E402, F403
from arena.system.windows.files import *
from arena.system.windows.processes import *
from arena.system.windows.streams import *
