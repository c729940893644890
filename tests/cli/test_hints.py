"""A command that we suggest works as it is shown."""

import shlex

from support.in_process import project_in_process  # noqa: F401
from support.project import FIRST, LAST

ELSEWHERE = ("--bots", "my bots", "--db", "my.db")


def follow(project, done):
    words = shlex.split(done.stderr.rpartition(": arena ")[2])
    return project.run(*words)


def test_hints_keep_the_folder_and_database_that_were_typed(project):
    project.write("my bots/a b.py", "def play(view):\n    return 1 / 0\n")
    played = project.run("tournament", "a b", "chance", "--deals", 2, "--workers", 1, *ELSEWHERE)
    assert "ZeroDivisionError" in follow(project, follow(project, played)).stdout

    path = project.write("my bots/mine.py", FIRST)
    project.run("tag", "mine", "v1", *ELSEWHERE)
    path.write_text(LAST)
    follow(project, project.run("restore", "mine@v1", *ELSEWHERE))
    assert path.read_text() == LAST
