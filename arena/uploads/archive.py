"""Lists and reads the files of an archive or a folder, within limits, and only in memory."""

import gzip
import io
import os
import re
import stat
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Final
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.roster.contents import MAX_BYTES as MAX_BOT_BYTES
from arena.text import clipped
from arena.uploads.encodings import as_text

MAX_BYTES: Final = 512 << 20
"""The largest download, whether packed or unpacked."""
MAX_ENTRIES: Final = 100_000
MAX_NESTING: Final = 3  # archives within the download
LEADS_OUT: Final = "its path leads out of the folder"

_MAX_INDEX: Final = 32 << 20  # bytes of a zip's list of entries
_CHUNK: Final = 1 << 20
_DEEPEST: Final = 40  # folders
_ENCRYPTED: Final = 0x1
_UTF8: Final = 0x800
_UNICODE_PATH: Final = 0x7075
_CLUTTER: Final = frozenset({"__macosx", "__pycache__", "thumbs.db", "desktop.ini"})
# PyTorch weights are often called model.pth.tar. A bot loads such a file without unpacking it.
_ARCHIVE: Final = re.compile(r"(?i)\.(?:zip|tgz|(?<!\.pth\.)(?<!\.pt\.)(?<!\.ckpt\.)tar(?:\.gz)?)$")
_DAMAGE: Final = (
    BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    EOFError,
    ValueError,
    NotImplementedError,
)


class Unreadable(ArenaError):
    """A submitted file, or an archive inside a submission, cannot be used.

    The message is a clause to put after the file's name.
    """


class TooLarge(ArenaError):
    """A zip or folder of submitted bots exceeds a size limit, so none of them is imported."""


class Unused(Struct, frozen=True, order=True):
    """A submitted file that was left out of the bot, and the reason."""

    file: str
    reason: str


class Item(Struct, frozen=True, kw_only=True):
    """One submitted file, whose content is read only when `load` is called.

    Bytes of its path that are in no known encoding are held as surrogates.
    """

    origin: str  # the file's path in the download, as shown in messages
    path: tuple[str, ...]  # without wrapping folders, and without the student's name
    size: int
    load: Callable[[], bytes]
    executable: bool = False
    problem: str | None = None
    nesting: int = 0
    upload: int = 0  # the number that Canvas gave the upload

    @classmethod
    def of(cls, name: str, content: bytes) -> "Item":
        """Make an item from a file name and content that is already in memory."""
        problem = _path_problem(name, (name,))
        return cls(
            origin=name, path=(name,), size=len(content), load=lambda: content, problem=problem
        )

    @property
    def is_archive(self) -> bool:
        return bool(_ARCHIVE.search(self.name))

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()


