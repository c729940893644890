"""Bots that go wrong. Each does so only when it holds the 2D, and otherwise plays by the rules."""

import json
import sys
import textwrap

TRIGGER = "2D"

_PYTHON = """
import ctypes, os, re, sys, time
def recurse():
    return recurse()
def play(view):
    if "2D" in view.hand:
{}
    return view.legal[0]
"""

# By name: what it does, the fault's kind, and words that its explanation must hold.
PYTHON = {
    "raises": ("1 / 0", "crash", ['File "raises.py", line 7, in play', "ZeroDivisionError"]),
    "exits": ("exit()", "crash", ["called exit()"]),
    "vanishes": ("os._exit(3)", "crash", ["exit status 3"]),
    "segfaults": ("ctypes.string_at(0)", "crash", ["Segmentation", '"segfaults.py", line 7']),
    "loops": ("while True: pass", "timeout", ["no answer within", '"loops.py", line 7']),
    "loops_in_c": ("sum(range(10**14))", "timeout", ["no answer within"]),
    "sleeps": ("time.sleep(600)", "timeout", ["within 0.3 s"]),
    "just_late": ("time.sleep(view.move_time + 0.005)", "timeout", ["0.3 s"]),
    "asks": ("input('card?')", "crash", ["no keyboard"]),
    "recurses": ("recurse()", "crash", ["keeps calling itself"]),
    "eats": (
        "play.hoard = []\nwhile True: play.hoard.append(bytes(8 << 20))",
        "memory",
        ["memory"],
    ),
    "none": ("return None", "illegal", ["returned None", "return"]),
    "a_list": ("return list(view.legal)", "illegal", ["returned ['"]),
    "not_held": (
        "return min({'AS', 'AH', 'AC', '3C', '4C', '5C'} - set(view.hand))",
        "illegal",
        ["not in the hand"],
    ),
    "draws": ("return 'draw'", "illegal", ["drawing is not allowed"]),
}

_CLIENT = """
import json, os, sys
if "ARENA_FD" in os.environ:
    import zmq
    socket = zmq.Context().socket(zmq.DEALER)
    socket.setsockopt(zmq.USE_FD, int(os.environ["ARENA_FD"]))
    socket.bind(os.environ["ARENA_ENDPOINT"])
    receive, send = socket.recv, socket.send
else:
    receive = sys.stdin.buffer.readline
    def send(data):
        sys.stdout.buffer.write(data + b"\\n"), sys.stdout.flush()
def connection():
    return next(fd for fd in range(32, 3, -1) if is_socket(fd))
def is_socket(fd):
    try:
        return os.fstat(fd).st_mode >> 12 == 0o14
    except OSError:
        return False
receive()
send(b'{{"type": "ready", "protocol": 1}}')
while True:
    request = json.loads(receive())
    (decision,) = request["decisions"]
    reply = {{"type": "moves", "id": request["id"], "moves": decision["legal"][:1]}}
    if "2D" in decision["hand"]:
{}
    send(json.dumps(reply).encode())
"""

_ENDLESS_PARTS = """
while True:
    try:
        os.write(connection(), b"\\x01\\xff" + bytes(255))
    except BlockingIOError:
        pass
"""

# By name: the transport, what it does, and words that the protocol fault must hold.
CLIENTS = {
    "twice": ("stdio", "send(json.dumps(reply).encode())", "answered twice"),
    "old_id": ("zmq", "reply['id'] -= 1; reply['x'] = 1", "answered with id"),
    "too_many": ("stdio", "reply['moves'] *= 2", "2 moves"),
    "broken_json": ("stdio", "send(b'{oops')", "Print other text to standard error"),
    "deep": ("zmq", "send(b'{\"x\":' + b'[' * 500_000)", "nested too deeply"),
    "huge": ("zmq", "send(bytes(100 << 20))", "limit of 1,048,576 bytes"),
    "endless_line": ("stdio", "while True: os.write(1, b'x' * 4096)", "limit of 1,048,576 bytes"),
    "endless_parts": ("zmq", _ENDLESS_PARTS, "several parts"),
    "empty_frames": ("zmq", "while True: send(b'')", "is not a valid message"),
    "hangs_up": ("stdio", "os.close(1); receive()", "closed its connection"),
}


def add_python(project, name):
    project.bot(name, _PYTHON.format(textwrap.indent(PYTHON[name][0], " " * 8)))


def add_client(project, name):
    transport, action, _ = CLIENTS[name]
    project.write(f"bots/{name}/client.py", _CLIENT.format(textwrap.indent(action, " " * 8)))
    command = json.dumps([sys.executable, "client.py"])
    project.write(f"bots/{name}/bot.toml", f'command = {command}\ntransport = "{transport}"')
