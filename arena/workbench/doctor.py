"""What the sandbox can enforce on this host: each layer is asked for, and then tried."""

import json
import os
import socket
import tempfile
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.errors import HarnessError
from arena.game.rules import CLASSIC
from arena.records.limits import Limits
from arena.referee.pool.pool import Pool
from arena.referee.referee import Referee
from arena.referee.setup import Setup
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.sandbox.layers import PROTECTS, SandboxPolicy, host_layers

# It aims only at a file, a socket and a process of our own.
_PROBE: Final = """
import json, os, socket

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
        "connect to a socket": lambda: socket.socket(socket.AF_UNIX).connect(LISTENER),
        "signal the referee": lambda: os.kill(REFEREE, 0),
        "start a process": lambda: os.waitpid(os.fork() or os._exit(0), 0),
    },
    "rlimits": {"take too much memory": lambda: bytes(300 << 20)},
}
print(json.dumps({
    layer: [name for name, attempt in attempts.items() if gets_through(attempt)]
    for layer, attempts in ATTEMPTS.items()
}))

def play(view):
    return view.legal[0]
"""


class Finding(Struct, frozen=True):
    layer: str
    available: bool
    protects: str
    missing_because: str | None
    trial_bot_could: list[str]


def examine() -> list[Finding]:
    layers = host_layers()
    leaks = _try_out(tuple(layer.name for layer in layers if layer.missing is None))
    return [
        Finding(name, missing is None, PROTECTS[name], missing, leaks[name])
        for name, missing in layers
    ]


def _try_out(layers: tuple[str, ...]) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as own:
        secret, address = Path(folder, "secret"), os.path.join(folder, "socket")
        secret.write_text("secret")
        own.bind(address)
        own.listen()
        targets = f"SECRET, LISTENER, REFEREE = {str(secret)!r}, {address!r}, {os.getpid()}"
        probe = Bundle("probe", {MAIN_FILE: (targets + _PROBE).encode()}, single_file=True)
        setup = Setup(CLASSIC, 2, Limits(memory=256), SandboxPolicy(layers), {probe.entrant: probe})
        with Pool(setup) as pool:
            referee = Referee(pool)
            referee.serve([instance := referee.instance(probe.entrant)])
    if instance.ready is None:
        raise HarnessError(
            "A trial bot could not start in the sandbox, so no bot can: "
            f"{instance.conduct.benched}\nIf you trust your bots, --sandbox off may still work."
        )
    leaks: dict[str, list[str]] = json.loads(instance.ready.output.splitlines()[-1])
    return leaks
