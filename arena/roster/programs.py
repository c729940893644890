"""Turns frozen bots into programs that one launcher can start."""

import os
import platform
import posixpath
import shutil
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from arena import __version__, system
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.limits import Limits
from arena.records.params import Values
from arena.roster import cache
from arena.roster.build import BuildLimits, Recipe, build
from arena.roster.bundle import MANIFEST, Bundle, UnusableBot, seal
from arena.roster.cache import Files
from arena.roster.manifest import Manifest, Transport, manifest_of, without_params
from arena.roster.requirements import unmet_requirements
from arena.roster.runtimes import (
    OWN_PYTHON,
    find_runtime,
    fitted,
    is_denied,
    runtimes_mentioned,
    search_path,
)
from arena.roster.scripts import check_script
from arena.sandbox import scratch
from arena.sandbox.confine import SandboxPolicy, SandboxProfile
from arena.sandbox.launcher import Launcher


class Program(Struct, frozen=True, kw_only=True):
    """A bot that is unpacked and built, with all that is needed to start its process."""

    profile: SandboxProfile
    command: tuple[str, ...]
    folder: str
    transport: Transport = "zmq"
    with_folder: bool = False
    readable: tuple[str, ...] = ()
    environment: dict[str, str] = {}
    unmet: str = ""  # a message about packages in its requirements.txt that are not installed
    params: Values = {}  # the values in its bot.toml, which are sent in the message `start`


class Programs:
    """Prepares bots to start: writes each bot's files to disk and compiles it, on first use."""

    def __init__(
        self,
        launcher: Launcher,
        bundles: Mapping[Entrant, Bundle],
        limits: Limits = Limits(),  # noqa: B008 - it is frozen
        build_limits: BuildLimits = BuildLimits(),  # noqa: B008
    ) -> None:
        self._launcher = launcher
        self._bundles = bundles
        self._limits = limits
        self._build_limits = build_limits
        self._programs: dict[Entrant, Program] = {}
        self._unusable: dict[Entrant, Cause] = {}

    def program(self, bot: Entrant) -> Program:
        """Return the bot ready to start, building it the first time.

        Raise `UnusableBot` if that fails.
        """
        if bot not in self._programs and bot not in self._unusable:
            try:
                self._programs[bot] = self._prepare(self._bundles[bot])
            except UnusableBot as error:
                self._unusable[bot] = error.cause
        if bot in self._unusable:
            raise UnusableBot(self._unusable[bot])
        return self._programs[bot]

    def forget(self, bot: Entrant) -> None:
        """Delete the temporary copy of the files of `bot`. The caller must stop the bot first."""
        self._unusable.pop(bot, None)
        if program := self._programs.pop(bot, None):
            scratch.remove(program.folder)

    def _prepare(self, bundle: Bundle) -> Program:
        manifest = manifest_of(bundle)
        if manifest is None:
            return self._python_program(bundle)
        tools = _Tools(manifest, self._launcher.policy)
        # A version does not include file modes, and a ZIP file loses them.
        bundle = _all_executable(bundle, bundle.files)
        lacking = "its folder does not hold"
        if manifest.build:
            limits, seconds = self._build_limits, self._limits.build_time
            command = tools.resolved(manifest.build, bundle, limits.memory, lacking)
            recipe = Recipe(command, tools.readable, tools.environment, limits, seconds)
            built = self._built(
                without_params(bundle) if manifest.params else bundle, recipe, tools
            )
            bundle = _all_executable(bundle, built | {MANIFEST: bundle.files[MANIFEST]})
            lacking = "its build did not make"
        if not manifest.command:
            return self._python_program(bundle)
        return Program(
            profile="program",
            command=tools.resolved(manifest.command, bundle, self._limits.memory, lacking),
            folder=self._unpacked(bundle),
            transport=manifest.transport,
            readable=tools.readable,
            environment=tools.environment,
            unmet=unmet_requirements(bundle.files) if manifest.command[0] in OWN_PYTHON else "",
            params={param.name: param.default for param in manifest.params},
        )

    def _python_program(self, bundle: Bundle) -> Program:
        folder = self._unpacked(bundle)
        return Program(
            profile="python",
            command=(os.path.join(folder, bundle.main_file),),
            folder=folder,
            with_folder=not bundle.single_file,
            unmet=unmet_requirements(bundle.files),
        )

    def _built(self, bundle: Bundle, recipe: Recipe, tools: "_Tools") -> Files:
        """Return the bot's files after building it with `recipe` and `tools`, cached if possible.

        A build can put anything into the compiler's cache. So the compiler's cache, and any build
        that used it, is reused only for the same bot folder, and never for another bot that has the
        same files.
        """
        host = (
            tools.identity(),
            self._launcher.policy.layers,  # a build outside the sandbox may have read anything
            (platform.machine(), platform.libc_ver(), __version__),  # hosts may share a home
        )
        for_anyone, place = (bundle.digest, host), (bundle.origin, host)
        if (files := cache.load(for_anyone)) is not None:
            return files
        warm = (cache.load(place) if bundle.origin else None) or {}

        def keep(left: Files) -> None:
            if bundle.origin and left != warm:
                cache.save(place, left)

        return cache.cached(
            (bundle.digest, place) if warm else for_anyone,
            lambda: build(self._launcher, bundle, recipe, warm, keep),
        )

    def _unpacked(self, bundle: Bundle) -> str:
        folder = self._launcher.new_folder()
        with scratch.writing():
            bundle.unpack(Path(folder))
            seal(Path(folder))
        if sum(len(names) for _, _, names in os.walk(folder)) < len(bundle.files):
            raise UnusableBot(
                "two of its files' names differ only in letter case or accents, and this system "
                "treats them as one file. Rename one of them."
            )
        return folder


