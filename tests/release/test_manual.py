"""The manual describes the product as it is."""

import contextlib
import re
import sqlite3
import sys
from pathlib import Path

import click
import pytest
from support import manual
from support.project import ROOT, Project, faults

from arena.cli import COMMANDS

PAGES = [ROOT / "README.md", ROOT / "protocol/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_every_command_and_option_is_in_the_reference():
    for page, text in manual.generated_pages().items():
        assert page.read_text() == text, "run make reference"
    modules = {path.stem.rstrip("_") for path in ROOT.glob("arena/cli/commands/[a-z]*.py")}
    assert modules == {name for names in COMMANDS.values() for name in names}


def test_every_command_is_explained_outside_the_reference_and_every_option_has_help():
    prose = "".join(page.read_text() for page in PAGES if page != manual.COMMANDS_PAGE)
    for name, context in manual.commands():
        assert f"arena {name}" in prose
        assert all(p.help for p in context.command.params if isinstance(p, click.Option)), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    index = ROOT / "docs/index.md"
    assert page.parent != index.parent or page == index or f"({page.name})" in index.read_text()


def test_the_readmes_bot_yields_the_readmes_table(tmp_path):
    project = Project(tmp_path, [Path(sys.executable).with_name("arena")])
    project.run("init")
    project.bot("mybot", blocks("README.md", "python")[0])
    command, _, table = blocks("README.md", "console")[0].partition("\n")
    assert project.run(*command.split()[2:]).stdout == table


def test_the_manuals_bots_files_and_queries_work(project):
    for number, source in enumerate(blocks("docs/reference.md", "python")[:2]):
        project.write(f"submissions/bot{number}.py", source)
    project.write("arena.toml", blocks("docs/tournaments.md", "toml")[0])
    project.write("house.toml", blocks("docs/rules.md", "toml")[0])
    project.run("tournament", "--rules", "house.toml", "--deals", 50, "--seed", "manual")
    assert faults(project.games()) == []
    with contextlib.closing(sqlite3.connect(project.folder / "results/class.db")) as db:
        for query in blocks("docs/results.md", "sql")[0].splitlines():
            assert db.execute(query).fetchall()
