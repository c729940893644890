"""Follows the tutorial with the installed arena, on any system. This needs no pytest."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "benchmarks")]

from support.project import Project  # noqa: E402
from support.tutorial import follow_tutorial  # noqa: E402

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    project = Project(folder)
    project.write("arena.toml", "trust-my-bots = true\n")
    follow_tutorial(project)
print("The tutorial works.")
