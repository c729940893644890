"""Checks a bot's requirements.txt against the installed packages. Nothing is ever installed.

A bot may list more packages than it imports, so this check explains a failure but never causes one.
"""

import posixpath
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Final

import webencodings  # type: ignore[import-untyped,unused-ignore]
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.roster.limited import ReadingFailed, limited
from arena.text import clipped

FILE: Final = "requirements.txt"
_MOST_BYTES: Final = 64 << 10  # of all its requirements files together
_MOST_NAMED: Final = 8
_INCLUDE: Final = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")


def unmet_requirements(files: Mapping[str, bytes]) -> str:
    """Return a message about the packages that a bot's requirements.txt needs but cannot get.

    `files` are the bot's files, by path. Return "" if there is no problem.
    """
    if not any(path.lower() == FILE for path in files):
        return ""
    # Any small file could be named by -r. For a large file, it is enough to see that it is large.
    starts = {path: content[: _MOST_BYTES + 1] for path, content in files.items()}
    try:
        return limited(f"The bot's {FILE}", _unmet, starts)
    except ReadingFailed as error:
        return str(error)


def _unmet(files: Mapping[str, bytes]) -> str:
    own = {
        canonicalize_name(name.partition("-")[0].removesuffix(".py"))
        for name in {path.partition("/")[0] for path in files}
    }
    wanted: dict[str, str] = {}
    unclear = []
    for line in _lines(files):
        try:
            requirement = Requirement(line)
            applies = requirement.marker is None or requirement.marker.evaluate()
            brought = canonicalize_name(requirement.name) in own
            lack = _lack(requirement) if applies and not brought else None
        except (ValueError, KeyError, OSError, RecursionError):
            unclear.append(ascii(clipped(line, 80)))
            continue
        if lack:
            wanted[clipped(f"{requirement.name}{requirement.specifier}", 80)] = lack
    sentences = [_remedies(wanted)] if wanted else []
    if unclear:
        sentences.append(
            f"Its {FILE} has lines that cannot be checked, such as {unclear[0]}: "
            "write one package a line, as in numpy>=1.26."
        )
    return " ".join(sentences)


def _lines(files: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the package lines of requirements.txt in `files`, and of files it includes by -r."""
    paths, room = [path for path in files if path.lower() == FILE], _MOST_BYTES
    for path in paths:
        data = files[path]
        if (room := room - len(data)) < 0:
            yield f"all past {_MOST_BYTES >> 10} KB"
            return
        text = "\n".join(webencodings.decode(data, "utf-8")[0].splitlines())
        for written in text.replace("\\\n", " ").split("\n"):
            line = re.split(r"(?:^|\s)#|\s--", written.strip())[0].strip()
            if include := _INCLUDE.fullmatch(line):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(path), include[1]))
                if other not in files:
                    yield line
                elif other not in paths:
                    paths.append(other)
            elif line and not line.startswith("-"):
                yield line


def _lack(requirement: Requirement) -> str | None:
    """Return why a bot's Python package `requirement` is not met here, or None if it is met."""
    try:
        version = metadata.version(requirement.name)
    except metadata.PackageNotFoundError:
        return "not installed"
    fits = requirement.specifier.contains(version, prereleases=True)
    return None if fits else f"{version} is installed"


def _remedies(wanted: dict[str, str]) -> str:
    named = list(wanted)[:_MOST_NAMED]
    listed = ", ".join(f"{package} ({wanted[package]})" for package in named)
    more = f" and {len(wanted) - len(named)} more" if len(wanted) > len(named) else ""
    pip, packages = f"{shlex.quote(sys.executable)} -m pip install", shlex.join(named)
    return (
        f"Its {FILE} asks for {listed}{more}. You can include a small package in the bot: run "
        f"`pip install --target . {packages}` in the bot's folder. Or the person who "
        "runs the arena "
        f"can install it for all bots, with `{pip} {packages}`."
    )
