"""The code that every student is given: the starters of `arena new`, and the sample bots."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Final

from msgspec import structs

from arena.roster.bundle import Bundle, freeze
from arena.roster.discover import find_bots, sample_paths
from arena.roster.likeness import fingerprint
from arena.roster.scaffold import LANGUAGES, new_bot

STARTER: Final = "starter"
"""As a baseline, the Python bot that `arena new` writes, unless the folder has one of that name."""


@cache
def starters() -> list[Bundle]:
    with tempfile.TemporaryDirectory() as folder:
        for language in LANGUAGES:
            new_bot(Path(folder), language, language)
        return [freeze(name, path) for name, path in find_bots(Path(folder)).items()]


def python_starter() -> Bundle:
    return structs.replace(next(b for b in starters() if b.name == "python"), name=STARTER)


@cache
def samples() -> list[Bundle]:
    return [freeze(name, path) for name, path in sample_paths().items()]


@cache
def handouts() -> dict[bytes, str]:
    """What to call each, by its fingerprint."""
    found = {fingerprint(bundle): f"the sample {bundle.name}" for bundle in samples()}
    return found | {fingerprint(bundle): "the starter" for bundle in starters()}
