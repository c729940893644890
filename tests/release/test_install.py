"""The product works outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.hosts import IN_CI
from support.project import ROOT, Project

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


def test_a_compiled_wheel_and_a_git_url_without_a_compiler(clone, tmp_path, project):
    (clone / "bots/private.py").write_text("")
    hasty = tmp_path / "cc"
    hasty.write_text('#!/bin/sh\nexec cc "$@" -O0\n')  # optimising is most of a build's time
    hasty.chmod(0o755)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, clone, CC=str(hasty))
    (wheel,) = tmp_path.glob("*.whl")
    assert not any("private" in name for name in zipfile.ZipFile(wheel).namelist())
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, installed = (
        tmp_path / "venv/bin/pip",
        Project(project.folder, [tmp_path / "venv/bin/arena"]),
    )
    for source in (wheel, f"git+{clone.as_uri()}"):
        run(pip, "install", source, **NO_COMPILER)
        assert ("are compiled" in installed.run("doctor").stdout) == (source == wheel)
        assert winner(installed.run("tournament", *QUICK).stdout) == "counter"
        assert installed.json("tournament", "searcher", "lowest", "--deals", 1)["games"] == 2
        installed.run("new", "mine", "--bots", "one" if source == wheel else "two")
        installed.run("report")
        shutil.rmtree(installed.db.parent)
        run(pip, "uninstall", "--yes", "pageone-arena")
