"""The harness's own bad luck is never a bot's fault, and loses no result."""

import contextlib
import os
import random
import signal
import sqlite3
import time

import psutil
import pytest
from support.hosts import needs_sandbox, without
from support.in_process import InProcess
from support.project import ARENA, FIRST, LAST, Project, comparable, faults, is_alive, wait_until

THINKER = """
import time
def play(view):
    until = time.thread_time() + {seconds}
    while time.thread_time() < until:
        pass
    return view.rng.choice(view.legal)
"""
# It waits instead of computing, so that a run lasts on any host and costs little. The run that the
# others are compared with need not last, and says so through its limit for a move.
DAWDLER = """
import time
def play(view):
    if view.move_time != 7:
        time.sleep(0.001)
    return view.rng.choice(view.legal)
"""
WITHOUT_DAWDLING = ("--move-time", 7)
RUN = ("tournament", "dawdler", "lowest", "counter", "--seed", "unbroken", "--workers", 2)
DEALS = ("--deals", 200)


def family(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def all_gone(processes):
    return not any(map(is_alive, processes))


def pause(processes, seconds):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
    time.sleep(seconds)
    for process in reversed(processes):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.resume()


@contextlib.contextmanager
def running(project, *arguments, **options):
    """A run that has stored its first games."""
    with project.start(*arguments, **options) as process:
        try:
            wait_until(project.stored_games)
            yield process
        finally:
            process.kill()


def new_project(folder):
    project = Project(folder)
    project.bot("dawdler", DAWDLER)
    return project


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("unbroken"))
    project.run(*RUN, *DEALS, *WITHOUT_DAWDLING)
    return comparable(project.games())


def test_twenty_kills_and_resumes_give_the_games_of_an_unbroken_run(tmp_path_factory):
    deals, rng = ("--deals", 700), random.Random(20)
    whole, project = (new_project(tmp_path_factory.mktemp("kills")) for _ in range(2))
    with whole.start(*RUN, *deals, *WITHOUT_DAWDLING) as unbroken_run:
        arguments, seen, progress = (*RUN, *deals), [], set()
        for kill in range(20):
            with project.start(*arguments, start_new_session=True) as process:
                if kill % 5 == 0:
                    wait_until(lambda: project.stored_games() > max(progress, default=0))
                wait_until(lambda: family(process) or process.poll() is not None)
                time.sleep(rng.random() * 0.6)
                seen += family(process)
                assert process.poll() is None, process.stderr.read()
                (os.killpg if kill % 2 else os.kill)(process.pid, signal.SIGKILL)
            progress.add(project.stored_games())
            arguments = ("tournament", "--resume")
        assert len(progress) > 1 and all(games % 2 == 0 for games in progress)
        assert project.json(*arguments)["finished"]
        unbroken_run.communicate()
    wait_until(lambda: all_gone(seen), seconds=10)
    assert comparable(project.games()) == comparable(whole.games())
    assert project.json("ratings") == whole.json("ratings")
    with contextlib.closing(sqlite3.connect(project.db)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_ctrl_c_keeps_finished_games_and_says_how_to_resume(project, unbroken):
    with running(project, *RUN, *DEALS, start_new_session=True) as process:
        before, everyone = project.stored_games(), family(process)
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout) == (130, "")
    assert "arena tournament --resume --run 1" in stderr and "Traceback" not in stderr
    assert before <= project.stored_games() < len(unbroken)
    wait_until(lambda: all_gone(everyone), seconds=10)
    project.bot("dawdler", "raise SystemExit('the frozen version plays')")
    project.run("tournament", "--resume", "--run", 1)
    assert comparable(project.games()) == unbroken


@pytest.mark.parametrize("depth", ["worker", "fork server", "bot"])
def test_a_process_killed_from_outside_is_no_fault(project, unbroken, depth):
    with running(project, *RUN, *DEALS) as process:
        victims = psutil.Process(process.pid).children()[:1]
        for _ in range(["worker", "fork server", "bot"].index(depth)):
            victims = wait_until(victims[0].children)
        for victim in victims:
            victim.kill()
        assert process.wait() == 0, process.stderr.read()
    assert comparable(project.games()) == unbroken


def test_reading_editing_and_a_second_run_during_a_run(project):
    with running(project, *RUN, "--deals", 100_000) as process:
        project.bot("dawdler", "def play(view):\n    return None")
        assert project.json("ratings")
        assert "Another run is already writing" in project.run(*RUN, status=1).stderr
        assert "Another run" in project.run("forget", 1, "--yes", status=1).stderr
        psutil.Process(process.pid).children()[0].kill()  # its successor unpacks the bots anew
        before = project.stored_games()
        wait_until(lambda: project.stored_games() > before + 1000)
    assert faults(project.games()) == []


def test_a_full_disk_leaves_a_database_that_resumes(project, unbroken):
    # A file size limit fails the database's writes as a full disk does, and needs no mount.
    limited = Project(project.folder, ("sh", "-c", 'ulimit -f 900 && exec "$@"', "sh", *ARENA))
    stderr = limited.run(*RUN, *DEALS, status=1).stderr
    assert "The disk may be full" in stderr and "--resume" in stderr
    assert 0 < len(project.games()) < len(unbroken)
    project.run("tournament", "--resume")
    assert comparable(project.games()) == unbroken


