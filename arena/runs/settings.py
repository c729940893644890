"""Names in arena.toml that both the commands and the library go by."""

from pathlib import Path
from typing import Final

FILE: Final = Path("arena.toml")
TRUST: Final = "trust-my-bots"
