"""Turns the bytes of sheets, file names and source files into text."""

import codecs
import math
import re
from typing import Final, NamedTuple

from arena.errors import ArenaError

EXCEL_ENCODING: Final = "cp1252"  # what Excel writes in Western Europe and the Americas
ZIP_ENCODING: Final = "cp437"  # what the zip format prescribes

_UNDECODED: Final = re.compile("[\udc80-\udcff]")
# Western European words never hold three accented letters in a row, or a symbol beside a letter.
_GARBLED: Final = re.compile(
    r"[^\0-\x7f]{3}|[\u0370-\u03ff\u2200-\u25ff]|[£¥¦¬¯±³¶¹¼¾ƒ†‡‰][^\W\d]|[^\W\d][£¥³¹¿ƒ]"
)
_SUGGESTED: Final = ("cp850", "cp866", "cp1250", "cp1251", "shift_jis", "gbk", "big5", "euc_kr")


class UnknownEncoding(ArenaError):
    """The bytes are not text in any encoding that was allowed."""


class Decoded(NamedTuple):
    text: str
    encoding: str  # Python's name for it: "utf-8-sig" if there was a byte order mark


def decode_text(data: bytes, encoding: str | None = None, usual: str = EXCEL_ENCODING) -> Decoded:
    """Decode UTF-8, UTF-16 with a byte order mark, or else `encoding`, which defaults to `usual`.

    Raise `UnknownEncoding` if the bytes fit none of these, or if `usual` would garble them. No
    other encoding is tried, because a few names are too little to detect one from: given a free
    choice, detectors read José as Cyrillic and Пример as Chinese.
    """
    try:
        has_mark = data.startswith(codecs.BOM_UTF8)
        return Decoded(data.decode("utf-8-sig"), "utf-8-sig" if has_mark else "utf-8")
    except UnicodeError:
        from charset_normalizer import from_bytes  # slow to import, and rarely needed

    allowed = ["utf_16", codecs.lookup(encoding or usual).name]
    match = from_bytes(data, cp_isolation=allowed, threshold=math.inf).best()
    if match is None or (not encoding and not match.bom and _GARBLED.search(str(match))):
        raise UnknownEncoding(f"Try again with --encoding: {_readings(data)}")
    return Decoded(str(match), codecs.lookup(match.encoding).name)


def check_encoding(encoding: str | None) -> None:
    """Raise `ArenaError` unless Python knows this text encoding."""
    try:
        b"a".decode(codecs.lookup(encoding or "utf-8").name, "ignore")
    except (LookupError, ValueError):
        raise ArenaError(
            f"The encoding {encoding!r} is not known. Try one like cp1250 or shift_jis."
        ) from None


def is_undecoded(name: str) -> bool:
    """Return whether a file name holds bytes that are not UTF-8, which are kept as surrogates."""
    return bool(_UNDECODED.search(name))


def as_text(name: str, encoding: str = ZIP_ENCODING) -> str:
    """Return a file name that can be shown, by decoding it if it is not in UTF-8."""
    return _bytes_of(name).decode(encoding, "replace") if is_undecoded(name) else name


def doubt_about(name: str, encoding: str = ZIP_ENCODING) -> str | None:
    """Return a message if a student's `name` is not UTF-8 and `encoding` garbles it, or None."""
    try:
        decode_text(_bytes_of(name), usual=encoding)
    except UnknownEncoding as error:
        return f"a student's name is not in UTF-8. {error}"
    return None


def _readings(data: bytes) -> str:
    """Return a text that shows the first non-ASCII word of `data` decoded in common encodings.

    The user can then see which encoding is right.
    """
    words = re.split(rb'[,;\t"\r\n]', data)
    word = next((word for word in words if not word.isascii()), b"")[:80]
    readings = ((encoding, word.decode(encoding, "replace")) for encoding in _SUGGESTED)
    return ", ".join(f"{name} gives {text}" for name, text in readings if "\ufffd" not in text)


def _bytes_of(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
