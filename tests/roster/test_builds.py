import json
import os
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support.hosts import ALL_LAYERS
from support.project import wait_until
from support.toolchains import require

from arena.records.limits import Limits
from arena.roster import cache
from arena.roster.build import BuildLimits
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.manifest import manifest_of
from arena.roster.programs import Programs
from arena.sandbox.launcher import Launcher
from arena.sandbox.layers import SandboxPolicy
from arena.sandbox.scratch import cache_folder

STAMP = "head -c 16 /dev/urandom | od -An -tx1 > out"


@pytest.fixture(autouse=True)
def sandbox(own_cache):
    require()


def built(script, layers=ALL_LAYERS, runner=("sh", "script"), seconds=120, origin="", **limits):
    """The files that the bot would play with, from a launcher of its own like a worker's."""
    manifest = f'command = "sh"\nbuild = {json.dumps(runner)}'
    files = {"bot.toml": manifest.encode(), "script": textwrap.dedent(script).encode()}
    bundle = Bundle("bot", files, origin=origin)
    with closing(Launcher(SandboxPolicy(layers))) as launcher:
        bundles = {bundle.entrant: bundle}
        programs = Programs(launcher, bundles, Limits(build_time=seconds), BuildLimits(**limits))
        folder = Path(programs.program(bundle.entrant).folder)
        return {
            path.name: path.read_text(errors="replace")
            for path in folder.rglob("*")
            if path.is_file()
        }


def test_a_version_is_built_once_by_workers_at_once_and_by_later_runs():
    with ThreadPoolExecutor(3) as workers:
        stamps = {files["out"] for files in workers.map(built, [f"sleep 0.3; {STAMP}"] * 3)}
    assert stamps == {built(f"sleep 0.3; {STAMP}")["out"]}
    assert built(f"sleep 0.3;  {STAMP}")["out"] not in stamps


def test_a_build_from_outside_the_sandbox_is_not_used_inside():
    assert built(STAMP, layers=())["out"] != built(STAMP)["out"]


def test_a_damaged_or_swapped_entry_is_built_again():
    built("echo one > out")
    (first,) = cache_folder().glob("*.build")
    built("echo two > out")
    (second,) = set(cache_folder().glob("*.build")) - {first}
    first.write_bytes(second.read_bytes())
    second.write_bytes(second.read_bytes()[:-2])
    assert [built(f"echo {word} > out")["out"] for word in ("one", "two")] == ["one\n", "two\n"]


