"""Which games a tournament plays, and which of the stored ones a rating rests on."""

from collections import Counter

import pytest
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.project import FIRST, FORGETFUL, LAST, comparable

from arena.results.store.database import open_database

QUICK = ("--workers", 1)


def fill(project, names):
    for name in names:
        project.bot(name, f"{FIRST}# {name}\n")


def play(project, *arguments):
    return project.json("tournament", *arguments, *QUICK)


def tables(games):
    return Counter("".join(sorted(seat["bot"] for seat in game["seats"])) for game in games)


def games_by_bot(rows):
    return sorted((row["bot"], row["games"]) for row in rows)


def test_update_plays_only_what_changed_and_equals_a_fresh_run(project):
    fill(project, "abc")
    first = play(project, "--deals", 5, "--seed", "s")
    assert play(project, "--update")["games"] == 0
    project.bot("a", LAST)
    project.bot("d", LAST)
    (project.folder / "bots/c.py").unlink()
    updated = play(project, "--update")
    assert tables(g for g in project.games() if g["run"] > first["run"]) == dict.fromkeys(
        ("ab", "ad", "bd"), 10
    )
    fresh = play(project, "--deals", 5, "--seed", "s", "--db", "fresh.db")
    assert updated["ratings"] == fresh["ratings"]
    assert comparable(project.games("--run", 3)) == comparable(project.games("--db", "fresh.db"))


def test_update_seats_a_mended_bot(project):
    fill(project, "ab")
    project.bot("c", "def play(view:\n")
    assert play(project, "--deals", 3)["games"] == 6
    project.bot("c", LAST)
    updated = play(project, "--update")
    assert (updated["games"], updated["benched"], len(updated["ratings"])) == (12, [], 3)


def test_a_sample_is_balanced_and_a_newcomer_adds_only_its_own_tables(project):
    fill(project, "abcdef")
    sampled = play(project, "--players", 3, "--tables", 4, "--deals", 2)
    before = tables(project.games())
    assert list(before.values()) == [6] * 4
    assert games_by_bot(sampled["ratings"]) == [(name, 12) for name in "abcdef"]
    project.bot("g", LAST)
    updated = play(project, "--update")
    added = tables(project.games()) - before
    assert ["g" in table for table in added] == [True, True]
    assert {row["group"] for row in updated["ratings"]} == {1}
    project.bot("a", LAST)
    assert play(project, "--update")["games"] == 6 * sum("a" in t for t in before + added)


def test_a_gauntlet_plays_one_bots_tables_and_joins_the_stored_games(project):
    fill(project, "abc")
    play(project, "a", "b", "--deals", 3)
    outcome = play(project, "--gauntlet", "c", "--deals", 4)
    assert tables(project.games("--run", 2)) == {"ac": 8, "bc": 8}
    assert games_by_bot(outcome["ratings"]) == [("a", 14), ("b", 14), ("c", 16)]


def test_no_game_counts_twice_and_a_new_seed_adds(project):
    fill(project, "ab")
    first = play(project, "--deals", 4, "--seed", "s")
    again = play(project, "b", "a", "--deals", 4, "--seed", "s")
    assert (again["games"], again["decisions"], again["ratings"]) == (0, 0, first["ratings"])
    assert play(project, "--deals", 6, "--seed", "s")["games"] == 4
    assert project.json("ratings", "--run", 1) == first["ratings"]
    assert len(project.games("--run", 1)) == 8
    refused = project.run("tournament", "--seed", "s", "--move-time", 2, status=1)
    assert "other limits: --move-time 1" in refused.stderr
    assert games_by_bot(play(project, "--deals", 1)["ratings"]) == [("a", 14), ("b", 14)]
    assert len(set(comparable(project.games()))) == 14


def test_two_versions_of_one_name_play_each_other(project):
    project.write("bots/a/bot.py", FIRST)
    project.run("tag", "a", "old")
    project.write("bots/a/.notes", "not part of a version")
    project.write("bots/a/__pycache__/bot.pyc", "nor is this")
    assert "no previous version" in project.run("tournament", "a", "a@prev", status=1).stderr
    project.write("bots/a/bot.py", LAST)
    rows = play(project, "a", "a@old", "chance", "--deals", 3, "--seed", "s")["ratings"]
    versions = {row["version"] for row in rows if row["bot"] == "a"}
    assert (len(versions), [row["games"] for row in rows]) == (2, [12, 12, 12])
    assert play(project, "--update")["games"] == 0

    (project.folder / "bots/a/bot.py").unlink()
    stored = play(project, *(f"a@{version}" for version in versions), "--deals", 4, "--seed", "s")
    assert stored["games"] == 2


