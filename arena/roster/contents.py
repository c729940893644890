"""Says which files a bot may hold. Importing and loading both use this, so they always agree."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Final

from arena.text import clipped

MAX_BYTES: Final = 64 << 20
MAX_FILES: Final = 2000  # with the folders
MAX_PATH: Final = 500  # bytes, from the bot's folder on
MAX_NAME: Final = 255  # bytes, as file systems allow
MAIN_FILE: Final = "bot.py"
MANIFEST: Final = "bot.toml"

CARGO_FOLDER: Final = ".cargo"
CRATE_CHECKSUMS: Final = ".cargo-checksum.json"
_CARGO_SETTINGS: Final = ((CARGO_FOLDER, "config.toml"), (CARGO_FOLDER, "config"))


def held(paths: Iterable[str]) -> list[str]:
    """Return the `paths` that count as a bot's files: all but dot-files and Python's caches.

    There is one exception. A vendored Rust crate cannot be built without its dot-files and Cargo's
    settings file, so these are kept if the bot has both such a crate and that file. For any other
    bot, a dot-file must not affect the version hash.
    """
    parts = {path: tuple(path.split("/")) for path in paths}
    plain = {path for path, names in parts.items() if not any(map(is_hidden, names))}
    settings = {
        path
        for path, names in parts.items()
        if names[-2:] in _CARGO_SETTINGS and not any(map(is_hidden, names[:-2]))
    }
    crates = {
        names[:-1]
        for names in parts.values()
        if names[-1] == CRATE_CHECKSUMS and names[:-1] and not any(map(is_hidden, names[:-1]))
    }
    if not (settings and crates):
        return [path for path in parts if path in plain]
    return [
        path
        for path, names in parts.items()
        if path in plain
        or path in settings
        or any(names[:depth] in crates for depth in range(1, len(names)))
    ]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def problem_with(files: Mapping[str, bytes]) -> str | None:
    """Return why these files cannot be a bot, or None. The keys are paths with forward slashes."""
    return problem_with_listing(files, sum(map(len, files.values())))


def problem_with_listing(paths: Collection[str], size: int) -> str | None:
    """Return why files with these `paths` and total `size` in bytes cannot be a bot, or None."""
    if problem := problem_with_size(len(paths), size):
        return problem
    if problem := next(filter(None, map(problem_with_path, paths)), None):
        return problem
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}
    if both := folders.intersection(paths):
        return f"{min(both)} is the name of both a file and a folder. Rename one of them."
    if strays := set(paths).difference(held(paths)):
        return f"{min(strays)} is a hidden file, which a bot cannot hold. Rename it."
    if MAIN_FILE not in paths and MANIFEST not in paths:
        return (
            f"not a bot: the folder has neither {MAIN_FILE} nor {MANIFEST}. "
            "Add one, or start the folder's name with _ to have it skipped."
        )
    return problem_with_size(len(paths) + len(folders), size)


def problem_with_size(files: int, size: int) -> str | None:
    if files > MAX_FILES:
        return f"it has more than {MAX_FILES:,} files and folders, the limit for a bot."
    if size > MAX_BYTES:
        return f"it is larger than {MAX_BYTES >> 20} MB, the limit for a bot."
    return None


def problem_with_path(path: str) -> str | None:
    encoded = path.encode(errors="replace")
    names = encoded.split(b"/")
    if len(encoded) > MAX_PATH:
        return f"it has a path of more than {MAX_PATH} bytes, the limit."
    if max(map(len, names)) > MAX_NAME:
        return f"it has a file name of more than {MAX_NAME} bytes, the limit."
    if encoded.decode() != path:
        return f"the file name {path!a} is not UTF-8. Rename it."
    if b"\0" in encoded or {b"", b".", b".."}.intersection(names):
        return f"{clipped(path, 200)!a} is not a path inside the bot's folder."
    return None
