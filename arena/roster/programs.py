"""Turns frozen bots into programs that one launcher can start."""

import os
import platform
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, structs

from arena import __version__
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.limits import Limits
from arena.roster.build import BuildLimits, Recipe, build
from arena.roster.bundle import MANIFEST, Bundle, UnusableBot, seal
from arena.roster.cache import cache_folder, cached
from arena.roster.manifest import Manifest, Transport, manifest_of
from arena.roster.runtimes import Runtime, find_runtime, fitted, runtimes_mentioned, search_path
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


class Programs:
    def __init__(
        self,
        launcher: Launcher,
        bundles: Mapping[Entrant, Bundle],
        limits: Limits = Limits(),  # noqa: B008 - it is frozen
        build_limits: BuildLimits = BuildLimits(),  # noqa: B008
    ) -> None:
        hidden = (*launcher.policy.hidden, str(cache_folder()))  # it holds other bots' files
        launcher.policy = structs.replace(launcher.policy, hidden=hidden)
        self._launcher = launcher
        self._bundles = bundles
        self._limits = limits
        self._build_limits = build_limits
        self._programs: dict[Entrant, Program] = {}
        self._unusable: dict[Entrant, Cause] = {}

    def program(self, bot: Entrant) -> Program:
        """Unpacks and builds the bot the first time. Raises `UnusableBot`."""
        if bot not in self._programs and bot not in self._unusable:
            try:
                self._programs[bot] = self._prepare(self._bundles[bot])
            except UnusableBot as error:
                self._unusable[bot] = error.cause
        if bot in self._unusable:
            raise UnusableBot(self._unusable[bot])
        return self._programs[bot]

    def _prepare(self, bundle: Bundle) -> Program:
        manifest = manifest_of(bundle)
        if manifest is not None:
            return self._prepare_command(bundle, manifest)
        folder = self._unpacked(bundle)
        return Program(
            profile="python",
            command=(os.path.join(folder, bundle.main_file),),
            folder=folder,
            with_folder=not bundle.single_file,
        )

    def _prepare_command(self, bundle: Bundle, manifest: Manifest) -> Program:
        policy, commands = (
            self._launcher.policy,
            [*filter(None, (manifest.build, manifest.command))],
        )
        named = {
            first: find_runtime(first, policy) for first, *_ in commands if not _is_own_file(first)
        }
        runtimes = [*named.values()]
        runtimes += runtimes_mentioned((word for c in commands for word in c[1:]), policy)
        readable = tuple(sorted({path for runtime in runtimes for path in runtime.readable}))
        environment = {
            "PATH": search_path(runtimes),
            "PYTHONUNBUFFERED": "1",
            "OPENSSL_CONF": os.devnull,  # Node gives up if it is denied its usual file
        }

        def resolved(command: tuple[str, ...], memory: int) -> tuple[str, ...]:
            first, *arguments = command
            return fitted(
                (named[first].executable if first in named else first, *arguments), memory
            )

        # A version does not include file modes, and a ZIP file loses them.
        bundle = _all_executable(bundle, bundle.files)
        if manifest.build:
            limits = self._build_limits
            recipe = Recipe(resolved(manifest.build, limits.memory), readable, environment, limits)
            bundle = self._built(bundle, recipe, runtimes)
        first = manifest.command[0]
        if _is_own_file(first) and os.path.normpath(first) not in bundle.files:
            lacking = "its build did not make" if manifest.build else "its folder does not hold"
            raise UnusableBot(f"{lacking} {first[:200]}, the command in {MANIFEST}.", "manifest")
        return Program(
            profile="program",
            command=resolved(manifest.command, self._limits.memory),
            folder=self._unpacked(bundle),
            transport=manifest.transport,
            readable=readable,
            environment=environment,
        )

    def _built(self, bundle: Bundle, recipe: Recipe, runtimes: list[Runtime]) -> Bundle:
        tools = [(runtime.executable, os.stat(runtime.executable)) for runtime in runtimes]
        identity = (
            bundle.digest,
            [(ascii(path), status.st_size, status.st_mtime_ns) for path, status in tools],
            self._launcher.policy.layers,  # a build outside the sandbox may have read anything
            (platform.machine(), platform.libc_ver(), __version__),  # hosts may share a home
        )
        files = cached(identity, lambda: build(self._launcher, bundle, recipe))
        return _all_executable(bundle, files)

    def _unpacked(self, bundle: Bundle) -> str:
        folder = self._launcher.new_folder()
        bundle.unpack(Path(folder))
        seal(Path(folder))
        return folder


def _is_own_file(word: str) -> bool:
    return os.sep in word and not os.path.isabs(word)


def _all_executable(bundle: Bundle, files: dict[str, bytes]) -> Bundle:
    return Bundle(bundle.name, files, executable=frozenset(files))