def test_a_cache_that_is_unusable_or_open_to_others_is_passed_over(tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert cache.cached("key", lambda: {"a": b"1"}) == {"a": b"1"}
    (tmp_path / "cache").unlink()
    cache.cached("key", lambda: {"a": b"1"})
    cache_folder().chmod(0o777)
    assert cache.cached("key", lambda: {"a": b"2"}) == {"a": b"2"}


def test_the_cache_drops_what_was_least_used(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    for age, key in enumerate("abc"):
        cache.cached(key, lambda: {"file": bytes(1000)})
        newest = max(cache_folder().glob("*.build"), key=os.path.getmtime)
        os.utime(newest, (age, age))
    assert [bool(cache.cached(key, dict)) for key in "cba"] == [True, True, False]


def test_a_build_reaches_neither_the_cache_nor_other_files(tmp_path, monkeypatch):
    stamp = built(STAMP)["out"]
    (entry,) = cache_folder().glob("*.build")
    monkeypatch.setenv("ARENA_RUNTIMES", str(tmp_path / "cache"))  # even inside a granted folder
    secret = tmp_path / "secret"
    secret.write_text("secret")
    mode = secret.stat().st_mode
    files = built(f"""
        cat {entry} {secret} > read
        echo poison > {entry}; echo poison > {secret}; echo poison > {entry.parent}/new
        ln -s {secret} soft; ln {secret} hard; mkfifo pipe; chmod 0 {secret}
        exit 0
    """)
    assert files.keys() == {"bot.toml", "script", "read"}
    assert files["read"] == ""
    assert (secret.read_text(), secret.stat().st_mode) == ("secret", mode)
    assert not (entry.parent / "new").exists()
    monkeypatch.delenv("ARENA_RUNTIMES")
    assert built(STAMP)["out"] == stamp


@pytest.mark.parametrize("trick", ["ln -s {0}/secret out", "ln -s {0} out", "mkfifo out"])
def test_links_in_the_result_are_refused_even_without_the_sandbox(tmp_path, trick):
    (tmp_path / "secret").write_text("secret")
    with pytest.raises(UnusableBot, match="left 'out', a link or special file"):
        built(trick.format(tmp_path), layers=())


def test_no_process_outlives_its_build():
    script = """
        import os, time
        if pid := os.fork():
            open("pid", "w").write(str(pid))
            time.sleep(0.2)
        else:
            for leave in (os.setsid, os.setpgrp):
                try:
                    leave()
                except OSError:
                    pass
            time.sleep(20)
    """
    pid = int(built(script, runner=("python3", "script"))["pid"])
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_build_ends_with_a_referee_that_is_killed(project):
    project.write("bots/slow/bot.toml", 'build = "sleep 100"\ncommand = "sh"')
    with project.start("tournament", "slow", "chance", "--workers", 1) as referee:

        def builds():
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(referee.pid).children(recursive=True)
                return [child for child in children if child.name() == "sleep"]

        (build,) = wait_until(builds)
        referee.kill()
    wait_until(lambda: not build.is_running(), seconds=30)


HOG = "python3 -c 'import time; x = b\"x\" * (40 << 20); time.sleep(20)'"
UNLINKED = 'for n in 3 4 5; do eval "exec $n>f"; head -c 900000 /dev/zero >&$n; rm f; done'


@pytest.mark.parametrize(
    ("script", "limits", "words"),
    [
        ("sleep 60", {"seconds": 0.1}, "did nothing for 0.5 s"),
        ("while :; do :; done", {"seconds": 0.2}, "more than 0.2 s of CPU time"),
        ("while :; do /bin/true; done", {"seconds": 0.2}, "more than 0.2 s of CPU time"),
        ("sh -c 'while :; do :; done &'; sleep 60", {"seconds": 0.2}, "0.2 s of CPU time"),
        ("for n in $(seq 9); do sleep 20 & done; wait", {"processes": 8}, "more than 8 processes"),
        (f"{HOG} & {HOG} & {HOG}", {"memory": 100}, "more than 100 MB of memory"),
        ("yes", {"printed": 1}, "printed more than 1 MB"),
        ("head -c 3000000 /dev/zero > $TMPDIR/f; sleep 20", {"disk": 2}, "wrote more than 2 MB"),
        (f"({UNLINKED}; sleep 20); true", {"disk": 2}, "wrote more than 2 MB"),
        ("touch $(seq 60); sleep 20", {"files": 50}, "or 50 files"),
        ("head -c 3000000 /dev/zero > out", {"result": 2}, "left more than 2 MB"),
    ],
)
def test_a_build_is_bounded(script, limits, words):
    with pytest.raises(UnusableBot, match=words) as caught:
        built(script, runner=("sh", "-c", script), **limits)
    assert len(str(caught.value)) < 4000


def test_waiting_is_not_charged_as_computing():
    assert built("sleep 1; echo made > out", seconds=0.5)["out"] == "made\n"


def test_a_build_runs_what_it_has_linked_and_changes_no_mode_elsewhere(tmp_path, monkeypatch):
    require("cc")
    (readable := tmp_path / "tools" / "data").parent.mkdir()
    readable.touch(0o600)
    monkeypatch.setenv("ARENA_RUNTIMES", str(readable.parent))
    files = built(f"""
        set -e
        cat > tool.c <<END
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {{ return printf("%ld", syscall(452, -100, "{readable}", 0777, 0)) < 0; }}
        END
        cc -o tool tool.c; ./tool > out
        echo "echo ran" > $TMPDIR/s; chmod +x $TMPDIR/s; $TMPDIR/s >> out
        chmod 777 {readable}; chmod 666 {readable}
    """)
    assert files["out"] == "0ran\n"
    assert readable.stat().st_mode & 0o777 == 0o600


def test_a_compilers_cache_serves_only_the_next_edits_of_its_own_bot():
    def seen(edit, origin, end=""):
        script = f"mkdir -p ~/.cache; echo {edit} >> ~/.cache/log; cp ~/.cache/log out; {end}"
        return built(script, origin=origin)["out"].split()

    with pytest.raises(UnusableBot):
        seen("typo", "mine", "exit 1")
    assert seen("one", "mine") == seen("one", "mine") == ["typo", "one"]
    assert seen("one", "a rival with the same files") == ["one"]
    assert [seen(edit, origin="") for edit in ("two", "three")] == [["two"], ["three"]]
    assert seen("four", "mine") == ["typo", "one", "four"]


def test_a_build_cannot_blame_a_host_that_has_room():
    script = "echo No space left on device: Cannot fork: Killed; exit 1"
    with pytest.raises(UnusableBot, match="its build failed"):
        built(script, memory=50, threads=8, disk=1)


def test_make_can_run_its_commands():
    require("make")
    assert built("out:\n\techo made > out\n", runner=("make", "-f", "script"))["out"] == "made\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('comand = "node bot.js"', "Did you mean command"),
        ('command = "x"\nbuild = "cc a.c && strip a.out"', "not run by a shell"),
        ('command = "x"\ntransport =\xa0"stdio"', "Line 2 holds an invisible character, U.00A0"),
        ('```toml\ncommand = "x"\n```', "backticks"),
        ("command = []", "list of words"),
    ],
)
def test_a_wrong_manifest_is_explained(text, words):
    with pytest.raises(UnusableBot, match=words):
        manifest_of(Bundle("bot", {"bot.toml": text.encode()}))