def test_until_settled_plays_on_until_neighbours_are_parted_or_equal(project):
    fill(project, "ab")
    project.bot("c", FORGETFUL)
    outcome = play(project, "--until-settled", "--deals", 2, "--margin", 0.2, "--seed", "s")
    *twins, last = outcome["ratings"]
    assert outcome["finished"]
    assert (last["bot"], last["rank_best"]) == ("c", 3)
    assert [(row["rank_best"], row["rank_worst"]) for row in twins] == [(1, 2), (1, 2)]
    (each,) = set(tables(project.games()).values())
    assert each > 4
    assert project.json("ratings") == outcome["ratings"]
    assert play(project, "--resume")["games"] == 0


def test_until_settled_is_bounded_by_max_time(project):
    fill(project, "ab")
    settling = ("--until-settled", "--deals", 2, "--margin", 1e-7, "--max-time", 2)
    assert not play(project, *settling)["finished"]


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("term"))
    fill(project, "abc")
    play(project, "--deals", 1, "--rules", "family")
    play(project, "--deals", 2, "--players", 3)
    play(project, "--deals", 4, "--label", "week1")
    project.bot("a", LAST)
    play(project, "--deals", 5, "--label", "week2")
    return project


def test_ratings_choose_their_games(term):
    def chosen(*options):
        return games_by_bot(term.json("ratings", *options))

    assert chosen() == [("a", 20), ("b", 28), ("c", 28)]
    assert chosen("--run", "week1") == [("a", 16), ("b", 16), ("c", 16)]
    assert chosen("--run", "week2") == [("a", 20), ("b", 20), ("c", 20)]
    assert chosen("--all-versions") == [("a", 16), ("a", 20), ("b", 36), ("c", 36)]
    assert chosen("--all-versions", "--without", "a@prev") == chosen()
    assert chosen("--without", "a") == [("b", 18), ("c", 18)]
    assert chosen("--rules", "family") == [("a", 4), ("b", 4), ("c", 4)]
    assert chosen("--players", 3) == [("a", 6), ("b", 6), ("c", 6)]
    assert chosen("--without", "a", "--without", "b") == []
    assert "week1" in term.run("ratings", "--run", "weak1", status=1).stderr
    assert "4 seats" in term.run("ratings", "--players", 4, status=1).stderr


def test_a_table_says_what_it_pools_and_a_run_alone_neither_takes_nor_gives(project):
    fill(project, "abc")
    assert not any("combine" in note for note in play(project, "--deals", 4)["notes"])
    pooled = play(project, "--deals", 2)
    assert "These results combine 36 games: 12 from run 2 and 24 from run 1." in pooled["notes"][0]
    assert pooled["basis"]["runs"] == [{"run": 1, "games": 24}, {"run": 2, "games": 12}]
    alone = play(project, "--deals", 3, "--alone", "--label", "final")
    assert (alone["games"], alone["basis"]["runs"]) == (18, [{"run": 3, "games": 18}])
    assert project.json("ratings") == alone["ratings"]
    assert play(project, "--deals", 1)["basis"]["games"] == 36 + 6
    assert project.json("ratings", "--run", "final") == alone["ratings"]
    listed = project.run("runs").stdout
    assert listed.count("alone") == 1 and listed.count(" UTC") == 4


def test_top_spends_its_games_where_the_first_place_is_in_doubt(project):
    fill(project, "ab")
    for name in "yz":
        project.bot(name, f"def play(view):\n    raise ValueError({name!r})\n")
    settling = ("--until-settled", "--top", 1, "--margin", 0.02, "--seed", "s", "--trick-limit", 20)
    outcome = play(project, *settling)
    played = tables(project.games())
    assert played["yz"] == 2 * 120 < played["ab"] == played["az"]
    assert {row["bot"] for row in outcome["ratings"][:2]} == set("ab")
    assert outcome["finished"] and "The first place is settled." in outcome["notes"][-1]
    assert project.json("ratings") == outcome["ratings"]
    assert play(project, "--resume")["games"] == 0

    with open_database(project.db, "play") as db:  # as if it had been stopped before it looked
        db.executescript(
            "DELETE FROM faults; DELETE FROM games; DELETE FROM tallies;"
            "UPDATE run_tables SET deals = NULL; UPDATE runs SET finished = NULL"
        )
    assert project.json("tournament", "--resume", "--workers", 2)["ratings"] == outcome["ratings"]
