"""Keeps bots' files on a worker's disk, by version hash, so that each version is sent only once."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Final

import msgspec

from arena.errors import HarnessError
from arena.records.bots import Entrant
from arena.records.files import write_whole
from arena.referee.workers.cluster.orders import Listing
from arena.roster.bundle import Bundle

SPARE_BYTES: Final = 1 << 30
"""How much is kept of versions that no run is using."""


def packed(bundle: Bundle) -> bytes:
    return msgspec.msgpack.encode(bundle.files)


def lacking(folder: Path, digests: Iterable[str]) -> list[str]:
    """Return those hashes in `digests` for which the cache in `folder` has no bot's files."""
    return sorted({digest for digest in digests if not (folder / digest).exists()})


def store(folder: Path, digest: str, files: bytes) -> None:
    """Save a bot's packed `files` in the cache `folder`, under their hash `digest`.

    The write is atomic, since a process of another run may be reading the same file.
    """
    write_whole(folder / digest, files)


def prune(folder: Path, in_use: Collection[str]) -> None:
    """Delete the oldest unused bots in the cache `folder`, until the rest fit in `SPARE_BYTES`.

    `in_use` has the hashes of the bots that are in use. They are neither deleted nor counted.
    """
    digests = {name for name in os.listdir(folder) if name.isalnum()}.difference(in_use)
    spare = [(e.stat(), e.path) for e in os.scandir(folder) if e.name in digests]
    kept = 0
    for status, path in sorted(spare, key=lambda entry: -entry[0].st_mtime):
        kept += status.st_size
        if kept > SPARE_BYTES:
            os.remove(path)


class CachedBundles(Mapping[Entrant, Bundle]):
    """Reads a bot's files from disk only when they are needed, which saves memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Entrant, Listing] = {}

    def admit(self, listings: msgspec.Raw) -> None:
        for listing in msgspec.msgpack.decode(listings, type=list[Listing]):
            self._listings[listing.entrant] = listing

    def __getitem__(self, bot: Entrant) -> Bundle:
        listing = self._listings[bot]
        path = self._folder / listing.digest
        try:
            files = msgspec.msgpack.decode(path.read_bytes(), type=dict[str, bytes])
        except (OSError, msgspec.DecodeError):
            files = {}
        bundle = Bundle(bot.name, files, listing.single_file, listing.executable)
        if bundle.digest != listing.digest:
            path.unlink(missing_ok=True)  # so that it is sent again
            raise HarnessError(f"The worker's copy of {bot} was lost or damaged. Check its disk.")
        return bundle

    def __iter__(self) -> Iterator[Entrant]:
        return iter(self._listings)

    def __len__(self) -> int:
        return len(self._listings)