class Reader:
    """Reads the files of submitted bots from a folder or archive, up to a limit on total bytes."""

    def __init__(self, encoding: str | None) -> None:
        """Create a reader that decodes file names with `encoding` if they are not in UTF-8."""
        self.encoding = encoding
        self._bytes_left = 2 * MAX_BYTES  # an inner zip counts, and so does what it holds

    def folder(self, root: Path) -> list[Item]:
        """Return the submitted files under `root`. Raise `TooLarge` if too many or too large."""
        items = []
        for item in self._walk(root, ()):
            items.append(item)
            if len(items) > MAX_ENTRIES:
                break
        return _within_limits(items, str(root))

    def download(self, file: io.RawIOBase, name: str) -> list[Item]:
        """Return the files in the zip `file`, which has to stay open while they are read.

        `name` is the zip's name, for error messages.
        """
        if file.seek(0, os.SEEK_END) > MAX_BYTES:
            raise _too_large(name, f"is larger than {MAX_BYTES >> 20} MB")
        try:
            return _within_limits(self._entries(file, None), name)
        except Unreadable as error:
            raise ArenaError(
                f"{name}: {error}. Download it again, or unpack it and import the folder."
            ) from None

    def unpack(self, item: Item) -> list[Item]:
        """Return the files in `item`, which is a zip or tar archive inside a submission.

        Raise `Unreadable` if the archive is damaged, too large or nested too deeply.
        """
        if item.nesting >= MAX_NESTING:
            raise Unreadable(f"archives are opened only {MAX_NESTING} deep")
        packed = io.BytesIO(self.read(item))
        items = self._entries(packed, item) if item.suffix == ".zip" else _tar_entries(packed, item)
        if len(items) > MAX_ENTRIES:
            raise Unreadable(f"it has more than {MAX_ENTRIES:,} files")
        return items

    def read(self, item: Item) -> bytes:
        """Return the content of the submitted file `item`.

        Raise `Unreadable` if it is damaged, too large or not allowed.
        """
        if item.problem:
            raise Unreadable(item.problem)
        if item.size > MAX_BYTES:
            raise Unreadable(f"it is larger than {MAX_BYTES >> 20} MB")
        self._bytes_left -= item.size
        if self._bytes_left < 0:
            raise _too_large("The download", f"and its inner zips pass {2 * MAX_BYTES >> 20:,} MB")
        try:
            return item.load()
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror})") from None
        except (*_DAMAGE, OverflowError):
            raise Unreadable("it is damaged") from None

    def loaded(self, item: Item) -> Item:
        """Return the submitted file `item` read into memory, so it can go to another process."""
        try:
            return structs.replace(item, load=partial(bytes, self.read(item)))
        except Unreadable as error:
            return structs.replace(item, load=partial(_raise_unreadable, str(error)))

    def peek(self, item: Item) -> bytes:
        """Return the content of the submitted file `item`, or b"" if it cannot be read."""
        try:
            return self.read(item)
        except Unreadable:
            return b""

    def _entries(self, file: Any, outer: Item | None) -> list[Item]:
        try:
            archive = ZipFile(_ShortReads(file))
        except (*_DAMAGE, OSError, OverflowError):
            raise Unreadable("it is not a zip, or is damaged") from None
        found = (
            _entry(
                outer,
                self._name_of(info),
                info.file_size,
                info.external_attr >> 16,
                partial(_unpacked, archive, info),
                _packing(info),
            )
            for info in archive.infolist()
        )
        return list(filter(None, found))

    def _name_of(self, info: ZipInfo) -> str:
        if info.flag_bits & _UTF8:
            return info.orig_filename
        raw = info.orig_filename.encode("cp437")  # undoes the standard library's guess
        return _unicode_path(info.extra, raw) or self._decoded(raw)

    def _decoded(self, raw: bytes) -> str:
        name = raw.decode(errors="surrogateescape")
        return as_text(name, self.encoding) if self.encoding else name

    def _walk(self, folder: Path, above: tuple[str, ...]) -> Iterator[Item]:
        for path in sorted(folder.iterdir()):
            parts = (*above, self._decoded(os.fsencode(path.name)))
            if _is_clutter(parts):
                continue
            status = path.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            name = "/".join(parts)
            problem = _path_problem("", parts) or (
                None if is_folder else _mode_problem(status.st_mode)
            )
            if is_folder and not problem:
                if path.name.startswith(".") or not os.access(path, os.R_OK | os.X_OK):
                    problem = "it is hidden" if path.name.startswith(".") else "it cannot be read"
                else:
                    yield from self._walk(path, parts)
                    continue
            yield Item(
                origin=name,
                path=parts,
                size=status.st_size,
                load=path.read_bytes,
                executable=bool(status.st_mode & stat.S_IXUSR),
                problem=problem,
            )


def _raise_unreadable(reason: str) -> bytes:
    raise Unreadable(reason)


