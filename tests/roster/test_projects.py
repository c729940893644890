"""Bots that are more than a file: scripts, extensions, requirements and vendored crates."""

import hashlib
import json
from importlib import metadata

import pytest
from support.project import FIRST, faults
from support.toolchains import CLIENT, require

from arena.roster.requirements import unmet_requirements

pytestmark = pytest.mark.usefixtures("own_cache")

EXTENSION = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "FIRST", 0);
    return made;
}
"""
COMPILE = """
import subprocess, sysconfig
headers = sysconfig.get_path("include")
subprocess.run(["cc", "-shared", "-fPIC", "-I", headers, "fast.c", "-o", "fast.so"], check=True)
"""


def benched(project, *bots):
    options = ("--deals", 1, "--workers", 1, "--sandbox", "strict")
    result = project.json("tournament", *bots, "lowest", "highest", *options)
    assert faults(project.games()) == []
    return {row["bot"]: row["reason"] for row in result["benched"]}


def test_a_python_bot_compiles_an_extension(project):
    require("cc")
    project.write("bots/mixed/fast.c", EXTENSION)
    project.write("bots/mixed/make.py", COMPILE)
    project.write("bots/mixed/bot.toml", 'build = "python make.py"')
    project.write("bots/mixed/bot.py", "import fast\nplay = lambda view: view.legal[fast.FIRST]")
    assert benched(project, "mixed") == {}


def test_a_check_loads_a_heavy_bot_four_times(project, tmp_path, monkeypatch):
    monkeypatch.setattr("arena.referee.check._SLOW_LOAD", 0.1)
    loads = tmp_path / "loads"
    loading = f"open({str(loads)!r}, 'ab', 0).write(b'.')\nwhile time.process_time() < 0.2: pass"
    project.bot("heavy", f"import time\n{loading}\n{FIRST}")
    said = project.run_here("check", "heavy", "--games", 1, "--sandbox", "off").stdout
    assert "since it loads slowly" in said and loads.read_text() == "...."


def test_a_script_that_cannot_be_executed_is_told_why(project):
    require()
    private = project.write("private/python", "#!/bin/sh\n")
    private.chmod(0o755)
    good = "#!/usr/bin/env sh\nexec python3 client.py\n"
    scripts = {
        "bare": ("echo hello\n", "does not name an interpreter"),
        "crlf": ("#!/bin/sh\r\n", "CRLF"),
        "env_crlf": (good.replace("\n", "\r\n"), "CRLF"),
        "bom": ("\ufeff" + good, "byte order mark"),
        "missing": ("#!/opt/none/ruby -w\n", "'/opt/none/ruby', which is not installed"),
        "env_missing": ("#!/usr/bin/env rubby\n", "'rubby', which is not installed"),
        "denied": (f"#!{private}\n", "where the sandbox can run it"),
        "good": (good, ""),
    }
    for name, (script, _) in scripts.items():
        project.write(f"bots/{name}/run", script.encode())
        project.write(f"bots/{name}/client.py", CLIENT)
        project.write(f"bots/{name}/bot.toml", 'command = "./run python3"\ntransport = "stdio"')
    project.write("bots/crlf/bot.toml", 'build = "./run"\ncommand = "sh"')
    reasons = benched(project, *scripts)
    assert reasons.keys() == scripts.keys() - {"good"}
    assert [name for name, reason in reasons.items() if scripts[name][1] not in reason] == []


# Rust is no template of ours, so CI does not install it.
def test_a_vendored_crate_builds(project):
    require("cc", "cargo")
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    crate = {
        "Cargo.toml": package.format("dice"),
        "src/lib.rs": "",
        "build.rs": "fn main() {}",
        ".cargo_vcs_info.json": "{}",
    }
    sums = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in crate.items()}
    crate[".cargo-checksum.json"] = json.dumps({"files": sums, "package": "0" * 64})
    files = {f"vendor/dice/{path}": text for path, text in crate.items()} | {
        ".cargo/config.toml": 'source.crates-io.replace-with = "v"\nsource.v.directory = "vendor"',
        "Cargo.toml": package.format("bot") + '[dependencies]\ndice = "1"',
        "src/lib.rs": "pub use dice;",
        "client.py": CLIENT,
        "bot.toml": 'build = "cargo build --offline"\ncommand = "python client.py"\n'
        'transport = "stdio"',
    }
    for path, text in files.items():
        project.write(f"bots/rusty/{path}", text)
    assert benched(project, "rusty") == {}


def unmet(text, encoding="utf-8", **others):
    return unmet_requirements({"requirements.txt": text.encode(encoding)} | others)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_missing_packages_are_named_with_both_remedies(encoding, newline):
    lines = (
        *("Example_Absent>=2  # why", "--index-url https://example.org", "", "MsgSpec"),
        *("numpy<1 \\", "  --hash=sha256:00", "elsewhere; sys_platform == 'none'", "-r more.txt"),
    )
    said = unmet(newline.join(lines), encoding, **{"more.txt": b"also-absent\n-r requirements.txt"})
    assert (
        f"asks for Example_Absent>=2 (not installed), numpy<1 ({metadata.version('numpy')} is "
        "installed), also-absent (not installed). "
    ) in said
    assert "-m pip install 'Example_Absent>=2'" in said and "pip install --target ." in said


@pytest.mark.parametrize("path", ["absent.py", "absent/__init__.py", "absent-1.0.dist-info/RECORD"])
def test_a_package_in_the_bots_folder_is_not_missing(path):
    assert unmet("absent") and not unmet("absent", **{path: b""})


@pytest.mark.parametrize(
    "line", ["pip install numpy", "numpy=1=py3", "-r gone", pytest.param("a\n" * 40_000, id="huge")]
)
def test_what_cannot_be_checked_is_said(line):
    assert "cannot be checked" in unmet(line)
