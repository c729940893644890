"""Real Dask schedulers and workers on loopback."""

import ctypes
import signal

import dask.config
import pytest
from distributed import Client
from loopback_cluster import Cluster, certificates, client_settings
from support.cluster_runs import (
    DEALS,
    Heard,
    conditions_of,
    play,
    stored_layers,
    stored_runs,
    with_bots,
)
from support.hosts import ALL_LAYERS, lacking, needs_sandbox
from support.project import FIRST, LAST, Project, comparable, faults, is_alive, wait_until

from arena import compiled
from arena.errors import ArenaError
from arena.records.limits import Limits
from arena.runs import coordinator, planner
from arena.runs.tournament import Plan, play_tournament

pytestmark = [needs_sandbox, pytest.mark.slow]

LACKS = """
from arena.sandbox import layers
found = layers.host_layers()
layers.host_layers = lambda: [
    one._replace(missing="it is an old host") if one.name == {!r} else one for one in found
]
"""
SLEEPS_AFTER_ITS_TRIAL = """
import time
class Bot:
    decisions = 0
    def play(self, view):
        self.decisions += 1
        time.sleep(600 * (self.decisions > 16))
        return view.legal[0]
"""


@pytest.fixture(autouse=True)
def small_matches(monkeypatch):
    """So that a short run in this process has a middle."""
    next_match = planner.Planner.next_match

    def few_deals(self, *arguments):
        pieces = next_match(self, *arguments)
        if not pieces:
            return []
        first, *rest = pieces
        cut = min(first.stop, first.start + 5)
        self.put_back([planner.Piece(first.table, cut, first.stop)] * (cut < first.stop) + rest)
        return [planner.Piece(first.table, first.start, cut)]

    monkeypatch.setattr(planner.Planner, "next_match", few_deals)


@pytest.fixture(scope="module")
def local_games(tmp_path_factory):
    project = with_bots(Project(tmp_path_factory.mktemp("local")))
    project.run("tournament", "--deals", DEALS, "--seed", "same", "--workers", 1)
    games = project.games()
    assert len(games) == 2 * DEALS and not faults(games)
    return comparable(games)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("a")
        cluster.add_worker("b", threads=2)
        cluster.wait_for("a", "b")
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster.address, set_as_default=False) as client:
        yield client


@pytest.fixture
def alter(client):
    """Sets an attribute inside the workers, or inside the first alone, for one test."""
    altered = []

    def swap(owner, name, make):
        import pkgutil

        target = pkgutil.resolve_name(owner)
        setattr(target, f"{name}_before", getattr(target, name))
        setattr(target, name, make(getattr(target, name)))

    def restore(owner, name):
        import pkgutil

        target = pkgutil.resolve_name(owner)
        setattr(target, name, getattr(target, f"{name}_before"))

    def alter(owner, name, make, everywhere=False):
        workers = sorted(client.nthreads())[: None if everywhere else 1]
        client.run(swap, owner, name, make, workers=workers)
        altered.append((owner, name, workers))
        return workers[0]

    yield alter
    for owner, name, workers in altered:
        client.run(restore, owner, name, workers=workers)


def without(layer):
    def make(host_layers):
        return lambda: [
            one._replace(missing="it is an old host") if one.name == layer else one
            for one in host_layers()
        ]

    return ("arena.sandbox.layers", "host_layers", make)


