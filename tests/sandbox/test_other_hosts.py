"""Other kernels and C libraries, imitated on this one, and hosts that have little to give."""

import os
import socket
import subprocess
import sys
import tempfile

import pytest
from support.hosts import AS_ORDINARY_USER, call_number, needs_sandbox, other_kernel
from support.project import ARENA, FIRST, Project, faults
from support.toolchains import CLIENT

pytestmark = [needs_sandbox, pytest.mark.usefixtures("own_cache")]

RUN = ("tournament", "--deals", 1, "--workers", 1)
STDIO = 'command = "python client.py"\ntransport = "stdio"\n'


def benched(project, *bots, **options):
    result = project.json(*RUN, *bots, "lowest", "highest", "--sandbox", "strict", **options)
    assert faults(project.games()) == []
    return {row["bot"]: row["reason"] for row in result["benched"]}


def test_without_libseccomp_only_the_samples_run(project, tmp_path):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('Unable to find libseccomp')")
    env = {"PYTHONPATH": str(tmp_path)}
    mine = project.write("mine.txt", "private")
    mine.chmod(0o600)
    project.bot("nosy", f"import os\nos.chmod({str(mine)!r}, 0o666)\n{FIRST}")
    refusal = project.run(*RUN, "nosy", "lowest", env=env, status=1).stderr
    assert "libseccomp2" in refusal and "--sandbox off" in refusal
    assert mine.stat().st_mode & 0o777 == 0o600
    assert "There is no sandbox on this computer" in project.run("doctor", env=env).stdout


def test_a_python_built_for_an_old_c_library_still_confines(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfor name in 'memfd_create', 'pidfd_open', 'copy_file_range':\n"
        "    vars(os).pop(name, None)"
    )
    project.write("bots/built/client.py", CLIENT)
    project.write("bots/built/bot.toml", STDIO + 'build = "python -V"')
    assert benched(project, "built", env={"PYTHONPATH": str(tmp_path)}) == {}


def test_a_kernel_that_refuses_a_scope_of_its_abi_still_confines(project, tmp_path):
    env = other_kernel(tmp_path / "rhel", abi=6, files=0xFFFF, network=0b11, scopes=0b01)
    project.bot("nosy", f"open({str(project.write('mine.txt', 'private'))!r})\n{FIRST}")
    (reason,) = benched(project, "nosy", env=env).values()
    assert "PermissionError" in reason


def test_a_grant_on_9p_stays_open_in_the_bot(project, tmp_path):
    folder = tmp_path.resolve() / "wsl"
    env = other_kernel(folder, abi=3, files=0x7FFF, on_9p=folder)
    holds = f"os.path.realpath(f'/proc/self/fd/{{n}}') == {str(folder)!r} for n in range(64)"
    project.write("bots/other/client.py", f"import os\nassert any({holds})\n{CLIENT}")
    project.write("bots/other/bot.toml", STDIO)
    assert benched(project, "other", env=env) == {}


def test_a_build_that_abi_1_cannot_serve_is_told_why(project, tmp_path):
    project.write("bots/mover/client.py", CLIENT)
    project.write("bots/mover/move.py", "import os\nos.mkdir('d')\nos.rename('move.py', 'd/m')")
    project.write("bots/mover/bot.toml", STDIO + 'build = "python move.py"')
    env = other_kernel(tmp_path / "jammy", abi=1, files=0x1FFF)
    assert "Linux 5.19" in benched(project, "mover", env=env)["mover"]
    assert benched(project, "mover") == {}


LANDLOCK_ALONE = """
import socket, sys
from arena.sandbox.linux import kernel, landlock
kernel.drop_privileges()
if kernel.call("syscall", 444, None, 0, 1) < 10:
    sys.exit(print("too old"))
landlock.restrict([], [])
udp = "127.0.0.1", int(sys.argv[2])
for family, address in ((socket.AF_UNIX, sys.argv[1]), (socket.AF_INET, udp)):
    try:
        socket.socket(family, socket.SOCK_DGRAM).sendto(b"x", address)
    except PermissionError:
        print("denied")
"""


def test_landlock_alone_denies_unix_sockets_and_udp_where_it_can():
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        unix.bind(f"{folder}/socket")
        udp.bind(("127.0.0.1", 0))
        addresses = (unix.getsockname(), str(udp.getsockname()[1]))
        said = subprocess.check_output(
            [sys.executable, "-c", LANDLOCK_ALONE, *addresses], text=True
        )
    if said == "too old\n":
        pytest.skip("it needs Landlock ABI 10")
    assert said.split() == ["denied"] * 2