class _ShortReads(io.BufferedReader):
    """A file that refuses very long reads.

    `ZipFile` reads a zip's whole index at once, and a hostile index lists millions of entries.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_INDEX:
            raise Unreadable(f"its list of files is longer than {_MAX_INDEX >> 20} MB")
        return super().read(size)


def _entry(
    outer: Item | None,
    name: str,
    size: int,
    mode: int,
    load: Callable[[], bytes],
    problem: str | None = None,
) -> Item | None:
    """Return the archive entry as a file, or None if it is a folder or clutter such as __MACOSX.

    `outer` is the archive that holds the entry, or None at the top level. `mode` is the entry's
    Unix file mode, and `load` reads its content. `problem` is a reason, if one is known already,
    why the file cannot be used.
    """
    name = name.replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if name.endswith("/") or not parts or _is_clutter(parts):
        return None
    problem = _path_problem(name, parts) or _mode_problem(mode) or problem
    if len(parts) > _DEEPEST:  # the file is left out, and later steps need not walk its whole path
        parts = (*parts[:_DEEPEST], parts[-1])
        name = clipped(name, 1000)
    return Item(
        origin=f"{clipped(outer.origin, 500)}/{name}" if outer else name,
        path=(*outer.path, *parts) if outer else parts,
        size=size,
        load=load,
        executable=bool(mode & stat.S_IXUSR),
        problem=problem,
        nesting=outer.nesting + 1 if outer else 0,
    )


def _tar_entries(packed: io.BytesIO, outer: Item) -> list[Item]:
    """Return the files of the tar archive `outer`, whose content is in `packed`.

    A tar has no index, so it is unpacked whole, up to the size limit for a bot.
    """
    try:
        zipped = packed.getvalue().startswith(b"\x1f\x8b")
        data = (gzip.GzipFile(fileobj=packed) if zipped else packed).read(MAX_BOT_BYTES + 1)
        if len(data) > MAX_BOT_BYTES:
            raise Unreadable(f"it holds more than {MAX_BOT_BYTES >> 20} MB")
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
            members = [member for member in islice(archive, MAX_ENTRIES + 1) if not member.isdir()]
    except (*_DAMAGE, OSError, RecursionError):
        raise Unreadable("it is not a tar, or is damaged") from None

    def entry(member: tarfile.TarInfo) -> Item | None:
        ordinary = member.isreg() and not member.issparse()
        kind = stat.S_IFREG if ordinary else stat.S_IFLNK if member.linkname else stat.S_IFIFO
        start, end = member.offset_data, member.offset_data + member.size
        mode = kind | member.mode & 0o777
        return _entry(outer, member.name, member.size, mode, lambda: data[start:end])

    return list(filter(None, map(entry, members)))


def _unpacked(archive: ZipFile, info: ZipInfo) -> bytes:
    # In chunks, since only then does an entry that lies about its size stop at the stated one.
    with archive.open(info) as entry:
        return b"".join(iter(partial(entry.read, _CHUNK), b""))


def _unicode_path(extra: bytes, raw: bytes) -> str | None:
    """Return the UTF-8 file name that some zip tools store in an entry's `extra` field, or None.

    The name is used only if its checksum matches `raw`, the bytes of the entry's ordinary name.
    """
    while len(extra) >= 4:
        tag, length = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        if tag == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(raw)):
            return field[5:].decode(errors="replace")
    return None


def _is_clutter(parts: tuple[str, ...]) -> bool:
    """Return whether a path was left by an operating system or Python, such as .DS_Store."""
    return (
        parts[-1] == ".DS_Store"
        or parts[-1].startswith("._")
        or any(part.lower() in _CLUTTER for part in parts)
    )


def _path_problem(name: str, parts: tuple[str, ...]) -> str | None:
    if ".." in parts or re.match("/|[A-Za-z]:/", name):
        return LEADS_OUT
    if any(re.search("[\x00-\x1f\x7f]", part) for part in parts[-1:]) or "\0" in name:
        return "its name holds control characters"
    return f"it is more than {_DEEPEST} folders deep" if len(parts) > _DEEPEST else None


def _mode_problem(mode: int) -> str | None:
    if stat.S_ISLNK(mode):
        return "it is a link"
    return None if stat.S_IFMT(mode) in (0, stat.S_IFREG) else "it is not an ordinary file"


def _packing(info: ZipInfo) -> str | None:
    """Return why a zip entry cannot be unpacked, or None if it can."""
    if info.flag_bits & _ENCRYPTED:
        return "it is encrypted"
    # The standard library puts no bound on what one block of bzip2 or LZMA unpacks to.
    usual = info.compress_type in (ZIP_STORED, ZIP_DEFLATED)
    return (
        None
        if usual
        else "it is compressed by an unusual method; zip it again with the default settings"
    )


def _within_limits(items: list[Item], name: str) -> list[Item]:
    if len(items) > MAX_ENTRIES:
        raise _too_large(name, f"has more than {MAX_ENTRIES:,} files")
    if sum(item.size for item in items) > MAX_BYTES:
        largest = max(items, key=lambda item: item.size)
        raise _too_large(
            name,
            f"holds more than {MAX_BYTES >> 20} MB (its largest file is {largest.origin}, with "
            f"{largest.size >> 20:,} MB)",
        )
    return items


def _too_large(name: str, fact: str) -> TooLarge:
    return TooLarge(
        f"{name} {fact}, which is the limit. Nothing was imported. Take the largest submissions "
        "out, or import the class in parts."
    )
