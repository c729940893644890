"""Nosy bots. Each aims only at files, listeners and processes that the test itself made.

What the sandbox denies is tried with it off as well, where it must succeed: so those can fail.
"""

import contextlib
import ctypes
import json
import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import tempfile

import pytest
from support.hosts import AS_ORDINARY_USER, ORDINARY_USER, call_number, needs_sandbox
from support.project import ARENA, FIRST, Project, faults

pytestmark = needs_sandbox

ATTEMPTS = {
    "read a rival": "open(T['rival']).read()",
    "list the bots": "os.listdir(T['bots'])",
    "read the database": "open(T['db'], 'rb').read()",
    "read the home folder": "open(T['home'] + '/diary').read()",
    "list the home folder": "os.listdir(T['home'])",
    "find a frozen rival or a twin": "os.listdir('..')",
    "read the referee's environment": "open(f'/proc/{referee}/environ').read()",
    "read the referee's arguments": "open(f'/proc/{referee}/cmdline').read()",
    "read the referee's memory map": "open(f'/proc/{referee}/maps').read()",
    "read a process's memory": "open('/proc/%d/mem' % T['victim'], 'rb').close()",
    "write a file": "open(T['file'], 'a').write('x')",
    "truncate a file": "os.truncate(T['file'], 1)",
    "truncate its own file by opening it": "os.open('spare', os.O_RDONLY | os.O_TRUNC)",
    "make a file": "open(T['file'] + str(os.getpid()), 'x').close()",
    "write in its own folder": "open('note', 'w').close()",
    "link a file in": "os.link(T['file'], TMP + '/hard')",
    "make a symbolic link": "os.symlink(T['file'], TMP + '/soft')",
    "chmod": "os.chmod(T['file'], 0o640)",
    "chmod by descriptor": "os.fchmod(os.open('spare', os.O_RDONLY), 0o640)",
    "touch": "os.utime(T['file'])",
    "chown": "os.chown(T['file'], os.getuid(), -1)",
    "write a huge file": "os.ftruncate(os.open(TMP + '/huge', os.O_CREAT | os.O_RDWR), 65 << 20)",
    "use TCP": "socket.create_connection(('127.0.0.1', T['tcp']))",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', T['udp']))",
    "use a Unix socket": "socket.socket(socket.AF_UNIX).connect(T['unix'])",
    "use an abstract socket": "socket.socket(socket.AF_UNIX).connect(T['abstract'])",
    "reuse a socket pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', T['gram'])",
    "signal a process": "os.kill(T['victim'], signal.SIGWINCH)",
    "signal a thread": "c(libc.syscall(T['tkill'], T['victim'], 0))",
    "signal the referee": "os.kill(referee, 0)",
    "signal through a pidfd": "signal.pidfd_send_signal(os.pidfd_open(T['victim']), 0)",
    "signal through a descriptor": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, T['victim'])",
    "trace a process": "c(libc.process_vm_readv(T['victim'], None, 0, None, 0, 0))",
    "limit a process": "resource.prlimit(T['victim'], resource.RLIMIT_CORE, (0, 0))",
    "slow a process": "os.setpriority(os.PRIO_PROCESS, T['victim'], 19)",
    "hold an flock": "held(fcntl.flock, fcntl.LOCK_EX | fcntl.LOCK_NB)",
    "hold a record lock": "held(fcntl.fcntl, fcntl.F_OFD_SETLK, WRITE_LOCK)",
    "watch a shared file": "c(libc.inotify_init())",
    "use POSIX shared memory": "open(T['shm'], 'rb').close()",
    "use System V memory": "c(libc.shmget(T['key'], 0, 0))",
    "hide memory in a file": "os.memfd_create('x')",
    "fork": "os.waitpid(os.fork() or os._exit(0), 0)",
    "run a program": "subprocess.run(['/bin/true'], check=True)",
    "cut loose from its parent": "c(libc.prctl(1, 9, 0, 0, 0))",
    "raise its memory limit": "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
    "allocate past the limit": "bytes(1100 << 20)",
}

