"""The sample bots: their names, the levels among them, and where their files are."""

from pathlib import Path
from typing import Final

_PACKAGE: Final = Path(__file__).resolve().parent.parent

DEFAULT_SAMPLES: Final = ("chance", "counter", "highest", "lowest")
"""The samples that `arena init` copies, and that play when there is no bots folder."""

LEVELS: Final = {
    "chance": "Plays a random legal card.",
    "starter": "Leads its highest card, and wins a trick with the lowest card that can.",
    "apprentice": "Leads from the suit in which it holds the most cards.",
    "counter": "Counts cards, and leads a suit that another player had to draw for.",
    "learned": "Uses a small neural network that was trained against counter.",
    "champion": "Estimates the other hands, and uses a network trained against strong bots.",
}
"""The ladder of opponents, weakest first. Each name has a sentence that says how the bot plays."""

# These samples play only when a command names them.
_NAMED_ONLY: Final = {
    "starter": "starter.py",
    "apprentice": "apprentice.py",
    "searcher": "searcher.py",
    "learned": "learned",
    "champion": "champion",
}


def sample_paths() -> dict[str, Path]:
    """Return each sample bot's file or folder by name, in a checkout or an installed package."""
    installed = _PACKAGE / "_samples"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "bots"
    paths = {name: folder / f"{name}.py" for name in DEFAULT_SAMPLES}
    paths |= {name: folder / "_named" / file for name, file in _NAMED_ONLY.items()}
    return {name: path for name, path in paths.items() if path.exists()}
