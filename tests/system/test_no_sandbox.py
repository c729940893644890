"""Linux without Landlock, seccomp and /proc, which stands in for macOS."""

import os
import pty
import re
import socket
import zipfile

import pytest
from support.hosts import proc_only_for_psutil, without, without_proc
from support.project import ARENA, FIRST, Project, faults
from support.tutorial import follow_tutorial

UNCONFINED = (*without("landlock", "seccomp"), *ARENA)
RUN = ("tournament", "--deals", 1, "--workers", 1)
TRUST = "trust-my-bots = true"


@pytest.fixture
def laptop(project):
    project.bot("mine", FIRST)
    return Project(project.folder, UNCONFINED)


def typing(laptop, answer, *arguments):
    """The exit status, and what the terminal showed."""
    terminal, theirs = pty.openpty()
    with laptop.start(*arguments, stdin=theirs, stderr=theirs) as process:
        os.write(terminal, answer)
        process.communicate()
    shown = os.read(terminal, 1 << 16).decode()
    os.close(terminal)
    os.close(theirs)
    return process.returncode, shown


@pytest.mark.slow
def test_the_tutorial(project):
    project.write("arena.toml", TRUST)
    follow_tutorial(Project(project.folder, (*without_proc(), *UNCONFINED)))


def test_without_a_terminal_the_error_gives_the_line(laptop):
    assert TRUST in laptop.run(*RUN, "mine", "lowest", status=1, input="y\n").stderr
    laptop.write("arena.toml", TRUST)
    said = laptop.run(*RUN, "mine", "lowest").stderr
    assert len(re.findall("Warning", said)) == 1 and "Bots run unconfined" in said
    assert (
        "needs every layer"
        in laptop.run(*RUN, "mine", "lowest", "--sandbox", "strict", status=1).stderr
    )


@pytest.mark.parametrize("answer, status, word", [(b"y\n", 0, "true"), (b"n\n", 1, "false")])
def test_a_terminal_asks_once(laptop, answer, status, word):
    settings = laptop.write("arena.toml", "# Mine\n[tournament]\nseed = 'a'\n")
    for asks in (True, False):
        ended, shown = typing(laptop, answer, *RUN, "mine", "lowest")
        assert (ended, "your own? [y/N]" in shown) == (status, asks)
    assert f"trust-my-bots = {word}" in settings.read_text().partition("[")[0]
    assert "# Mine" in settings.read_text()


def test_other_peoples_bots_never_run_on_trust(laptop, project, tmp_path):
    ran = tmp_path / "ran"
    source = f"open({str(ran)!r}, 'w')\n{FIRST}"
    with zipfile.ZipFile(laptop.folder / "week1.zip", "w") as download:
        download.writestr("ada.py", source)
    project.run_here("import", "week1.zip")
    project.run_here("tag", "ada", "first")
    laptop.write("arena.toml", TRUST)
    laptop.write("uploads/.strangers", "")
    laptop.write("uploads/bo.py", source)
    laptop.write("../elsewhere.py", source)
    for bot, why in {
        ("ada@first",): "added by `arena import`",
        ("bots/ada.py", "--bots", "uploads"): "added by `arena import`",
        ("ada@first", "--bots", "."): "no longer in",
        ("uploads/bo.py",): "uploaded",
        ("../elsewhere.py",): "outside this folder",
    }.items():
        assert why in laptop.run(*RUN, "lowest", *bot, status=1).stderr
    assert not ran.exists()
    laptop.run(*RUN, "mine", "lowest")


def test_check_warns_of_what_the_sandbox_would_deny(laptop):
    laptop.write("arena.toml", TRUST)
    ordinary = """
        import asyncio, os, sqlite3, tempfile, numpy
        open("data.txt").read(), asyncio.run(asyncio.sleep(0)), sqlite3.connect(":memory:")
        with tempfile.TemporaryDirectory() as folder:
            open(os.path.join(folder, "notes"), "w").close()
        def play(view):
            return view.legal[0]
    """
    laptop.write("bots/tame/bot.py", ordinary)
    laptop.write("bots/tame/data.txt", "")
    assert "sandbox denies" not in laptop.run("check", "tame", "--games", 1).stdout
    with socket.create_server(("127.0.0.1", 0)) as own:
        nosy = f"""
            import os, socket
            socket.create_connection({own.getsockname()})
            open({str(laptop.write("notes.txt", ""))!r})
            def play(view):
                print("x" * 100_000)
                if len(view.hand) == 3:
                    os.system("true"), open("log.txt", "w")
                try:
                    open("DATA.txt")
                except OSError:
                    pass
                return view.legal[0]
        """
        laptop.write("bots/tame/bot.py", nosy)
        said = laptop.run("check", "tame", "--games", 1).stdout
    for deed in ("using the network", "starting a process", "notes.txt", "log.txt", "letter case"):
        assert deed in " ".join(said.split())


def test_psutil_measures_memory_and_sleep(laptop, tmp_path):
    env = proc_only_for_psutil(tmp_path / "host")
    laptop.write("arena.toml", TRUST)
    laptop.bot("big", f"held = b'x' * (100 << 20)\n{FIRST}")
    used = re.search(
        r"(\d+) of [\d,]+ MB", laptop.run("check", "big", "--games", 1, env=env).stdout
    )
    assert 100 <= int(used[1]) < 200
    laptop.bot("sleeper", "import time\ndef play(view):\n    time.sleep(900)")
    laptop.run(*RUN, "sleeper", "lowest", "--move-time", 0.1, env=env)
    assert {fault["kind"] for fault in faults(laptop.games())} == {"timeout"}


def test_a_bot_is_not_charged_for_waiting_for_a_core(project):
    """Its rivals for the core are the bots of the other workers."""
    core = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    laptop = Project(project.folder, (*core, *without_proc(), *UNCONFINED))
    laptop.write("arena.toml", TRUST)
    thinker = """
        import time
        class Bot:
            seconds = 0.05
            def play(self, view):
                end, self.seconds = time.process_time() + self.seconds, 0
                while time.process_time() < end:
                    time.sleep(0)
                return view.legal[0]
    """
    for name in "abc":
        laptop.bot(name, thinker)
    laptop.run(
        "tournament", *laptop.short_games(2), "--deals", 2, "--workers", 6, "--move-time", 0.15
    )
    assert faults(project.games()) == []
