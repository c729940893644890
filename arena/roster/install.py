"""Writes a bot into the bots folder, replacing the bot of that name.

Dot-files that are in no version, such as .git, are never changed. Nothing is written through a
link.
"""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.roster.bundle import Bundle, UnusableBot, files_in, freeze


def occupants(folder: Path, bundle: Bundle) -> list[Bundle]:
    """Return the bots in `folder` that installing `bundle` would replace.

    The caller can then store them first. Raise `ArenaError` if something is in the way that cannot
    be stored as a version.
    """
    file, home = _places(folder, bundle.name)
    for path, fits in ((file, file.is_file), (home, home.is_dir)):
        if path.is_symlink():
            raise ArenaError(
                f"{path} is a link, and the arena does not write through links. Remove the link."
            )
        if path.exists() and not fits():
            raise ArenaError(f"{path} is in the way of the bot's files. Move it somewhere else.")
    for relative in bundle.files:
        target = home / relative
        if target.is_dir() and not target.is_symlink() and _holds_dot_files(target):
            raise ArenaError(
                f"The folder {target} holds dot-files, and a file of the bot would replace it. "
                "Move the folder somewhere else."
            )
    try:
        versioned = files_in(home, follow_links=False) if home.is_dir() else {}
        for relative in bundle.files:
            _refuse_to_lose(home, relative, versioned)
        present = [file] * file.exists() + [home] * bool(versioned)
        return [freeze(bundle.name, path) for path in present]
    except UnusableBot as error:
        raise ArenaError(
            f"The present files of {bundle.name} cannot be stored, so they were left as they are. "
            f"Move them away, or fix this problem: {error}"
        ) from None


def install(folder: Path, bundle: Bundle) -> Path:
    """Write the bot `bundle` into `folder`, and return the path of its file or folder.

    Any bot of the same name is overwritten, so first store the bots that `occupants` returns.
    """
    file, home = _places(folder, bundle.name)
    if home.is_dir():
        for relative, path in files_in(home, follow_links=False).items():
            if path.is_symlink() or relative not in bundle.files:
                path.unlink()
        _prune(home)
    # A single file has the same version inside a folder, so it stays there if dot-files are too.
    if bundle.single_file and not (home.is_dir() and _holds_dot_files(home) and not file.exists()):
        ((relative, content),) = bundle.files.items()
        write_whole(file, content, executable=relative in bundle.executable)
        if home.is_dir():
            (home / relative).unlink(missing_ok=True)
            with suppress(OSError):
                home.rmdir()
        return file
    for relative, content in bundle.files.items():
        write_whole(home / relative, content, executable=relative in bundle.executable)
    file.unlink(missing_ok=True)
    return home


def _places(folder: Path, name: str) -> tuple[Path, Path]:
    if name.startswith(("_", ".")) or PurePosixPath(name).parts != (name,) or "\0" in name:
        raise ArenaError(
            f"{name!r} cannot name a bot: a name has no / in it, and does not start "
            "with _ or a dot."
        )
    return folder / f"{name}.py", folder / name


def _refuse_to_lose(home: Path, relative: str, versioned: dict[str, Path]) -> None:
    """Raise `ArenaError` if writing `home / relative` would destroy a file that cannot be restored.

    `home` is the bot's folder. `versioned` has the files in it that a stored version includes, by
    relative path.
    """
    for step in (*reversed(PurePosixPath(relative).parents[:-1]), PurePosixPath(relative)):
        if str(step) in versioned:
            return
        if (home / step).is_symlink() or (home / step).is_file():
            raise ArenaError(
                f"{home / step} would be overwritten, and no stored version has a copy of it. "
                "Move it somewhere else."
            )


def _holds_dot_files(home: Path) -> bool:
    return any(home.rglob(".*"))


def _prune(home: Path) -> None:
    """Delete the .pyc files in the __pycache__ folders under `home`, and any empty folders.

    Otherwise a .pyc file would remain after its source file was removed.
    """
    for path in list(home.iterdir()):
        if path.is_dir() and not (path.is_symlink() or path.name.startswith(".")):
            _prune(path)
            with suppress(OSError):
                os.rmdir(path)
        elif home.name == "__pycache__" and path.suffix == ".pyc":
            path.unlink()
