"""Turns frozen bots into programs that one launcher can start."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from arena.records import Entrant
from arena.roster.bundle import Bundle, UnusableBot, seal
from arena.roster.manifest import Transport, manifest_of
from arena.sandbox.launcher import Launcher
from arena.sandbox.seccomp import Profile


class Program(Struct, frozen=True, kw_only=True):
    profile: Profile
    command: tuple[str, ...]
    folder: str
    transport: Transport = "zmq"
    with_folder: bool = False
    readable: tuple[str, ...] = ()
    environment: dict[str, str] = {}


class Shelf:
    def __init__(self, launcher: Launcher, bundles: Mapping[Entrant, Bundle]) -> None:
        self._launcher = launcher
        self._bundles = bundles
        self._programs: dict[Entrant, Program] = {}

    def program(self, bot: Entrant) -> Program:
        """Unpacks the bot the first time. Raises `UnusableBot`."""
        if bot not in self._programs:
            self._programs[bot] = self._prepare(self._bundles[bot])
        return self._programs[bot]

    def _prepare(self, bundle: Bundle) -> Program:
        manifest = manifest_of(bundle)
        folder = self._launcher.new_folder()
        bundle.unpack(Path(folder))
        seal(Path(folder))
        if manifest is None:
            return Program(
                profile="python",
                command=(os.path.join(folder, bundle.main_file),),
                folder=folder,
                with_folder=not bundle.single_file,
            )
        first, *arguments = manifest.command
        executable = first if os.sep in first else shutil.which(first)
        if executable is None:
            raise UnusableBot(f"{first} is not installed, or not on PATH.")
        return Program(
            profile="program",
            command=(executable, *arguments),
            folder=folder,
            transport=manifest.transport,
        )
