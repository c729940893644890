"""The real command without a new interpreter, for tests that call it many times."""

import pytest

from support.project import Project


class InProcess(Project):
    """Workers and bots are still processes of their own."""

    def run(self, *arguments, status=0, input=""):
        return self.run_here(*arguments, status=status, input=input)


@pytest.fixture(name="project")
def project_in_process(project):
    """Import it into a test module to replace `project` there."""
    return InProcess(project.folder)
