"""The arena as a Windows user has it: a plain wheel in a virtual environment, here under Wine."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from support.hosts import lacking
from support.project import ROOT, is_alive

PYTHON = ROOT / ".venv/windows/python/python.exe"

# Windows knows a socket that a process inherits. Wine 8 has to be told, as of a duplicated one.
_KNOW_THE_SOCKET = """
import os
if "ARENA_ENDPOINT" in os.environ:
    import socket, struct
    socket.fromshare(struct.pack("8xII612x", int(os.environ["ARENA_FD"]), 0xFF00FF00)).detach()
"""


class Windows:
    def __init__(self, folder):
        self.folder = folder
        self.temporary = folder / "wine/drive_c/users" / psutil.Process().username() / "Temp"
        self._env = (
            *("env", "-u", "PYTHONDONTWRITEBYTECODE", "-u", "PYTHONUNBUFFERED"),
            *(f"WINEPREFIX={folder / 'wine'}", "WINEDEBUG=-all"),
            "WINEDLLOVERRIDES=mscoree,mshtml=",  # or Wine looks for downloads
        )
        # Debian's `wine` complains at every start that there is no 32-bit Wine.
        self.wine = (*self._env, shutil.which("wine64", path="/usr/lib/wine") or "wine")
        self.python = (*self.wine, folder / "venv/Scripts/python.exe")
        self.arena = (*self.wine, folder / "venv/Scripts/arena.exe")

    def server(self, option):
        """Of this installation's own Wine prefix, and no other."""
        subprocess.run([*self._env, "wineserver", option], **_SILENT)

    def pythons(self):
        """The Windows Pythons that are running in this prefix."""
        return self._processes("python")

    def ports(self):
        """On which this prefix's programs listen. Wine's server holds their sockets."""
        (server,) = self._processes("wineserver")
        return {c.laddr for c in server.net_connections("tcp") if c.status == psutil.CONN_LISTEN}

    def _processes(self, name):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if name in process.name() and is_alive(process):
                    ours = process.environ().get("WINEPREFIX") == str(self.folder / "wine")
                    found += [process] * ours
        return found


_SILENT = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


@contextmanager
def installed(folder):
    if not (shutil.which("wine") and PYTHON.exists()):
        lacking("Wine, or no Windows Python: run .ci/windows-python")
    windows = Windows(folder)
    (folder / "wine").mkdir()
    # Wine's services would otherwise start with each command, and hold on to its output.
    windows.server("--persistent=60")
    try:
        with subprocess.Popen([*windows.wine, "wineboot", "--init"], **_SILENT):
            _run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT)
        (wheel,) = folder.glob("*-none-any.whl")
        venv = ("-m", "venv", "--system-site-packages", "--without-pip", f"Z:{folder}/venv")
        _run(*windows.wine, PYTHON, *venv)
        _run(*windows.python, "-m", "pip", "install", "--no-index", "--no-compile", f"Z:{wheel}")
        (folder / "venv/Lib/site-packages/sitecustomize.py").write_text(_KNOW_THE_SOCKET)
        yield windows
    finally:
        windows.server("--kill")


def _run(*command):
    env = os.environ | {"CC": "no-such-compiler"}
    done = subprocess.run([*map(str, command)], input=b"", capture_output=True, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
