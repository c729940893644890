"""A real `arena contest serve` on a free port of this computer. The tests use it too."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import urllib3
from waiting import wait_until

ARENA = (sys.executable, "-m", "arena")


def quick_bot(number: int) -> str:
    """Each plays its own mix of sound and random cards, so that a field has real differences."""
    return (
        f"def play(view):  # {number}\n"
        f"    if view.rng.random() < {number * 37 % 100 / 100}:\n"
        "        return view.rng.choice(view.legal)\n"
        "    return max(view.legal)\n"
    )


class HostedContest:
    def __init__(self, folder: Path, *options: object) -> None:
        self.folder, self.db = folder, folder / "results" / "arena.db"
        self.log = folder / "server.log"
        self.tokens: dict[str, str] = {}
        self._http = urllib3.PoolManager(maxsize=100, retries=False, timeout=60)
        self.start(*options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._http.clear()

    def start(self, *options: object) -> None:
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [*ARENA, "contest", "serve", "--port", "0", *map(str, options)],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        with self.process.stdout as printed:
            self.url = printed.readline().strip()
        assert self.url, self.log.read_text()

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self) -> None:
        """As a power cut would."""
        doomed = self.processes()
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(_is_alive, doomed)))

    def command(self, *arguments: object) -> Any:
        words = [*ARENA, *map(str, arguments), "--format", "json"]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def invite(self, *names: str) -> None:
        rows = self.command("contest", "invite", *names)
        self.tokens |= {row["name"]: row["token"] for row in rows}

    def ask(self, path: str, who: str | None = None, method: str = "GET", **more: Any) -> Any:
        """`who` is an entrant's name, or else stands for a token."""
        headers = {"Authorization": f"Bearer {self.tokens.get(who, who)}"} if who else {}
        headers |= more.pop("headers", {})
        return self._http.request(method, self.url + path, headers=headers, **more)

    def send(self, who: str | None, content: str | bytes, filename: str = "bot.py") -> Any:
        return self.ask("api/submissions", who, "POST", fields={"file": (filename, content)})

    def verdict(self, who: str, id: int, seconds: float = 60) -> dict[str, Any]:
        def checked() -> Any:
            submission = self.ask(f"api/submissions/{id}", who).json()
            return submission["status"] not in ("queued", "checking") and submission

        found: dict[str, Any] = wait_until(checked, seconds, every=0.1)
        return found

    def submit(self, who: str, content: str | bytes, filename: str = "bot.py") -> dict[str, Any]:
        answer = self.send(who, content, filename)
        assert answer.status == 202, answer.data
        return self.verdict(who, answer.json()["id"])

    def ladder(self) -> dict[str, dict[str, Any]]:
        return {row["bot"]: row for row in self.ask("api/ladder").json()}

    def rated(self, submission: dict[str, Any], games: int = 1, seconds: float = 60) -> Any:
        """Waits for that version's row on the ladder."""

        def row() -> Any:
            found = self.ladder().get(submission["name"], {})
            shown = found.get("version") == submission["version"] and found["games"] >= games
            return shown and found

        return wait_until(row, seconds, every=0.1)

    def query(self, sql: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self.db, timeout=30)) as db:
            return db.execute(sql, values).fetchall()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
