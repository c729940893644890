"""Windows, as far as Wine can show it."""

import json
import re
import shutil
import signal
import socket
import subprocess
import urllib.request
import zipfile
from contextlib import suppress

import psutil
import pytest
from support import wine
from support.project import FIRST, LAST, ROOT, Project, comparable, faults, wait_until
from support.toolchains import CLIENT
from support.tutorial import follow_tutorial

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# Each process costs about a second under Wine, so only the tests of several workers have them.
SETTINGS = "trust-my-bots = true\r\n" + "".join(
    f"[{command}]\r\nworkers = 1\r\nstart-time = 60\r\n"
    for command in ("tournament", "compare", "grade")
)
ENDLESS = ("tournament", "--deals", 10**7)


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with wine.installed(tmp_path_factory.mktemp("windows")) as windows:
        yield windows


@pytest.fixture
def laptop(windows, tmp_path):
    project = Project(tmp_path / "Zoë's bots 牌", windows.arena)
    project.write("arena.toml", SETTINGS)
    yield project
    wait_until(lambda: not windows.pythons())


def test_the_first_help_has_no_warning_and_doctor_finds_no_sandbox(laptop):
    assert laptop.run("--help").stderr == ""
    said = laptop.run("doctor").stdout
    assert re.search(r"rlimits +works", said) and "There is no sandbox on this computer" in said


def test_the_tutorial(laptop):
    follow_tutorial(laptop, tuning=False)  # that starts a hundred processes


def test_bad_bots_lose_and_leave_nothing_behind(laptop, windows):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(900)'])"
    bodies = {
        "raises": "1 / 0",
        "loops": "while True: pass",
        "sleeps": "time.sleep(900)",
        "exits": f"{child}; os._exit(3)",
        "eats": "held = [b'x' * (1 << 20) for _ in range(400)]; sum(range(10**9))",
    }
    for name, body in bodies.items():
        laptop.bot(name, f"import os, subprocess, sys, time\ndef play(view):\n    {body}\n")
    limits = ("--memory", 128, "--move-time", 0.5)
    laptop.run("tournament", "--gauntlet", "lowest", *bodies, "lowest", "--deals", 1, *limits)
    games = laptop.games()
    kinds = {name: {fault["kind"] for fault in faults(games, name)} for name in (*bodies, "lowest")}
    assert kinds == {
        "raises": {"crash"},
        "loops": {"timeout"},
        "sleeps": {"timeout"},
        "exits": {"crash"},
        "eats": {"memory"},
        "lowest": set(),
    }
    assert 'File "loops.py", line 3, in play' in faults(games, "loops")[0]["detail"]
    assert list(windows.temporary.glob("pageone-arena-*")) == []


def test_the_same_games_as_on_linux_over_both_transports(laptop, project):
    for place in (laptop, project):
        shutil.copytree(ROOT / "examples/zeromq_client", place.folder / "bots/zeromq")
        place.write("bots/lines/src/client.txt", CLIENT)
        copy = "import shutil; shutil.copy('src/client.txt', 'src/client.py')"
        manifest = f"command = 'python .\\src\\client.py'\nbuild = ['python', '-c', \"{copy}\"]"
        place.write("bots/lines/bot.toml", f"{manifest}\ntransport = 'stdio'")
        run = ("--deals", 5, "--seed", "ü", "--workers", 2)
        place.run("tournament", "zeromq", "lines", "chance", *run)
    here, there = project.games(), laptop.games()
    assert len(here) == 30 and not faults(here) and comparable(here) == comparable(there)
    assert comparable(project.games("--db", laptop.db)) == comparable(here)
    assert laptop.run("export", "--db", f"Z:{project.db}").stdout == project.run("export").stdout


