"""Starts a new bot from a template."""

import re
from pathlib import Path
from typing import Final

from arena import system
from arena.errors import ArenaError
from arena.roster.bundle import MANIFEST
from arena.roster.discover import find_bots

# Each language's template. Python's ends in .txt, because it is not a module of this package.
LANGUAGES: Final = {"python": "bot.py.txt", "javascript": "bot.js", "c": "bot.c"}

_TEMPLATES: Final = Path(__file__).with_name("templates")
_NAME: Final = re.compile(r"[^\W_][\w.-]{0,59}")


def new_bot(folder: Path, name: str, language: str) -> Path:
    """Write a working starter bot `name` in the programming `language` into `folder`.

    Return the file that its author should edit. Nothing is overwritten.
    """
    if language == "python":
        name = name.removesuffix(".py")
    check_new_name(folder, name)
    folder.mkdir(parents=True, exist_ok=True)
    template, source = _TEMPLATES / language, LANGUAGES[language]
    try:
        if language == "python":
            return _copy(template / source, folder / f"{name}.py")
        (folder / name).mkdir()
        _copy(template / MANIFEST, folder / name / MANIFEST)
        return _copy(template / source, folder / name / source)
    except FileExistsError as error:
        raise _name_taken(error.filename) from None


def check_new_name(folder: Path, name: str) -> None:
    """Raise `ArenaError` unless a new bot in `folder` can have this name."""
    if not _NAME.fullmatch(name) or name.endswith(".py"):
        raise ArenaError(
            f"{name[:70]!r} cannot name a bot. Use up to 60 letters, digits, - and _, starting "
            "with a letter or digit, as in mybot."
        )
    if problem := system.windows_name_problem(name):
        raise ArenaError(f"{problem}. Choose another name.")
    # Where letter case is ignored, as on Windows and macOS, these would be one bot.
    for bot, path in find_bots(folder).items() if folder.exists() else ():
        if bot.casefold() == name.casefold():
            raise _name_taken(path)


def _name_taken(path: Path) -> ArenaError:
    return ArenaError(f"{path} exists already, and was left as it is. Choose another name.")


def _copy(template: Path, target: Path) -> Path:
    with target.open("xb") as file:
        file.write(template.read_bytes())
    return target
