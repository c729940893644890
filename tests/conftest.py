import signal

import pytest
from hypothesis import settings
from support.project import Project
from support.web_site import stored_class

settings.register_profile("arena", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("arena")

# Under `nohup` or a shell's `&` these are ignored, and would be by the commands that tests stop.
for stop in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(stop) == signal.SIG_IGN:
        signal.signal(stop, lambda *_: None)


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
