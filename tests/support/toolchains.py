"""What the tests of other languages need from the host."""

import shutil

from arena.sandbox.layers import host_layers
from support.hosts import lacking

CLIENT = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    reply = {"type": "ready", "protocol": 1}
    if message["type"] == "decide":
        moves = message["decisions"][0]["legal"][:1]
        reply = {"type": "moves", "id": message["id"], "moves": moves}
    print(json.dumps(reply), flush=True)
"""


def require(*programs):
    """These, and every layer of the sandbox."""
    missing = [program for program in programs if not shutil.which(program)]
    missing += [layer.name for layer in host_layers() if layer.missing]
    if missing:
        lacking(", ".join(missing))
