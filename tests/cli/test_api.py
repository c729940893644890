import re
import subprocess
import sys

import numpy
import pytest
from support.project import FIRST, ROOT

from arena.api import ArenaError, games, tournament


def python(project, code):
    script = project.write("script.py", code)
    done = subprocess.run([sys.executable, script], cwd=project.folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_the_manuals_example_runs_as_a_script_and_agrees_with_the_command(project):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/workbench.md").read_text(), re.S)
    best = python(project, example).splitlines()[1].split()
    row = project.json("ratings")[0]
    assert best[:7] == [
        "1",
        str(row["rank_best"]),
        str(row["rank_worst"]),
        "counter",
        row["version"],
        f"{row['rating']:.3f}",
        f"{row['score']:.3f}",
    ]
    assert list(games(db=project.db)) == project.games()


def test_a_bot_does_not_load_it(project):
    assert python(project, "import sys, arena; print('arena.api' in sys.modules)") == "False\n"


def test_nothing_need_be_kept_and_names_stay_text(project, monkeypatch, capsys):
    bots = [project.bot("<b>", FIRST), project.bot("broken", "(")]
    monkeypatch.chdir(project.folder)
    numbers = {"deals": numpy.int64(3), "memory": numpy.int64(512)}
    result = tournament(*bots, "chance", **numbers, seed=7, db=None, workers=1)
    assert (result.games, result.seed, result.benched[0]["bot"]) == (6, "7", "broken")
    assert "broken is benched" in capsys.readouterr().err
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert not project.db.parent.exists()


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        ([len], {}, "not a function"),
        ([], {"deals": "many"}, "deals"),
        ([], {"players": 9}, "2 to 6 players"),
        ([], {"sandbox": "no"}, "sandbox"),
        ([], {"rules": "clasic"}, "Did you mean classic"),
    ],
)
def test_wrong_arguments_are_explained(names, options, words):
    with pytest.raises(ArenaError, match=words):
        tournament(*names, **options, db=None)
