"""What works in the user's own Python also works for a bot in the sandbox."""

import os
import shutil
import site
import venv

from support.hosts import needs_sandbox
from support.project import FIRST, ROOT, Project, faults

pytestmark = needs_sandbox

# What `pip install -e` writes for a project that setuptools builds.
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"mapped": {folder!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


def test_a_bot_has_a_user_name_and_the_packages_that_pth_files_add(project, tmp_path_factory):
    root = tmp_path_factory.mktemp("python")
    shared, mapped = root / "shared", root / "project/mapped"
    shutil.copytree(ROOT / "arena", shared / "arena")
    (shared / "pageone_arena-0.dist-info").mkdir()
    (shared / "beside.py").touch()
    mapped.mkdir(parents=True)
    (mapped / "__init__.py").touch()
    venv.create(root / "venv", symlinks=True)
    (own,) = root.glob("venv/lib/python*/site-packages")
    (own / "__editable___mapped_finder.py").write_text(FINDER.format(folder=str(mapped)))
    lines = [str(shared), *site.getsitepackages(), "import __editable___mapped_finder"]
    (own / "more.pth").write_text(os.linesep.join(lines))

    there = Project(project.folder, [root / "venv/bin/python", "-m", "arena"])
    there.bot("one", f"import beside, mapped\n{FIRST}")
    there.bot("two", f"import getpass\nassert getpass.getuser() == 'bot'\n{FIRST}")
    assert there.json("tournament", "--deals", 1, "--workers", 1)["benched"] == []
    assert faults(project.games()) == []