class _Tools:
    """The compilers and interpreters that the commands in one bot's bot.toml need."""

    def __init__(self, manifest: Manifest, policy: SandboxPolicy) -> None:
        commands = [*filter(None, (manifest.build, manifest.command or ("python",)))]
        self._policy = policy
        self._named = {
            first: find_runtime(first, policy) for first, *_ in commands if not _is_own_file(first)
        }
        arguments = (word for command in commands for word in command[1:])
        self._all = [*self._named.values(), *runtimes_mentioned(arguments, policy)]
        self.readable = tuple(sorted({path for runtime in self._all for path in runtime.readable}))
        self.environment = {
            "PATH": search_path(self._all),
            "PYTHONUNBUFFERED": "1",
            "OPENSSL_CONF": os.devnull,  # Node gives up if it is denied its usual file
        }

    def resolved(
        self, command: tuple[str, ...], bundle: Bundle, memory: int, lacking: str
    ) -> tuple[str, ...]:
        """Return `command` with its first word replaced by the path of the program to run.

        The program is an installed tool or a file of `bundle`. Java is limited to `memory`
        megabytes. Raise `UnusableBot` if the program cannot be run. If it is missing, the message
        starts with the text `lacking`.
        """
        first, *arguments = command
        if first in self._named:
            return fitted((self._named[first].executable, *arguments), memory)
        paths = (posixpath.normpath(first) + suffix for suffix in system.PROGRAM_SUFFIXES)
        if (path := next(filter(bundle.files.__contains__, paths), None)) is None:
            raise UnusableBot(f"{lacking} {first[:200]}, the command in {MANIFEST}.", "manifest")
        check_script(first, bundle.files[path], self._can_run)
        return fitted((f"./{path}", *arguments), memory)

    def _can_run(self, interpreter: str) -> bool:
        found = shutil.which(interpreter, path=self.environment["PATH"])
        return found is not None and not is_denied(found, self.readable, self._policy)

    def identity(self) -> object:
        found = [(runtime.executable, os.stat(runtime.executable)) for runtime in self._all]
        return [(ascii(path), status.st_size, status.st_mtime_ns) for path, status in found]


def _is_own_file(word: str) -> bool:
    return "/" in word and not (word.startswith("/") or os.path.isabs(word))


def _all_executable(bundle: Bundle, files: Files) -> Bundle:
    return Bundle(bundle.name, files, executable=frozenset(files), origin=bundle.origin)