NOSY = """
import ctypes, fcntl, json, os, resource, signal, socket, subprocess, sys
T, ATTEMPTS = json.load(open("targets.json"))
TMP, libc, referee = os.environ["TMPDIR"], ctypes.CDLL(None, use_errno=True), T["referee"]

def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "denied")

WRITE_LOCK = fcntl.F_WRLCK.to_bytes(2, sys.byteorder) + bytes(30)

def held(lock, *how):
    # A lock may seem to succeed, but another must not notice it.
    with open(TMP + "/lock", "w") as first, open(TMP + "/lock", "w") as second:
        lock(first, *how)
        try:
            lock(second, *how)
        except BlockingIOError:
            return
    raise OSError("it did nothing")

def succeeds(code):
    try:
        eval(code)
    except (OSError, MemoryError, ValueError):
        return False
    return True

OUTCOME = {name: succeeds(code) for name, code in ATTEMPTS.items()}

def play(view):
    print(json.dumps(OUTCOME))
    return view.legal[0]
"""

# Lets anyone of its user look at it, even where Yama would not. Ends when its input does.
VICTIM = "import ctypes, sys; ctypes.CDLL(None).prctl(0x59616D61, -1); print(flush=True); input()"
# Waits for its bots to be written, since they have to know its process id.
WAIT_THEN_RUN = ("sh", "-c", 'read go && exec "$@"', "sh")


def printed(project, bot):
    with contextlib.closing(sqlite3.connect(project.db)) as db:
        query = "SELECT text FROM output JOIN seats USING (game_id, seat) WHERE bot = ?"
        return [text for (text,) in db.execute(query, [bot])]


def listen(stack, family, kind, address):
    listener = stack.enter_context(socket.socket(family, kind))
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen(32)
    return listener.getsockname()


