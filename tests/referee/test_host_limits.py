"""A host with little to give makes a run smaller or refuses it, and never costs a bot a game."""

import os

import pytest
from support.hosts import AS_ORDINARY_USER
from support.in_process import InProcess
from support.project import ARENA, FIRST, Project, faults

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.referee.pool.share import BotTooLarge, workers_with_memory
from arena.sandbox import capacity

MB = 1 << 20
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs a user who runs nothing else")


def under_ulimit(project, processes, user):
    as_user = [word.replace("65534", str(user)) for word in AS_ORDINARY_USER]
    project.folder.chmod(0o777)
    home = ("env", f"HOME={project.folder}", f"XDG_CACHE_HOME={project.folder}/cache")
    return Project(project.folder, (*as_user, *home, "prlimit", f"--nproc={processes}", *ARENA))


@needs_root
def test_twelve_bots_play_every_game_within_a_hundred_processes(project):
    for number in range(12):
        project.bot(f"bot{number}", FIRST)
    options = ("--deals", 2, "--workers", 4, *project.short_games(3))
    assert under_ulimit(project, 100, 64918).json("tournament", *options)["benched"] == []
    games = project.games()
    assert len(games) == 66 * 2 * 2 and faults(games) == []


@needs_root
def test_too_few_processes_for_one_table_is_refused_by_name(project):
    done = under_ulimit(project, 15, 64919).run("tournament", "lowest", "highest", status=1)
    assert "ulimit -u" in done.stderr and "benched" not in done.stderr
    assert project.stored_games() == 0


@pytest.fixture
def heavy_bots(project, monkeypatch):
    """Plays two bots that take 400 MB and a little at a table, on a host with that much free."""
    for name in ("one", "other"):
        project.bot(name, f"WEIGHTS = b'x' * {100 * MB}\n{FIRST}")

    def play(free, status):
        room = capacity.Room(free * MB, "the imitated limit")
        monkeypatch.setattr(capacity, "memory_room", lambda: room)
        options = ("--deals", 2, "--workers", 2)
        return InProcess(project.folder).run("tournament", *options, status=status).stderr

    return play


def test_fewer_workers_play_where_memory_is_short(project, heavy_bots):
    assert "so only 1 worker can play" in heavy_bots(free=1000, status=0)
    assert len(project.games()) == 4


def test_a_bot_is_blamed_for_a_table_that_does_not_fit_only_if_ordinary_bots_would():
    large, small = Entrant("large", "1"), Entrant("small", "2")
    sizes = {small: 20 * MB, large: 900 * MB}
    with pytest.raises(BotTooLarge) as refusal:
        workers_with_memory(2, sizes, 4, capacity.Room(4000 * MB, "the limit"))
    assert refusal.value.bot == large and "only 187 MB" in refusal.value.cause.detail
    with pytest.raises(ArenaError) as refusal:
        workers_with_memory(2, sizes, 4, capacity.Room(100 * MB, "the limit"))
    assert not isinstance(refusal.value, BotTooLarge)


def test_bots_that_do_not_fit_are_refused_before_anything_is_stored(project, heavy_bots):
    said = heavy_bots(free=400, status=1)
    assert "do not fit" in said and "the imitated limit" in said and "The largest is o" in said
    assert project.stored_games() == 0
