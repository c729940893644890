"""A user's working folder, driven through the real command."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
from click.testing import CliRunner
from waiting import wait_until as wait_until

from arena.cli import cli
from support import preloaded

ROOT = Path(__file__).resolve().parents[2]
ARENA = (sys.executable, "-m", "arena")

FIRST = "def play(view):\n    return view.legal[0]\n"
LAST = "def play(view):\n    return view.legal[-1]\n"
FORGETFUL = """
from arena import Move
def play(view):
    return Move(view.legal[0], announce=False)
"""


class Project:
    def __init__(self, folder, prefix=ARENA):
        self.folder = Path(folder)
        self.db = self.folder / "results" / "arena.db"
        self.prefix = prefix

    def write(self, path, content):
        """Text is dedented; bytes are written as they are."""
        target = self.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        target.write_bytes(data)
        return target

    def bot(self, name, source):
        return self.write(f"bots/{name}.py", source)

    def short_games(self, tricks, base="classic"):
        """The options for games of at most that many tricks."""
        self.write("short.toml", f'base = "{base}"\ntrick_limit = {tricks}')
        return ("--rules", "short.toml")

    def start(self, *arguments, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.prefix, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            encoding="utf-8",
            **(pipes | options),
        )

    def run(self, *arguments, status=0, input="", **options):
        """Run to the end, and check the exit status and that no traceback of ours shows."""
        if self.prefix is ARENA and not options and preloaded.is_usable():
            ended, stdout, stderr = preloaded.run(arguments, self.folder, input)
        else:
            with self.start(*arguments, **options) as process:
                try:
                    stdout, stderr = process.communicate(input)
                finally:
                    process.kill()
            ended = process.returncode
        assert ended == status, f"{stdout}\n{stderr}"
        assert not any(line.startswith("Traceback (") for line in stderr.splitlines()), stderr
        self.check_workers()
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def run_here(self, *arguments, status=0, input=""):
        """Run the command inside the test's own process, where the test can patch it."""
        with contextlib.chdir(self.folder):
            done = CliRunner().invoke(cli, [*map(str, arguments)], input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        self.check_workers()
        return subprocess.CompletedProcess(arguments, status, done.stdout, done.stderr)

    def check_workers(self):
        """A failed worker's match is played again, which would hide a bug of ours."""
        log = self.db.with_suffix(".log")
        text = log.read_text(errors="replace") if log.is_file() else ""
        assert "this worker failed" not in text, text

    def stored_games(self):
        """Cheap enough to ask again and again during a run."""
        with contextlib.suppress(sqlite3.OperationalError):
            uri = f"{self.db.as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
                return db.execute("SELECT count(*) FROM games").fetchone()[0]
        return 0

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def games(self, *arguments):
        run = self.run_here if self.prefix == ARENA else self.run
        return [json.loads(line) for line in run("export", *arguments).stdout.splitlines()]


def comparable(games):
    """Exported games without what may differ between equal runs: id, run, detail and order."""

    def essence(game):
        events = [{k: v for k, v in event.items() if k != "detail"} for event in game["events"]]
        return json.dumps(game | {"id": None, "run": None, "events": events}, sort_keys=True)

    return sorted(map(essence, games))


def faults(games, bot=None):
    """The fault events of exported games, or of one bot in them."""
    return [
        event
        for game in games
        for event in game["events"]
        if event["type"] == "fault" and bot in (None, game["seats"][event["seat"]]["bot"])
    ]


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
