"""A running coordinator takes in versions, drops them, and plays tables to their own depths."""

from collections import Counter
from contextlib import contextmanager

import pytest
from loopback_cluster import Cluster
from support.cluster_runs import REMEMBERS, Heard, conditions_of
from support.hosts import needs_sandbox
from support.in_process import InProcess
from support.project import FIRST, comparable, faults

from arena.records import seeds
from arena.results.kinds import TournamentKind
from arena.results.leaderboard import board_of
from arena.results.store.database import open_database
from arena.roster.bundle import freeze
from arena.runs.driver import Goal, NewRun, drive
from arena.runs.field import Field

DEALS = 10


@pytest.fixture(
    scope="module", params=["local", pytest.param("dask", marks=[pytest.mark.slow, needs_sandbox])]
)
def address(request, tmp_path_factory):
    if request.param == "local":
        yield None
        return
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("only", threads=2)
        cluster.wait_for("only")
        yield cluster.address


def table(*bots):
    return tuple(sorted(bots)), seeds.stream("open", "tournament", (bot.name for bot in bots))


@contextmanager
def running(project, address):
    """A run of `keeper` and `lowest`, whose workers have played."""
    project.bot("keeper", REMEMBERS)
    conditions, heard = conditions_of(project, address, workers=2), Heard()
    with open_database(project.db, "play") as db:
        field = Field(conditions.bots, db)
        bots = [field.add(name) for name in ("keeper", "lowest")]
        new_run = NewRun(kind=TournamentKind(), seed="open", deals=DEALS, tables=[table(*bots)])
        with drive(db, conditions, field, heard, lambda: new_run) as driver:
            assert driver.play([Goal()])
            yield driver, driver.coordinator, db, *bots
    project.check_workers()


def admit(project, coordinator, name, source):
    bundle = freeze(name, project.bot(name, source))
    coordinator.admit([bundle])
    return bundle.entrant


def rated(db, coordinator):
    return {row.entrant: row.games for row in board_of(db, coordinator.run).standings().rows}


def test_a_newcomer_plays_the_games_of_a_closed_field_each_table_to_its_depth(
    project, address, tmp_path
):
    with running(project, address) as (driver, coordinator, db, keeper, lowest):
        new = admit(project, coordinator, "new", FIRST)
        broken = admit(project, coordinator, "broken", "(")
        added = coordinator.add_tables([table(new, keeper), table(new, lowest), table(broken, new)])
        assert driver.play([Goal()])
        assert "SyntaxError" in str(driver.field.benched[broken])
        closed = InProcess(project.folder)
        whole = ("keeper", "lowest", "new", "--deals", DEALS, "--seed", "open", "--workers", 1)
        closed.run("tournament", *whole, "--db", tmp_path / "closed.db")
        assert comparable(project.games()) == comparable(
            closed.games("--db", tmp_path / "closed.db")
        )

        coordinator.want({added[0].id: 25})
        assert driver.play([Goal()])
        assert rated(db, coordinator) == {new: 70, keeper: 70, lowest: 40}


def test_a_version_is_replaced_in_mid_play_and_can_come_back(project, address):
    with running(project, address) as (driver, coordinator, db, keeper, lowest):
        old = admit(project, coordinator, "mine", FIRST)
        (first,) = coordinator.add_tables([table(old, keeper)])
        coordinator.want({first.id: 10**6})
        while coordinator.games < 600:
            assert coordinator.step()
        coordinator.dismiss(old)
        new = admit(project, coordinator, "mine", f"{FIRST}# edited\n")
        coordinator.add_tables([table(new, keeper)])  # the very deals that `old` had
        assert driver.play([Goal()])
        assert rated(db, coordinator) == {new: 20, keeper: 40, lowest: 20}

        coordinator.dismiss(new)
        assert admit(project, coordinator, "mine", FIRST) == old
        coordinator.want({first.id: (depth := coordinator.games // 2 + 200)})
        coordinator.add_tables([table(old, keeper)])
        assert driver.play([Goal()])
        assert rated(db, coordinator) == {old: 2 * depth, keeper: 2 * depth + 20, lowest: 20}
    games = project.games()
    assert not faults(games)  # or a process of `keeper` has met a deal twice
    assert set(Counter(game["deal"] for game in games).values()) == {2}
