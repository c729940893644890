"""The product works outside the checkout, from a wheel, a source distribution or a git URL."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.hosts import IN_CI
from support.project import ROOT, Project

from arena.roster.discover import sample_paths

pytestmark = pytest.mark.skipif(not IN_CI, reason="it downloads packages; set CI=true to run it")
QUICK = ("--deals", "100", "--seed", "install")
NO_COMPILER = {"CC": "no-such-compiler"}


def run(*command, cwd=None, **variables):
    command, env = [*map(str, command)], os.environ | variables
    finished = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files as they are now."""
    clone = tmp_path / "clone"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    run("git", "init", cwd=clone)
    run("git", "add", ".", cwd=clone)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", *author, "commit", "-m.", cwd=clone)
    return clone


def winner(table):
    return next(line.split() for line in table.splitlines() if line.split()[:1] == ["1"])[3]


def test_make_tournament_in_a_fresh_clone_needs_no_compiler(clone):
    variables = (f"PYTHON={sys.executable}", f"ARGS={' '.join(QUICK)}")
    assert winner(run("make", "tournament", *variables, cwd=clone, **NO_COMPILER)) == "counter"


def check_installed(arena, folder):
    """Check that an installed `arena` does the main job, and has its templates."""
    folder.mkdir()
    installed = Project(folder, [arena])
    assert winner(installed.run("tournament", *QUICK).stdout) == "counter"
    installed.run("new", "mine")
    installed.run("report")
    return installed.run("doctor").stdout


@pytest.mark.timeout(600)
def test_the_source_distribution_and_its_wheel_install_with_pip_and_uv(clone, tmp_path):
    (clone / "bots/private.py").write_text("")
    (clone / "private.csv").write_text("")
    hasty = tmp_path / "cc"
    hasty.write_text('#!/bin/sh\nexec cc "$@" -O0\n')  # optimising is most of a build's time
    hasty.chmod(0o755)
    uv = (sys.executable, "-m", "uv", "--native-tls")
    run(*uv, "build", "--python", sys.executable, "--out-dir", tmp_path, clone, CC=str(hasty))
    (source,), (wheel,) = tmp_path.glob("*.tar.gz"), tmp_path.glob("*.whl")
    with tarfile.open(source) as packed, zipfile.ZipFile(wheel) as zipped:
        assert not any("private." in name for name in packed.getnames() + zipped.namelist())
        assert set(run("git", "ls-files", "arena", cwd=clone).split()) <= set(zipped.namelist())
        for sample in sample_paths().values():
            files = [*sample.glob("*.*")] if sample.is_dir() else [sample]
            names = {f"arena/_samples/{file.relative_to(ROOT / 'bots')}" for file in files}
            assert names <= set(zipped.namelist())

    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip = tmp_path / "venv/bin/pip"
    for number, package in enumerate((wheel, source, f"git+{clone.as_uri()}")):
        run(pip, "install", package, **NO_COMPILER)
        doctor = check_installed(tmp_path / "venv/bin/arena", tmp_path / f"pip{number}")
        assert ("are compiled" in doctor) == (package == wheel)
        run(pip, "uninstall", "--yes", "pageone-arena")

    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    install = (*uv, "tool", "install", "--force", "--python", sys.executable)
    for number, package in enumerate((wheel, source)):
        run(*install, package, **tools, **NO_COMPILER)
        doctor = check_installed(tmp_path / "bin/arena", tmp_path / f"uv{number}")
        assert ("are compiled" in doctor) == (package == wheel)
