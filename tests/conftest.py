import pytest
from hypothesis import settings
from project import Project

settings.register_profile("arena", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("arena")


@pytest.fixture
def project(tmp_path):
    """An empty folder to run the real `arena` command in."""
    folder = tmp_path / "project"
    folder.mkdir()
    return Project(folder)
