"""The name of the settings file arena.toml, and of its setting that trusts the user's own bots."""

from pathlib import Path
from typing import Final

FILE: Final = Path("arena.toml")
TRUST: Final = "trust-my-bots"
