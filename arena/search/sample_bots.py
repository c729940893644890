"""Where the sample bots' files are, in a checkout or in an installed package."""

from pathlib import Path
from typing import Final

_PACKAGE: Final = Path(__file__).resolve().parent.parent

DEFAULT_SAMPLES: Final = ("chance", "counter", "highest", "lowest")


def sample_paths() -> dict[str, Path]:
    installed = _PACKAGE / "_samples"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "bots"
    paths = {name: folder / f"{name}.py" for name in DEFAULT_SAMPLES}
    paths |= {"searcher": folder / "_named/searcher.py", "learned": folder / "_named/learned"}
    return {name: path for name, path in paths.items() if path.exists()}