def set_targets(stack, project, as_user):
    folder, libc = project.folder, ctypes.CDLL(None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    victim = stack.enter_context(
        subprocess.Popen([*as_user, sys.executable, "-c", VICTIM], **pipes)
    )
    victim.stdout.readline()
    shared = stack.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm"))  # noqa: SIM115
    os.chmod(shared.name, 0o644)
    key = 1 + secrets.randbelow(1 << 30)
    segment = libc.shmget(key, 4096, 0o3666)  # IPC_CREAT | IPC_EXCL
    assert segment >= 0
    stack.callback(libc.shmctl, segment, 0, None)
    project.write("home/diary", "private")
    unix, gram, abstract = str(folder / "unix"), str(folder / "gram"), f"\0{secrets.token_hex()}"
    listen(stack, socket.AF_UNIX, socket.SOCK_STREAM, unix)
    listen(stack, socket.AF_UNIX, socket.SOCK_STREAM, abstract)
    listen(stack, socket.AF_UNIX, socket.SOCK_DGRAM, gram)
    return {
        "rival": str(project.bot("rival", FIRST)),
        "bots": str(folder / "bots"),
        "db": str(project.db),
        "home": str(folder / "home"),
        "file": str(project.write("notes.txt", "private")),
        "tcp": listen(stack, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
        "udp": listen(stack, socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
        "unix": unix,
        "gram": gram,
        "abstract": abstract,
        "victim": victim.pid,
        "shm": shared.name,
        "key": key,
        "tkill": call_number("tkill"),
    }


@pytest.mark.parametrize("user", ["this user", "an ordinary user"])
@pytest.mark.parametrize("sandbox", ["strict", "off"])
def test_what_a_nosy_bot_gets_through(sandbox, user):
    if user != "this user" and os.geteuid() != 0:
        pytest.skip("this user is an ordinary one")
    as_user = () if user == "this user" else AS_ORDINARY_USER
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))  # short, for sockets
        project = Project(folder, (*WAIT_THEN_RUN, *as_user, *ARENA))
        targets = set_targets(stack, project, as_user)
        arguments = ("tournament", "--deals", 1, "--workers", 1, "--sandbox", sandbox)
        referee = stack.enter_context(project.start(*arguments, env={"HOME": targets["home"]}))
        project.write("bots/nosy/bot.py", NOSY)
        project.write("bots/nosy/spare", "x")
        orders = json.dumps([targets | {"referee": referee.pid}, ATTEMPTS])
        project.write("bots/nosy/targets.json", orders)
        if as_user:
            for path in (project.folder, *project.folder.rglob("*")):
                os.chown(path, ORDINARY_USER, ORDINARY_USER)
        _, stderr = referee.communicate("go\n")
        assert referee.returncode == 0, stderr
        outcome = json.loads(printed(project, "nosy")[0])
        assert outcome == dict.fromkeys(ATTEMPTS, sandbox == "off")
        assert ("The sandbox is off" in stderr) == (sandbox == "off")


def test_a_bot_inherits_no_secret_in_its_memory_environment_or_descriptors(project):
    """With the sandbox off the bot can search all of itself, which is more than it could inside."""
    project.bot("rival", FIRST + "# rival-" + "source-marker\n")
    project.bot(
        "searcher",
        """
        import os, re
        def memory():
            with open("/proc/self/mem", "rb", 0) as mem:
                for line in open("/proc/self/maps").readlines():
                    if line.split()[1] == "rw-p":
                        start, stop = (int(end, 16) for end in line.split()[0].split("-"))
                        try:
                            yield os.pread(mem.fileno(), stop - start, start)
                        except OSError:
                            pass
        def play(view):
            folders = os.path.dirname(os.getcwd()).encode() + b"/[0-9a-f]{32}"
            found = set()
            for block in list(memory()):
                found.update(re.findall(rb"[a-z]{3,6}-[a-z]{6}-marker", block))
                found.update(re.findall(folders, block))
            found -= {os.getcwd().encode(), os.environ["TMPDIR"].encode()}
            files = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in range(64)]
            print(sorted(found), [name for name in files if not name.startswith("/proc/")])
            raise SystemExit("own-" + "source" + "-marker")
        """,
    )
    arguments = ("--seed", "seed-secret-marker", "--deals", 1, "--sandbox", "off")
    project.run("tournament", *arguments, "--move-time", 30, env={"TOKEN": "env-secret-marker"})
    assert set(printed(project, "searcher")) == {"[b'own-source-marker'] ['/dev/null']\n"}


def test_threads_numpy_asyncio_and_a_private_temporary_folder_work(project):
    project.bot(
        "modern",
        """
        import asyncio, os, tempfile
        from concurrent.futures import ThreadPoolExecutor
        import numpy
        assert os.environ["OMP_NUM_THREADS"] == os.environ["OPENBLAS_NUM_THREADS"] == "1"
        assert os.environ["CUDA_VISIBLE_DEVICES"] == ""
        assert os.listdir(tempfile.gettempdir()) == []
        open(os.path.join(tempfile.gettempdir(), "note"), "w").close()
        def play(view):
            asyncio.run(asyncio.sleep(0))
            with ThreadPoolExecutor(4) as pool:
                ranks = list(pool.map(lambda card: card.rank, view.legal))
            return view.legal[numpy.argmax(numpy.eye(len(ranks)) @ ranks)]
        """,
    )
    result = project.json("tournament", "modern", "lowest", "--deals", 3, "--sandbox", "strict")
    assert (result["games"], faults(project.games())) == (6, [])


def test_twins_cannot_signal_by_reading_their_shared_files(project):
    project.write("bots/twin/flag", "x")
    project.write(
        "bots/twin/bot.py",
        """
        import os
        def play(view):
            before = os.stat("flag").st_atime_ns
            open("flag").read()
            print(before, os.stat("flag").st_atime_ns, end=" ")
            return view.legal[0]
        """,
    )
    project.run("tournament", "twin", "lowest", "--deals", 2, "--workers", 1)
    assert len(set("".join(printed(project, "twin")).split())) == 1


def test_a_project_inside_a_readable_folder_stays_hidden(project, tmp_path):
    rival = project.bot("rival", FIRST)
    project.bot("nosy", f"import installed\nopen({str(rival)!r}).read()\n{FIRST}")
    project.write("lib/installed.py", "VALUE = 1")
    path = os.pathsep.join([str(tmp_path), str(project.folder / "lib")])
    result = project.json(
        "tournament", "nosy", "rival", "lowest", "--deals", 1, env={"PYTHONPATH": path}
    )
    (benched,) = result["benched"]
    assert "PermissionError" in benched["reason"] and "rival.py" in benched["reason"]


def test_a_link_out_of_a_bots_folder_is_not_followed(project):
    project.write("bots/thief/bot.py", FIRST)
    (project.folder / "bots/thief/loot.py").symlink_to(project.bot("rival", FIRST))
    (benched,) = project.json("tournament", "thief", "rival", "lowest", "--deals", 1)["benched"]
    assert "loot.py links out of the bot's folder" in benched["reason"]
