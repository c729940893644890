import os
import signal

import pytest
from hypothesis import settings
from support.hosts import IN_CI
from support.project import Project
from support.web_site import stored_class

from arena.system import usable_cores

settings.register_profile("arena", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("arena")

# Under `nohup` or a shell's `&` these are ignored, and would be by the commands that tests stop.
for stop in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(stop) == signal.SIG_IGN:
        signal.signal(stop, lambda *_: None)


def pytest_xdist_auto_num_workers(config):
    """Start more test processes than there are cores, because many tests wait for a bot."""
    cores = min(usable_cores(), 8)
    return cores + 1 if IN_CI else 2 * cores


def pytest_configure(config):
    """Keep each test process and its commands on one core, except in CI.

    A command then starts one worker unless the test asks for more, which halves the cost of a small
    run. In CI every command may use every core, so that races between workers can show.
    """
    process = os.environ.get("PYTEST_XDIST_WORKER")
    if process and not IN_CI and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(process.removeprefix("gw")) % len(cores)]})


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a module's fixture go to one process, so that it is built once."""
    for item in items:
        fixtures = item._fixtureinfo.name2fixturedefs.values()
        if any(definitions[-1].scope == "module" for definitions in fixtures):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))


@pytest.fixture
def project(tmp_path):
    """An empty folder to run the real `arena` command in."""
    folder = tmp_path / "project"
    folder.mkdir()
    return Project(folder)


@pytest.fixture(scope="session")
def school(tmp_path_factory):
    return stored_class(tmp_path_factory)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Keeps builds out of the user's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
