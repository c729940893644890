"""Lists the bots in a folder, and the samples that come with the product."""

import os
from pathlib import Path
from typing import Final

from arena.errors import ArenaError
from arena.roster.bundle import MAIN_FILE, MANIFEST, Bundle
from arena.search.sample_bots import DEFAULT_SAMPLES as DEFAULT_SAMPLES
from arena.search.sample_bots import sample_paths as sample_paths

# In a checkout the samples are in bots/, where anyone may edit them. Only these versions are
# trusted.
SAMPLE_DIGESTS: Final = {
    "apprentice": "541abd43370e877bebd8ed11de213b61b448a117bd6adbd5460a44beea2f73e9",
    "champion": "14cb516cc787097e371a6e1a78eab716a70c4102b2d4941c3bcd8da1904cc14c",
    "chance": "2f21d4f3ccf4da2c0b3c527f5b356bf1a656b9623b53c440b8278a057b8e673a",
    "counter": "5d94e898ea0579244d17324ad1096af1da28a6c54b713ee899faae088d6b5b3f",
    "highest": "f862a4301a51c9c9478d16acc86686bf57f7652fd077a43824fbebd0113cbec3",
    "learned": "63a4b384d353b8498d3e313cfbf9a7f7432e959a92072ae7087c9911f3e6c675",
    "lowest": "2d2f191e9b695efa8be50b37915d5d980859be93349adc6d04a88d78b72f65fc",
    "searcher": "bb921e25329490f5be625741311553334b9dfc5601c5ac5b01f8ec208b69ebfe",
    "starter": "0621438bd9fa8c9cd6d69f7fe59e5e92ff445e9875d3ea1f16f258d9407c68a6",
}


def find_bots(folder: Path) -> dict[str, Path]:
    """Return the path of each bot in `folder`, by the bot's name. A bot is a file or a folder."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise ArenaError(
            f"Cannot read the bots folder {folder}: {error.strerror}. Check --bots."
        ) from None
    found: dict[str, Path] = {}
    for path in entries:
        if path.name.startswith(("_", ".")) or not (path.is_dir() or path.suffix == ".py"):
            continue
        name = os.fsencode(path.name if path.is_dir() else path.stem).decode(errors="replace")
        if name in found and _looks_like_bot(found[name]):
            raise ArenaError(
                f"Two bots are called {name}: {found[name]} and {path}. Rename or remove one."
            )
        found[name] = path
    return found


def copy_samples(folder: Path) -> list[str]:
    """Copy the default sample bots into `folder`, and return the names of those copied.

    A sample that `folder` already has is skipped.
    """
    folder.mkdir(parents=True, exist_ok=True)
    missing = [name for name in DEFAULT_SAMPLES if name not in find_bots(folder)]
    for name in missing:
        (folder / f"{name}.py").write_bytes(sample_paths()[name].read_bytes())
    return missing


def is_unchanged_sample(bundle: Bundle) -> bool:
    return bundle.digest in SAMPLE_DIGESTS.values()


def _looks_like_bot(path: Path) -> bool:
    return not path.is_dir() or (path / MAIN_FILE).exists() or (path / MANIFEST).exists()
