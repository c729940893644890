import os
import signal

import pytest
from hypothesis import settings
from support.project import Project
from support.web_site import stored_class

from arena.system import usable_cores

CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

settings.register_profile("arena", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("arena")

# Under `nohup` or a shell's `&` these are ignored, and would be by the commands that tests stop.
for stop in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(stop) == signal.SIG_IGN:
        signal.signal(stop, lambda *_: None)


def pytest_xdist_auto_num_workers(config):
    """Start two test processes for each core, because many tests wait for a bot."""
    return 2 * min(usable_cores(), 8)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Keep a test and its commands on one core, unless it is marked as slow.

    A command then starts one worker unless the test asks for more, which halves the cost of a small
    run.
    """
    if (process := os.environ.get("PYTEST_XDIST_WORKER")) and CORES:
        own = CORES[int(process.removeprefix("gw")) % len(CORES)]
        os.sched_setaffinity(0, CORES if item.get_closest_marker("slow") else [own])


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