@pytest.mark.parametrize(
    "needs",
    [
        "assert [error_of(n, -1, 0, 0, 0) for n in (434, 452, 466, 900)] == [errno.ENOSYS] * 4",
        "os.getpgid(0); assert libc.syscall({tkill}, os.getpid(), 0) == 0",
        "for mode in 'DELETE', 'WAL':\n"
        "    one, two = (sqlite3.connect(os.environ['TMPDIR'] + '/' + mode) for _ in 'ab')\n"
        "    one.executescript(f'PRAGMA journal_mode={{mode}}; CREATE TABLE t AS SELECT 7')\n"
        "    assert two.execute('SELECT * FROM t').fetchall() == [(7,)]",
    ],
    ids=["unknown calls do not exist", "the calls of Arm and musl", "SQLite"],
)
def test_what_ordinary_programs_need(project, needs):
    preamble = (
        "import ctypes, errno, os, sqlite3\nlibc = ctypes.CDLL(None, use_errno=True)\n"
        "error_of = lambda *call: libc.syscall(*call) and ctypes.get_errno()\n"
    )
    project.bot("plain", f"{preamble}{needs.format(tkill=call_number('tkill'))}\n{FIRST}")
    assert benched(project, "plain") == {}


def limited_to(processes):
    """RLIMIT_NPROC counts all of a user's threads, so each test has a user of its own."""
    if os.geteuid() != 0:
        pytest.skip("it needs a user who runs nothing else")
    user = str(50_000 + os.getpid() % 10_000)
    as_user = (word.replace("65534", user) for word in AS_ORDINARY_USER)
    return ("prlimit", f"--nproc={processes}", *as_user)


START_ONE = """
import sys
from contextlib import closing
from arena.errors import HarnessError
from arena.sandbox.confine import Launch, SandboxPolicy
from arena.sandbox.launcher import Launcher
try:
    with closing(Launcher(SandboxPolicy(("rlimits",)))) as launcher:
        folder = launcher.new_folder()
        launch = Launch(profile="python", command=("bot.py",), folder=folder, tmpdir=folder,
                        memory=256, policy=launcher.policy)
        launcher.start(launch, [0, 1, 2])
except HarnessError as error:
    print(error)
"""


@pytest.mark.parametrize("processes", [1, 2, 3], ids=["no fork server", "no fork", "no thread"])
def test_a_start_that_the_process_limit_stops_is_the_hosts_failure(processes):
    command = [*limited_to(processes), sys.executable, "-c", START_ONE]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"limit of {processes} processes and threads (ulimit -u)" in said


def test_a_build_that_the_process_limit_stops_is_the_hosts_failure():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        project = Project(folder, (*limited_to(50), *ARENA))
        forks = "for n in $(seq 60); do sleep 20 & done; wait"
        project.write("bots/wide/bot.toml", f'{STDIO}build = ["sh", "-c", "{forks}"]')
        stops_and_says(project, "ulimit -u", "wide")


@pytest.mark.parametrize(
    ("mount", "files", "words"),
    [
        ("size=1m", {"bot.py": FIRST, "weights": "x" * (2 << 20)}, "set TMPDIR"),
        ("size=1m", {"bot.toml": STDIO + 'build = "dd if=/dev/zero of=f"'}, "free space"),
        ("noexec", {"bot.toml": 'command = "./bot"', "bot": "#!/bin/sh\n"}, "noexec"),
    ],
    ids=["unpacking", "building", "executing"],
)
def test_a_poor_temporary_folder_is_the_hosts_failure(project, mount, files, words):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode:
        pytest.skip("this host has no mount namespaces for the test's own small disk")
    for name, text in files.items():
        project.write(f"bots/big/{name}", text)
    with tempfile.TemporaryDirectory(dir="/tmp") as small:
        script = f'mount -t tmpfs -o {mount} none {small} && TMPDIR={small} exec "$@"'
        prefix = ("unshare", "-rm", "sh", "-c", script, "sh", *ARENA)
        stops_and_says(Project(project.folder, prefix), words, "big")


def stops_and_says(project, words, bot):
    with project.start(*RUN, bot, "lowest", "highest") as run:
        stdout, stderr = run.communicate()
    assert (run.returncode, words in stderr) == (1, True), stdout + stderr
    assert "benched" not in (stdout + stderr).lower()