def tasks_held(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def wait_for_empty(cluster, client):
    wait_until(lambda: not (cluster.children("a") or cluster.children("b") or tasks_held(client)))


def test_the_command_gives_the_games_of_a_local_run(project, cluster, client, local_games):
    arguments = ("--cluster", cluster.address, "--deals", DEALS, "--seed", "same")
    summary = with_bots(project).json("tournament", *arguments, "--sandbox", "strict")
    assert summary["sandbox"] == list(ALL_LAYERS)
    assert comparable(project.games()) == local_games
    wait_for_empty(cluster, client)


def test_a_version_travels_once_and_pools_last_and_tasks_stay_few(project, cluster, client):
    def uploads():
        return [cluster.log(name).count("'receive_bots'") for name in "ab"]

    def look():
        held.append(tasks_held(client))
        slots.update(child.pid for name in "ab" for child in cluster.processes[name].children())

    wait_for_empty(cluster, client)
    project.bot("first", f"{FIRST}# not seen by any other test")
    project.bot("last", LAST)
    before, held, slots = uploads(), [], set()
    play(project, cluster.address, Heard(*[look] * 100))
    assert uploads() == [count + 1 for count in before]
    assert 2 <= len(slots) <= 3  # one for each thread
    assert max(held) <= 2 + 2 * 6  # two leases, six matches, and six that are being released

    (project.folder / "bots/first.py").rename(project.folder / "bots/renamed.py")
    assert play(project, cluster.address, deals=2, workers=1).games == 4
    assert uploads() == [count + 1 for count in before]


def test_workers_may_die_and_join_in_mid_run(project, tmp_path, local_games):
    def all_go():
        cluster.kill("b", with_children=True)
        cluster.add_worker("late", preload=LACKS.format("rlimits"))

    def one_goes():
        assert stored_layers(project) == ALL_LAYERS
        orphans.extend(cluster.children("a"))
        cluster.kill("a")

    orphans = []
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("a")
        cluster.add_worker("b")
        cluster.wait_for("a", "b")
        heard = Heard(one_goes, lambda: None, all_go)
        outcome = play(with_bots(project), cluster.address, heard)
    assert comparable(project.games()) == local_games
    assert heard.text.count("has left") == 2
    assert "has no rlimits" in heard.text
    assert outcome.run.sandbox == stored_layers(project) == ("landlock", "seccomp")
    assert orphans and not any(map(is_alive, orphans))


def test_compiled_and_plain_workers_share_a_run(project, tmp_path, local_games):
    if not compiled.in_use():
        lacking("compiled modules")

    def add_plain():
        cluster.kill("compiled", with_children=True)
        cluster.add_worker("plain", env={compiled.SWITCH: "1"})

    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("compiled")
        cluster.wait_for("compiled")
        play(with_bots(project), cluster.address, Heard(add_plain), sandbox="strict")
        with Client(cluster.address, set_as_default=False) as client:
            assert [*client.run(compiled.in_use).values()] == [False]
    assert comparable(project.games()) == local_games


def test_a_task_run_twice_or_a_killed_pool_changes_no_game(project, cluster, alter, local_games):
    def twice(play):
        calls = []

        def repeating(self, ticket, spec):
            calls.append(ticket)
            if len(calls) == 2:
                play(self, ticket, spec)
            return play(self, ticket, spec)

        return repeating

    def kill_pools():
        for name in "ab":
            for slot in cluster.processes[name].children():
                slot.kill()

    alter("arena.referee.workers.cluster.remote:_RemoteRun", "play", twice)
    heard = Heard(kill_pools)
    play(with_bots(project), cluster.address, heard)
    assert "ran one match twice" in heard.text and "process for bots failed" in heard.text
    assert comparable(project.games()) == local_games


def test_a_worker_that_holds_its_gil_causes_no_timeouts(project, cluster, client):
    def stall():
        client.run(lambda: ctypes.PyDLL(None).usleep(800_000))  # PyDLL keeps the GIL

    project.bot("first", FIRST)
    project.bot("dozes", "import time\ndef play(v):\n    time.sleep(0.002)\n    return v.legal[0]")
    heard = Heard(stall)
    outcome = play(project, cluster.address, heard, deals=70, limits=Limits(move_time=0.3))
    assert not heard.steps
    assert [(row.games, row.faults) for row in outcome.standings.rows] == [(140, 0)] * 2


def test_strict_leaves_out_a_weaker_worker(project, cluster, alter):
    weak, heard = alter(*without("rlimits")), Heard()
    outcome = play(with_bots(project), cluster.address, heard, deals=2, sandbox="strict")
    assert f"Worker {weak} is left out. --sandbox strict needs every layer" in heard.text
    assert outcome.run.sandbox == ALL_LAYERS


def test_strangers_bots_never_reach_a_host_that_cannot_hide_files(project, cluster, alter):
    def has_arrived():
        cached = cluster.folder.glob("*/dask/**/pageone-bots/*")
        return any(b"own idea" in file.read_bytes() for file in cached)

    alter(*without("landlock"), everywhere=True)
    project.bot("first", FIRST)
    project.bot("secret", f"{LAST}# a student's own idea")
    with pytest.raises(ArenaError, match=r"No worker of the cluster can play.*no landlock"):
        play(project, cluster.address)
    assert stored_runs(project) == 0
    assert not has_arrived()

    heard = Heard()
    assert play(project, cluster.address, heard, deals=1, sandbox="off").run.sandbox == ()
    assert heard.text.count("The sandbox is off") == 1
    assert has_arrived()


def test_another_release_is_reported_and_refused_under_strict(project, cluster, alter):
    alter("arena", "__version__", lambda _: "0.0.9", everywhere=True)
    with pytest.raises(ArenaError, match=r"release 0\.0\.9.*strict refuses"):
        play(with_bots(project), cluster.address, sandbox="strict")
    heard = Heard()
    assert play(project, cluster.address, heard, deals=1).games == 2
    assert heard.text.count("It has release 0.0.9") == 2

    alter(
        "arena.referee.workers.cluster.orders", "PROTOCOL", lambda ours: ours + 1, everywhere=True
    )
    with pytest.raises(ArenaError, match="cannot work together"):
        play(project, cluster.address)


def test_workers_that_keep_failing_end_the_run_with_the_cause(project, cluster, alter):
    def full_disk(_):
        def store(*_):
            raise OSError(28, "No space left on device")

        return store

    alter("arena.referee.workers.cluster.cache", "store", full_disk, everywhere=True)
    project.bot("first", FIRST)
    project.bot("new", f"{LAST}# never sent before")
    with pytest.raises(ArenaError, match=r"No worker of the cluster can play.*No space left"):
        play(project, cluster.address)


@pytest.mark.parametrize("ending", ["max-time", signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_leaves_no_process(project, cluster, client, ending, monkeypatch):
    """A move takes ten minutes, so only a prompt end gets past the test's own time limit."""

    def match_has_begun():
        """There are more bot processes than trying them out needs."""
        return max(len(cluster.children(name)) for name in "ab") >= 6

    class RunsOutOfTime(Heard):
        def progress(self, progress):
            if match_has_begun():
                monkeypatch.setattr(coordinator.Coordinator, "_time_left", lambda _: 0.0)

    wait_for_empty(cluster, client)
    project.bot("first", FIRST)
    project.bot("sleeper", SLEEPS_AFTER_ITS_TRIAL)
    if ending == "max-time":
        limits = Limits(move_time=900)
        outcome = play(project, cluster.address, RunsOutOfTime(), limits=limits, max_time=900)
        assert outcome.run.finished is None
    else:
        with project.start("tournament", "--cluster", cluster.address, "--move-time", 900) as run:
            assert any(line.startswith("Run 1") for line in run.stderr)
            wait_until(match_has_begun)
            run.send_signal(ending)
            said = run.stderr.read()
        if ending == signal.SIGINT:
            assert run.returncode == 130
            assert said.startswith("Interrupted") and cluster.address in said
    wait_for_empty(cluster, client)


def test_a_cluster_without_workers_or_scheduler_ends_the_run(project, tmp_path, local_games):
    with_bots(project)
    with Cluster(tmp_path / "cluster") as cluster:
        heard = Heard()
        with (
            dask.config.set({"arena.worker-wait": "200ms"}),
            pytest.raises(ArenaError, match=r"ready within 0\.2 s.*dask worker tcp://"),
        ):
            play(project, cluster.address, heard)
        assert "The cluster has no workers" in heard.text and stored_runs(project) == 0

        cluster.add_worker("a")
        with pytest.raises(ArenaError, match=r"Lost the Dask scheduler.*--resume"):
            play(project, cluster.address, Heard(lambda: cluster.kill("scheduler")))
    outcome = play_tournament(conditions_of(project, None, workers=1), Plan(resume=True), Heard())
    assert 0 < outcome.games < 2 * DEALS
    assert comparable(project.games()) == local_games


def test_tls_plays_and_a_worker_hides_its_keys_and_folders(project, tmp_path):
    # On the worker's import path, where bots may read all that is not hidden.
    shared = tmp_path / "shared"
    keys = certificates(shared / "keys", "scheduler", "worker", "coordinator")
    (keys / "harmless.txt").write_text("readable")
    with Cluster(shared / "cluster", keys) as cluster:
        cluster.add_worker("a", env={"PYTHONPATH": str(shared)})
        cluster.wait_for("a")
        (notes := cluster.folder / "a" / "notes.txt").write_text("in the worker's own folder")
        (dask_folder,) = cluster.folder.glob("a/dask/*/worker-*/")
        private = [keys / "worker.key", keys / "coordinator.key", notes, dask_folder]
        nosy = f"""
            import os

            def readable(path):
                try:
                    os.close(os.open(path, os.O_RDONLY))
                except PermissionError:
                    return False
                return True

            assert readable({str(keys / "harmless.txt")!r})
            assert not [path for path in {[*map(str, private)]} if readable(path)]

            def play(view):
                return view.legal[0]
        """
        project.bot("nosy", nosy)
        project.bot("last", LAST)
        arguments = ("tournament", "--cluster", cluster.address, "--deals", 3)
        assert cluster.address.startswith("tls://")
        summary = project.json(*arguments, env=client_settings(keys))
        assert (summary["games"], summary["benched"]) == (6, [])

        with pytest.raises(ArenaError, match="needs certificates"):
            play(project, cluster.address)
        strangers = certificates(tmp_path / "strangers", "coordinator")
        for folder, said in ((strangers, "same authority"), (tmp_path, "Cannot load the TLS")):
            files = {
                "ca-file": "ca.pem",
                "client.cert": "coordinator.pem",
                "client.key": "coordinator.key",
            }
            settings = {f"distributed.comm.tls.{k}": str(folder / v) for k, v in files.items()}
            with dask.config.set(settings), pytest.raises(ArenaError, match=said):
                play(project, cluster.address)
