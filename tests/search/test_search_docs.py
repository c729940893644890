"""The pages on search and learning: their code runs, and their tables match the library."""

import re

import pytest
from support.hosts import needs_sandbox
from support.project import ROOT, faults

from arena import rl, search

PAGES = {"search.md": search, "reinforcement-learning.md": rl}


def text_of(page):
    return (ROOT / "docs" / page).read_text()


@needs_sandbox
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_and_their_bots_play_in_the_sandbox(project, page):
    names, bots = {}, []
    for code in re.findall(r"^```python\n(.*?)^```", text_of(page), re.M | re.S):
        exec(compile(code, page, "exec"), names)
        if bot := re.match(r"# bots/(\w+)\.py", code):
            bots.append(project.bot(bot[1], code).stem)
    assert bots
    options = ("--deals", 3, "--seed", "docs", "--move-time", 30, "--sandbox", "strict")
    games = 3 * len(bots) * (len(bots) + 1)
    assert project.json("tournament", *bots, "chance", *options)["games"] == games
    assert not faults(project.games())


@pytest.mark.parametrize("page", PAGES)
def test_every_public_name_is_documented(page):
    names = list(PAGES[page].__all__)
    if PAGES[page] is search:
        names += [name for name in dir(search.Game) if not name.startswith("_")]
    assert [name for name in names if f"`{name}" not in text_of(page)] == []


def test_the_table_of_the_encoding_is_its_layout():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", text_of("reinforcement-learning.md"), re.M)
    assert rows == [(name, str(part.stop - part.start)) for name, part in rl.layout().items()]
