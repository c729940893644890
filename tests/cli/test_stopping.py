"""However a run ends, its results are whole, or its exit status says that they are not."""

import contextlib
import os
import pty
import shutil
import signal
import sqlite3
import subprocess
import sys

import psutil
import pytest
from support.project import Project, is_alive, wait_until

ENDLESS = ("tournament", "highest", "lowest", "--deals", 10_000_000, "--workers", 1)
SHORT = ("tournament", "highest", "lowest", "--deals", 20, "--workers", 1)
SCRIPT = "from arena import api; api.tournament('highest', 'lowest', deals=10**7, workers=1)"


@contextlib.contextmanager
def in_mid_run(project, *arguments, **options):
    with project.start(*arguments, start_new_session=True, **options) as process:
        try:
            wait_until(project.stored_games)
            yield process
        finally:
            process.kill()


def games_in_a_copy(project):
    """Of the one file, without the log beside it."""
    copy = Project(project.folder / "elsewhere")
    copy.write("results/arena.db", project.db.read_bytes())
    return copy.stored_games()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_signal_to_every_process_stops_as_ctrl_c_does(project, stop):
    with in_mid_run(project, *ENDLESS) as process:
        with contextlib.closing(sqlite3.connect(project.db)) as reader:  # as `arena serve` is
            reader.execute("SELECT count(*) FROM runs").fetchall()
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(stop)  # and again below, as `timeout` does
            os.killpg(process.pid, stop)
            _, said = process.communicate()
            assert process.returncode == 130 and "Traceback" not in said
            assert f"Interrupted, with {games_in_a_copy(project):,} games stored" in said
        wait_until(lambda: not any(map(is_alive, family)))
    assert project.run_here("games", "--faults").stdout == ""


def test_a_closed_terminal_does_too(project):
    ours, theirs = pty.openpty()
    with in_mid_run(project, *ENDLESS, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait() == 130
    assert games_in_a_copy(project) == project.stored_games() > 0


def test_a_script_stores_its_games_and_then_dies_of_the_signal(project):
    with in_mid_run(Project(project.folder, (sys.executable, "-c", SCRIPT))) as process:
        process.terminate()
        assert process.communicate() == ("", "") and process.returncode == -signal.SIGTERM
    assert games_in_a_copy(project) == project.stored_games() > 0


def test_under_nohup_a_run_goes_on_and_can_be_copied_as_the_manual_says(project):
    with in_mid_run(Project(project.folder, ("nohup", *project.prefix)), *ENDLESS) as process:
        process.send_signal(signal.SIGHUP)
        for _ in range(3):  # a run that is stopping stores only once more
            before = project.stored_games()
            wait_until(lambda before=before: project.stored_games() > before)
        with contextlib.closing(sqlite3.connect(project.db)) as db:
            db.execute("VACUUM INTO ?", [str(project.folder / "copy.db")])
        assert process.poll() is None
    assert "highest" in project.run_here("ratings", "--db", "copy.db").stdout


def test_a_run_whose_results_are_removed_says_so(project):
    with in_mid_run(project, *ENDLESS, "--max-time", 20) as process:
        shutil.rmtree(project.db.parent)
        printed, said = process.communicate()
    assert (process.returncode, printed) == (1, "")
    assert "results/arena.db was removed or moved" in said and "Traceback" not in said


def cut_off(project, *arguments):
    """The exit status, with nobody reading either stream."""
    read, write = os.pipe()
    os.close(read)
    with project.start(*arguments, stdout=write, stderr=write) as process:
        os.close(write)
        return process.wait()


def test_a_command_that_nobody_reads_does_its_job_and_keeps_its_status(project):
    assert cut_off(project, *SHORT) == 0
    assert project.stored_games() == 40
    assert cut_off(project, "export") == 0
    project.bot("broken", "(")
    assert cut_off(project, "check", "broken") == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this host has no /dev/full")
def test_data_that_cannot_be_written_is_an_error(project):
    with open("/dev/full", "w") as full, project.start("bots", stdout=full) as process:
        _, said = process.communicate()
    assert process.returncode == 1 and "No space left" in said and "Exception" not in said


def test_threads_play_into_one_database_one_at_a_time_and_into_two_at_once(project):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        from arena import api
        def play(db):
            try:
                return api.tournament("highest", "lowest", deals=50, workers=1, db=db).games
            except api.ArenaError as error:
                return str(error)[:30]
        with ThreadPoolExecutor(3) as threads:
            print(sorted(map(str, threads.map(play, ["a.db", "./a.db", "b.db"]))), play("a.db"))
    """
    command = [sys.executable, project.write("script.py", script)]
    printed = subprocess.check_output(command, cwd=project.folder, text=True)
    assert printed == "['100', '100', 'Another run is already writing'] 100\n"
