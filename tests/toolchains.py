"""What the tests of other languages need from the host."""

import os
import shutil

import pytest

from arena.sandbox.layers import host_layers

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
    """Skips where one is missing, except in CI, which has to try them all."""
    missing = [program for program in programs if not shutil.which(program)]
    missing += [layer.name for layer in host_layers() if layer.missing]
    if missing:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"this host has no {', '.join(missing)}")
