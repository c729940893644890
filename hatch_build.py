"""Compiles the hottest modules while the package is built. Where that fails, they run as Python."""

import gc
import os
import runpy
import shlex
import shutil
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Command, Distribution, Extension

ROOT = Path(__file__).parent
# Importing it would import the package, whose requirements a build does not have.
compiled = SimpleNamespace(**runpy.run_path(str(ROOT / "arena" / "compiled.py")))


class CompileHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        scratch = Path(self._scratch.name)
        home = Path("arena", compiled.BUILDS, compiled.build_name())
        try:
            if version != "editable":
                built = {str(file): str(home / file.name) for file in compile_modules(scratch)}
                build_data["force_include"] |= built
                build_data |= {"pure_python": False, "infer_tag": True}
            elif not compiled.built_files():
                move_into(ROOT / home, compile_modules(scratch))
        except Exception as error:  # no compiler, no Python.h, a read-only checkout
            self.app.display_warning(f"Not compiled, so the arena runs as plain Python: {error}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def compile_modules(scratch: Path) -> list[Path]:
    """Build every module in `scratch`, and return the files.

    The C compiler works on each module while Cython translates the next ones. The largest modules
    go first, so that no core is left alone with one at the end.
    """
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "")
    if not compiler:  # as on Windows
        raise FileNotFoundError("this Python names no C compiler")
    if not shutil.which(compiler[0]):
        raise FileNotFoundError(f"{compiler[0]} is not installed")
    modules = sorted(compiled.MODULES, key=lambda module: -os.path.getsize(source_of(module)))
    gc.disable()  # collecting Cython's syntax trees would take a fifth of its time
    try:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            builds = [pool.submit(translate(module, scratch).run) for module in modules]
    finally:
        gc.enable()
    for build in builds:
        build.result()
    return [
        (scratch / "arena" / f"{module.replace('.', '/')}{EXTENSION_SUFFIXES[0]}").rename(
            scratch / compiled.file_name(module)
        )
        for module in compiled.MODULES
    ]


def translate(module: str, scratch: Path) -> Command:
    """Translate a module to C, and return the command that compiles it."""
    flags = compiled.flags_of(module)
    extension = Extension(f"arena.{module}", [source_of(module)], extra_compile_args=flags)
    translated = cythonize(
        [extension], build_dir=str(scratch), compiler_directives=compiled.DIRECTIVES, quiet=True
    )
    command = Distribution({"ext_modules": translated}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(scratch)
    command.ensure_finalized()
    return command


def source_of(module: str) -> str:
    """Return the file to compile, as a relative path, because tracebacks show this name."""
    twin = compiled.source_of(module, ".pyx")
    return os.path.relpath(twin if os.path.exists(twin) else compiled.source_of(module, ".py"))


def move_into(home: Path, files: list[Path]) -> None:
    """Move a build into place, and delete builds of older source. Other Pythons' builds stay."""
    home.mkdir(parents=True, exist_ok=True)
    for other in set(home.parent.iterdir()) - {home}:
        shutil.rmtree(other, ignore_errors=True)
    for file in files:
        # Renamed into place, so that nobody ever loads half a file.
        Path(shutil.move(file, home / f"incoming-{os.getpid()}")).replace(home / file.name)
