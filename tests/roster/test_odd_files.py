"""Small files that are made to be slow to read cost only their own bot."""

import io
import json
import os
import re
import tarfile

import pytest

from arena.records.params import BadParam
from arena.roster import limited as limits
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.limited import ReadingFailed, limited
from arena.roster.manifest import manifest_of
from arena.roster.params import declared
from arena.roster.requirements import unmet_requirements
from arena.uploads.assemble import bot_of_upload

BOT = "def play(view):\n    return max(view.legal)\n"
COMMAND = 'command = ["./bot"]\n'


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)


def test_a_reading_that_passes_a_limit_or_crashes_fails_alone(short_limit):
    for cause, *call in [
        ("s of CPU time", re.match, "(a+)+$", "a" * 60 + "b"),
        ("MB of memory", bytearray, 2 * limits.MEMORY),
        ("ValueError", int, "x"),
        ("crashed", os._exit, 3),
    ]:
        with pytest.raises(ReadingFailed, match=f"^odd.txt could not be read: .*{cause}"):
            limited("odd.txt", *call)
        assert limited("next.txt", int, "7") == 7


def test_one_process_serves_many_calls():
    assert len({limited("a file", os.getpid) for _ in range(20)} - {os.getpid()}) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a" + ".a" * 16_000 + "=1", "more than 100 dots"),
        ("a" + ' . "a"' * 8_000 + "=1", "more than 100 dots"),
        (COMMAND + "transport" + ".a" * 1_500 + "=1", "more than 100 dots"),
        (COMMAND + "transport=" + "{a.a.a.a.a.a=" * 200 + "1" + "}" * 200, "levels deep"),
        (COMMAND + "[params]\nvoid = 0x" + "f" * 20_000, "more than 100 digits"),
    ],
    ids=range(5),
)
def test_an_absurd_manifest_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnusableBot, match=f"bot.toml .*{cause}"):
        manifest_of(Bundle("odd", {"bot.toml": text.encode()}))


@pytest.mark.parametrize("line", ["numpy>=" + "9" * 5_000, "a" * 5_000], ids=range(2))
def test_an_absurd_requirement_is_only_reported(line):
    assert line[:20] in unmet_requirements({"requirements.txt": line.encode()})


def test_a_very_long_import_line_is_read():
    source = f"{BOT}from os import{' ' * 32_000}sep\n".encode()
    assert bot_of_upload("agent.py", source).bundle.files == {"bot.py": source}


def test_a_very_deep_path_is_left_out():
    packed, unused = io.BytesIO(), []
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("bot.py", "a/" * 100_000 + "deep.py", "a/" * 100_000 + ".hidden"):
            member = tarfile.TarInfo(name)
            member.size = len(BOT)
            archive.addfile(member, io.BytesIO(BOT.encode()))
    assert list(bot_of_upload("bot.tgz", packed.getvalue(), unused).bundle.files) == ["bot.py"]
    assert "folders deep" in unused[0].reason


def test_a_notebook_of_very_many_cells_is_read():
    cells = [f"%%writefile bot.py\n{BOT}", *["%%writefile -a bot.py\n# more"] * 100_000]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    made = bot_of_upload("bot.ipynb", json.dumps(notebook).encode())
    assert made.bundle.files["bot.py"].decode() == BOT + "# more\n" * 100_000


@pytest.mark.parametrize(
    "source",
    ["# coding: punycode\n# arena param\n-" + "9" * 150_000, f"arena.param(f'{'{a}' * 60_000}')"],
    ids=["punycode", "f-string"],
)
def test_python_that_is_slow_to_parse_is_read_or_refused_within_the_limit(source, short_limit):
    """Which of the two happens depends on the version of Python."""
    spent = os.times().user
    try:
        assert list(bot_of_upload("bot.py", source.encode()).bundle.files) == ["bot.py"]
    except ReadingFailed as error:
        assert "CPU time" in str(error)
    try:
        assert declared(Bundle("odd", {"bot.py": source.encode()}, single_file=True)) == {}
    except BadParam as error:
        assert "odd" in str(error)
    assert os.times().user - spent < 1  # this process did not do the parsing


def test_a_tournament_goes_on_and_names_the_bot(project):
    for name, file, text in [
        ("deep", "bot.toml", COMMAND + "transport" + ".a" * 1_500 + "=1"),
        ("needy", "requirements.txt", "numpy>=" + "9" * 5_000),
    ]:
        (project.folder / "bots" / name).mkdir(parents=True)
        (project.folder / "bots" / name / "bot.py").write_text(BOT)
        (project.folder / "bots" / name / file).write_text(text)
    (project.folder / "bots" / "plain.py").write_text(BOT.replace("max", "min"))
    done = project.run("tournament", "--deals", 2, "--workers", 1)
    assert re.search(r"deep.*100 dots", done.stdout + done.stderr, re.DOTALL)
    assert "needy" in done.stdout