IN_A_THREAD = """
from concurrent.futures import ThreadPoolExecutor
think, threads = play, ThreadPoolExecutor(1)
def play(view):
    return threads.submit(think, view).result()
"""


def test_no_false_timeouts_with_many_more_workers_than_cores(project):
    project.bot("thinker", THINKER.format(seconds=0.03))
    project.bot("threaded", THINKER.format(seconds=0.03) + IN_A_THREAD)
    core = str(min(os.sched_getaffinity(0)))
    crowded = Project(project.folder, ("taskset", "-c", core, *ARENA))
    for number in range(3):
        project.bot(f"plain{number}", FIRST)
    options = ("--workers", 8, "--move-time", 0.07, "--deals", 4, *project.short_games(2))
    assert crowded.json("tournament", *options)["benched"] == []
    assert faults(project.games()) == []


@pytest.mark.parametrize("whom", ["everyone", "the terminal's group"])
def test_no_false_timeouts_after_a_suspension(project, whom):
    project.bot("thinker", THINKER.format(seconds=0.004))
    arguments = ("tournament", "thinker", "dawdler", "--move-time", 0.15, "--deals", 100_000)
    with running(project, *arguments) as process:
        referee = psutil.Process(process.pid)
        for _ in range(4):
            pause([referee, *referee.children(recursive=whom == "everyone")], 0.4)
            time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        process.wait()
    assert faults(project.games()) == []
    assert "timeout" not in (project.folder / "results/arena.log").read_text()


# A frozen container gets no SIGCONT, so this bot keeps its client from hearing of one.
UNAWARE = """
import signal, time
signal.signal(signal.SIGCONT, signal.SIG_DFL)
def play(view):
    time.sleep(0.02)
    return view.legal[0]
"""


def test_no_false_timeouts_after_a_pause_that_no_signal_announces(project):
    project.bot("unaware", UNAWARE)
    options = ("--move-time", 0.5, "--deals", 100_000, "--workers", 1, *project.short_games(5))
    log = project.folder / "results/arena.log"
    with running(project, "tournament", "unaware", "lowest", *options) as process:

        def paused_in_mid_move():
            pause([psutil.Process(process.pid), *family(process)], 0.8)
            time.sleep(1)
            return "The bot took" in log.read_text()

        wait_until(paused_in_mid_move)
        before = project.stored_games()
        wait_until(lambda: project.stored_games() > before + 10)
    assert faults(project.games()) == []


def foreign_database(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (id)")


@pytest.mark.parametrize("kind", ["text", "another database", "a newer release"])
@pytest.mark.parametrize("command", ["tournament", "ratings", "export"])
def test_a_file_that_is_not_ours_is_refused_and_left_untouched(tmp_path, kind, command):
    project = InProcess(tmp_path)
    project.db.parent.mkdir()
    if kind == "text":
        project.db.write_text("my thesis")
    elif kind == "another database":
        foreign_database(project.db)
    else:
        project.run("tournament", "lowest", "highest", "--deals", 1)
        with contextlib.closing(sqlite3.connect(project.db)) as db:
            db.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in project.db.parent.iterdir()}
    stderr = project.run(command, status=1).stderr
    assert ("newer release" if kind == "a newer release" else "not a Page One Arena") in stderr
    assert {path: path.read_bytes() for path in project.db.parent.iterdir()} == before


@needs_sandbox
class TestHostsWithLess:
    def test_without_landlock_and_seccomp_only_the_samples_run(self, project):
        bare = Project(project.folder, (*without("landlock", "seccomp"), *ARENA))
        finished = bare.run("tournament", "lowest", "counter", "--deals", 2)
        assert "no landlock" in finished.stderr and "no seccomp" in finished.stderr
        assert project.json("runs")[0]["sandbox"] == ["rlimits"]
        project.bot("lowest", LAST)
        own = ("tournament", "lowest", "counter", "--deals", 2)
        assert "--sandbox off" in bare.run(*own, status=1).stderr
        assert bare.json(*own, "--sandbox", "off")["sandbox"] == []
        report = {row["layer"]: row for row in bare.json("doctor")}
        assert [row["available"] for row in report.values()] == [False, False, True]
        assert "read a private file" in report["landlock"]["trial_bot_could"]

    def test_without_seccomp_only_the_samples_run_and_strict_refuses(self, project):
        bare = Project(project.folder, (*without("seccomp"), *ARENA))
        assert "no seccomp" in bare.run(*RUN, "--deals", 1, status=1).stderr
        assert "no seccomp" in bare.run("tournament", "lowest", "counter", "--deals", 1).stderr
        assert project.json("runs")[0]["sandbox"] == ["landlock", "rlimits"]
        assert "needs every layer" in bare.run(*RUN, "--sandbox", "strict", status=1).stderr

    def test_the_doctor_finds_everything_here(self, project):
        assert "--sandbox strict works here" in project.run("doctor").stdout
        assert not any(row["trial_bot_could"] for row in project.json("doctor"))