def test_a_bots_port_turns_others_away_and_a_killed_run_leaves_no_process(laptop, windows):
    shutil.copytree(ROOT / "examples/zeromq_client", laptop.folder / "bots/zeromq")
    with laptop.start(*ENDLESS, "zeromq", "lowest") as run:
        try:
            wait_until(laptop.stored_games, 120)
            ports = windows.ports()
            assert ports and all(port.ip == "127.0.0.1" for port in ports)
            for port in [*ports] * 3:
                with suppress(ConnectionError), socket.create_connection(port, 20) as other:
                    assert other.recv(1) == b""  # ZeroMQ would greet it
            assert (
                "already writing" in laptop.run("tournament", "lowest", "highest", status=1).stderr
            )
        finally:
            for process in windows.pythons():
                with suppress(psutil.NoSuchProcess):  # it may have ended with one before it
                    if "tournament" in " ".join(process.cmdline()):
                        process.kill()
            run.kill()
    wait_until(lambda: not windows.pythons())


def test_ctrl_c_stops_tidily(laptop, windows):
    with laptop.start(*ENDLESS, "--workers", 2, "lowest", "highest", start_new_session=True) as run:
        try:
            wait_until(laptop.stored_games, 120)
            for process in windows.pythons():
                if "tournament" in " ".join(process.cmdline()):
                    process.send_signal(signal.SIGINT)  # Wine makes it a Ctrl-C
            _, said = run.communicate(timeout=60)
        finally:
            run.kill()
    assert run.returncode == 130 and "--resume" in said and "Traceback" not in said


def test_a_teachers_commands(laptop, windows):
    with zipfile.ZipFile(laptop.folder / "week1.zip", "w") as download:
        download.writestr("con.py", FIRST)
        download.writestr("Zoë.py", LAST)
    laptop.run("import", "week1.zip")
    grade = ("grade", "--baseline", "lowest", "--deals", 2)
    assert "added by `arena import`" in laptop.run(*grade, status=1).stderr
    marks = laptop.run(*grade, "--sandbox", "off", "--format", "csv")
    assert len(marks.stdout.splitlines()) == 3
    laptop.run("report")
    assert list(laptop.folder.rglob("index.html"))
    with laptop.start("serve", "--port", 0, stderr=subprocess.STDOUT) as server:
        try:
            address = next(
                filter(None, (re.search(r"http://\S+/", line) for line in server.stdout))
            )
            with urllib.request.urlopen(address[0]) as page:
                assert b"<table" in page.read()
        finally:
            for process in windows.pythons():
                process.kill()


def test_play_reads_the_keyboard_in_an_old_code_page(laptop):
    env = {"PYTHONIOENCODING": "ascii"}
    shown = laptop.run("play", "lowest", "--seed", 1, input="help\r\nquit\r\n", env=env).stdout
    assert re.search(r"Your hand: \w+[CDHS]", shown) and "Type a card" in shown


def test_the_library_needs_no_main_guard(laptop, windows):
    laptop.bot("mine", FIRST)
    script = """
        import json, arena.api, arena.search
        board = arena.api.tournament("mine", "lowest", deals=2, workers=1, start_time=60)
        print(json.dumps(sorted(row["bot"] for row in board.ratings)))
    """
    laptop.write("script.py", script)
    done = Project(laptop.folder, windows.python).run("script.py")
    assert json.loads(done.stdout) == ["lowest", "mine"]


def test_what_windows_cannot_run_is_said_in_a_sentence(laptop):
    laptop.write("bots/script/run.sh", "#!/bin/sh\n")
    laptop.write("bots/script/bot.toml", 'command = "./run.sh"')
    laptop.write("bots/native/bot", b"\x7fELF\0")
    laptop.write("bots/native/bot.toml", 'command = "./bot"')
    run = laptop.json("tournament", "script", "native", "lowest", "highest", "--deals", 1)
    assert all("interpreter" in row["reason"] for row in run["benched"]), run["benched"]
    assert len(run["benched"]) == 2
    assert "Windows allows no file" in laptop.run("new", "aux", status=1).stderr
    assert "Linux" in laptop.run("contest", "serve", status=1).stderr
