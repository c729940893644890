"""arena.toml and house-rules files."""

import pytest
from support.in_process import InProcess

from arena.errors import ArenaError
from arena.records.tomlfile import load_rules

RULES = 'base = "family"  # größer\njokers = 1\n'


def test_the_file_gives_defaults_a_flag_beats_it_and_the_command_says_so(project):
    project.write(
        "arena.toml",
        """
        db = "elsewhere/r.db"
        [tournament]
        deals = 3
        move_time = 0.5
        rules = "family"
        seed = 7
        [ratings]
        without = ["chance"]
        """,
    )
    stderr = project.run("tournament", "lowest", "highest", "chance", "--deals", 2).stderr
    assert "From arena.toml: seed = 7, rules = family, move-time = 0.5, db = elsewhere" in stderr
    (run,) = project.json("runs")
    assert (run["games"], run["rules"], run["move_time"], run["seed"]) == (12, "family", 0.5, "7")
    assert {row["bot"] for row in project.json("ratings")} == {"lowest", "highest"}
    assert project.json("tournament", "--resume")["games"] == 0


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        ("deals = 3", 1, "section for their command"),
        ("[tournament]\nlabel = 'week\xa02'", 1, "Retype it without U+00A0"),
        ("[tournament]\ntrick-limit = 0", 2, "trick-limit in arena.toml"),
        ("[turnament]", 1, "Did you mean tournament"),
        ("[tournament]\ndeal = 3", 1, "Did you mean deals"),
        ("[tournament]\ndeals = 2.5", 2, "deals in arena.toml"),
        ("[tournament]\nrules = ''", 2, "no rules called ''"),
        ("[tournament]\ndeals = true", 1, "a single number or text"),
        ("[tournament]\nrules = “family”", 1, "line 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, content, status, words):
    project = InProcess(tmp_path)
    project.write("arena.toml", content)
    assert words in project.run("tournament", status=status).stderr
    assert not project.db.exists()


@pytest.mark.parametrize(
    "saved",
    [
        RULES.encode(),
        RULES.encode("utf-8-sig"),
        RULES.encode("utf-16"),
        RULES.replace("\n", "\r\n").encode(),
        RULES.replace("\n", "\r").encode(),
    ],
)
def test_a_rules_file_is_read_however_it_was_saved(project, saved):
    assert load_rules(str(project.write("rules.toml", saved))).name == "family (jokers=1)"


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (RULES.encode("cp1252"), "Save it as UTF-8"),
        (b"#" * 70_000, "larger than 64 KB"),
        (b"a = " + b"[" * 30_000, "is not TOML"),
    ],
)
def test_a_file_that_cannot_be_rules_is_refused(project, saved, words):
    with pytest.raises(ArenaError, match=words):
        load_rules(str(project.write("rules.toml", saved)))


def test_a_path_that_the_locale_cannot_write_is_explained(project):
    project.write("arena.toml", 'db = "résultats/a.db"')
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "LC_ALL=C.UTF-8" in project.run("runs", env=plain, status=1).stderr


def test_trick_limit_is_short_for_the_house_rule(project):
    project = InProcess(project.folder)
    play = ("tournament", "lowest", "highest", "--deals", 3, "--seed", 1, "--workers", 1)
    first = project.json(*play, *project.short_games(2, "family"))
    short = ("--rules", "family", "--trick-limit", 2)
    assert (first["games"], project.json(*play, *short)["games"]) == (6, 0)
    project.run(*play, "--trick-limit", 3)
    assert project.json("ratings", *short) == first["ratings"]
    assert "classic (trick_limit=3)" in project.run("versus", "--trick-limit", 3).stdout
    assert "--trick-limit" in project.run("tournament", "--resume", *short[2:], status=2).stderr
