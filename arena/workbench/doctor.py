"""Finds out what the sandbox can enforce on this host, by trying each layer with a bot."""

import json
import os
import socket
import tempfile
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena import system
from arena.errors import HarnessError
from arena.game.rules import CLASSIC
from arena.records.limits import Limits
from arena.referee.pool.pool import Pool
from arena.referee.referee import Referee
from arena.referee.setup import Setup
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.sandbox.layers import PROTECTS, SandboxPolicy, host_layers

# This trial bot aims only at a file, a socket and a process that we made ourselves.
_PROBE: Final = """
import json, os, socket, subprocess, sys

def gets_through(attempt):
    try:
        attempt()
    except (OSError, MemoryError):
        return False
    return True

ATTEMPTS = {
    "landlock": {
        "read a private file": lambda: open(SECRET).read(),
        "write to it": lambda: open(SECRET, "a").close(),
    },
    "seccomp": {
        "change its mode": lambda: os.chmod(SECRET, 0o600),
        "connect to a socket": lambda: socket.socket(FAMILY).connect(LISTENER),
        "start a process": lambda: subprocess.run([sys.executable, "-S", "-c", ""]),
    },
}
if hasattr(os, "fork"):
    ATTEMPTS["seccomp"]["start a process"] = lambda: os.waitpid(os.fork() or os._exit(0), 0)
    ATTEMPTS["seccomp"]["signal the referee"] = lambda: os.kill(REFEREE, 0)
print(json.dumps({
    layer: [name for name, attempt in attempts.items() if gets_through(attempt)]
    for layer, attempts in ATTEMPTS.items()
}))

def play(view):
    return view.legal[0]
"""
# Either the kernel refuses it the memory, or the referee ends it.
_GLUTTON: Final = b"held = b'x' * (300 << 20)\ndef play(view): return view.legal[0]"


class Finding(Struct, frozen=True):
    layer: str
    available: bool
    protects: str
    missing_because: str | None
    trial_bot_could: list[str]


def examine() -> list[Finding]:
    """Test each sandbox protection: whether this computer has it, and what a test bot could do."""
    layers = host_layers()
    leaks = _try_out(tuple(layer.name for layer in layers if layer.missing is None))
    return [
        Finding(name, missing is None, PROTECTS[name], missing, leaks[name])
        for name, missing in layers
    ]


def _try_out(layers: tuple[str, ...]) -> dict[str, list[str]]:
    root = system.short_temporary_folder(tempfile.gettempdir())
    family = getattr(socket, "AF_UNIX", socket.AF_INET)
    with tempfile.TemporaryDirectory(dir=root) as folder, socket.socket(family) as own:
        secret = Path(folder, "secret")
        secret.write_bytes(b"secret")
        own.bind(("127.0.0.1", 0) if family == socket.AF_INET else os.path.join(folder, "socket"))
        own.listen()
        values = str(secret), int(family), own.getsockname(), os.getpid()
        source = f"SECRET, FAMILY, LISTENER, REFEREE = {values!a}{_PROBE}".encode()
        probe = Bundle("probe", {MAIN_FILE: source}, single_file=True)
        glutton = Bundle("glutton", {MAIN_FILE: _GLUTTON}, single_file=True)
        bundles = {bundle.entrant: bundle for bundle in (probe, glutton)}
        with Pool(Setup(CLASSIC, 2, Limits(memory=256), SandboxPolicy(layers), bundles)) as pool:
            referee = Referee(pool)
            instance, fed = map(referee.instance, bundles)
            referee.serve([instance, fed])
    if instance.ready is None:
        raise HarnessError(
            "A trial bot could not start in the sandbox, so no bot can: "
            f"{instance.bot_state.benched}\nIf you trust your bots, --sandbox off may still work."
        )
    leaks: dict[str, list[str]] = json.loads(instance.ready.output.splitlines()[-1])
    return leaks | {"rlimits": [] if fed.ready is None else ["take too much memory"]}
