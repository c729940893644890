"""The real command without a new interpreter, for tests that call it many times."""

import contextlib
import subprocess

import pytest
from click.testing import CliRunner
from project import Project

from arena.cli import cli


class InProcess(Project):
    """Workers and bots are still processes of their own."""

    def run(self, *arguments, status=0):
        with contextlib.chdir(self.folder):
            done = CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return subprocess.CompletedProcess(arguments, status, done.stdout, done.stderr)


@pytest.fixture(name="project")
def project_in_process(project):
    """Import it into a test module to replace `project` there."""
    return InProcess(project.folder)
