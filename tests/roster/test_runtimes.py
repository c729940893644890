"""Runtimes under a made-up home folder, and bot.toml files that want more than a runtime."""

import json
import os
import sys

import pytest
from support.toolchains import CLIENT, require

from arena.roster.bundle import UnusableBot
from arena.roster.runtimes import find_runtime
from arena.sandbox.layers import SandboxPolicy


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("ARENA_RUNTIMES", raising=False)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    return home


def program(path, script="", on_path=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    if on_path:
        os.environ["PATH"] = f"{path.parent}:{os.environ['PATH']}"
    return path


def install(root, name, sign, on_path=True):
    """A runtime that works only if it can read its library, and tells what else it can read."""
    (root / sign).mkdir(parents=True)
    program(root / "lib" / "main", f'exec {sys.executable} "$@"', on_path=False)
    return program(root / "bin" / name, f'. {root}/lib/main "$@"', on_path)


def readable(word, *hidden):
    return set(find_runtime(word, SandboxPolicy(("landlock",), tuple(map(str, hidden)))).readable)


def test_runtimes_in_the_home_folder_play_and_open_nothing_else(home, project):
    require()
    install(home / ".nvm/versions/node/v22", "node", "include/node")
    install(home / "miniconda3", "ruby", "conda-meta")
    real = install(home / ".pyenv/versions/3.9.1", "python3.9", "lib/python3.9/os.py", False)
    program(home / ".pyenv/bin/pyenv", f'[ "$*" = "which python3.9" ] && echo {real}', False)
    program(home / ".pyenv/shims/python3.9", "exit 1")
    private = [home / "diary", home / "miniconda3/.condarc", home / ".nvm/.npmrc"]
    for path in private:
        path.write_text("secret")
    private += [project.bot("rival", "def play(view): return view.legal[0]"), project.db]
    nosy = f"import os\nfor p in {[*map(str, private)]}:\n try: open(p); os._exit(9)\n"
    for name in ("node", "ruby", "python3.9", "python"):
        project.write(f"bots/{name}/client", f"{nosy} except PermissionError: pass\n{CLIENT}")
        project.write(f"bots/{name}/bot.toml", f'command = "{name} client"\ntransport = "stdio"')
    project.write("bots/cobol/bot.toml", 'command = "./bot"\nbuild = "no-such-compiler bot.cob"')
    project.write("bots/up/bot.toml", f"command = {json.dumps(['../' * 9 + 'bin/sh'])}")
    result = project.json("tournament", "--deals", 1, "--workers", 1, "--sandbox", "strict")
    reasons = {row["bot"]: row["reason"] for row in result["benched"]}
    assert reasons.keys() == {"cobol", "up"}, reasons
    assert "no-such-compiler is not installed" in reasons["cobol"]
    assert "its folder does not hold" in reasons["up"]
    assert [row["faults"] for row in result["ratings"]] == [0] * 5


@pytest.mark.parametrize("folder", ["", ".local", "course"])
def test_a_runtime_among_private_files_opens_only_itself(home, folder):
    node = install(home / folder, "node", "include/node")
    assert readable("node", home / "course/bots") == {str(node)}


def test_a_folder_that_is_no_runtimes_stays_closed(home):
    (home / "solutions/lib").mkdir(parents=True)
    node = program(home / "solutions/bin/node")
    assert readable("node") == {str(node)}


def test_a_part_that_links_out_of_the_runtime_stays_closed(home):
    install(home / "env", "node", "conda-meta")
    (home / "env/share").symlink_to(home)
    assert readable("node") == {str(home / "env" / part) for part in ("bin", "bin/node", "lib")}


def test_only_a_language_on_path_opens_anything(home, monkeypatch):
    grader = install(home / "tools", "grade", "conda-meta")
    elsewhere = install(home / "other", "node", "conda-meta", on_path=False)
    for word in ("grade", str(grader), str(elsewhere)):
        with pytest.raises(UnusableBot, match=r"the sandbox denies .*ARENA_RUNTIMES"):
            readable(word)
    monkeypatch.setenv("ARENA_RUNTIMES", str(home / "tools"))
    assert readable("grade") == {str(home / "tools")}


def test_a_relative_entry_of_path_does_not_count(home, monkeypatch):
    install(home / "bot", "lua5.0", "conda-meta", on_path=False)
    monkeypatch.chdir(home / "bot")
    monkeypatch.setenv("PATH", "bin")
    with pytest.raises(UnusableBot, match="not installed"):
        readable("lua5.0")


def test_a_version_manager_hears_only_a_languages_name_and_not_in_a_bots_folder(home):
    heard = home / "heard"
    program(home / ".pyenv/bin/pyenv", f'echo "$PWD $*" >> {heard}; echo none set >&2', False)
    for name in ("pip", "python3.9"):
        program(home / ".pyenv/shims" / name, f"echo shim >> {heard}")
    with pytest.raises(UnusableBot, match="the sandbox denies"):
        readable("pip")
    with pytest.raises(UnusableBot, match=r"(?s)shim of pyenv.*none set"):
        readable("python3.9")
    assert heard.read_text() == "/ which python3.9\n"
