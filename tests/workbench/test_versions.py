"""`arena bots`, `tag` and `restore`."""

import os

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import FIRST, LAST

from arena.errors import ArenaError
from arena.workbench.versions import list_bots, restore, tag


@pytest.fixture
def places(project):
    return project.folder / "bots", project.db


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_tag_edit_list_and_restore(project):
    path = project.bot("mine", FIRST)
    assert [row["stored"] for row in project.json("bots")] == [None]
    assert not project.db.parent.exists()
    project.run("tag", "mine", "v1")
    project.bot("mine", LAST)
    edited, tagged = project.json("bots")
    assert (edited["present"], edited["stored"]) == (True, None)
    assert (tagged["present"], tagged["previous"], tagged["tags"]) == (False, True, ["v1"])

    assert f"mine@{edited['version']}" in project.run("restore", "mine@v1").stderr
    assert path.read_text() == FIRST
    project.run("restore", "mine@prev")
    assert path.read_text() == LAST
    assert "v1" in project.run("bots", "mine").stdout


def test_restoring_a_folder_keeps_dot_files_and_drops_later_files(project, places):
    home = places[0] / "mine"
    old = {"bot.py": FIRST, "data/a": "1", "swap": "a file"}
    for name, text in old.items():
        project.write(home / name, text)
    (home / "data/a").chmod(0o755)
    tag(*places, "mine", "v1")
    (home / "swap").unlink()
    (home / "data/a").unlink()
    new = {"bot.py": LAST, "swap/b": "2", "later/c": "3"}
    dots = {".git/HEAD": "ref", ".env": "key", "later/.notes": "idea"}
    for name, text in (new | dots).items():
        project.write(home / name, text)
    project.write(home / "__pycache__/bot.pyc", "stale")

    restore(*places, "mine@v1")
    assert files_in(home) == old | dots
    assert os.access(home / "data/a", os.X_OK)
    restore(*places, "mine@prev")
    assert files_in(home) == new | dots


@pytest.mark.parametrize("dots", [{}, {"mine/.env": "key"}])
def test_a_bot_may_change_between_a_file_and_a_folder(project, places, dots):
    project.bot("mine", FIRST)
    first, _ = tag(*places, "mine", "file")
    (places[0] / "mine.py").unlink()
    folder = {"mine/bot.py": LAST, "mine/help.py": ""}
    for name, text in (folder | dots).items():
        project.write(places[0] / name, text)
    restore(*places, "mine@file")
    assert files_in(places[0]) == {"mine/bot.py" if dots else "mine.py": FIRST} | dots
    assert list_bots(*places)[0].version == first.version
    restore(*places, "mine@prev")
    assert files_in(places[0]) == folder | dots


def test_nothing_behind_a_link_is_changed(project, places):
    home = places[0] / "mine"
    project.write(home / "bot.py", FIRST)
    project.write(home / "lib/a.py", "old")
    tag(*places, "mine", "v1")
    (home / "lib").rename(home / ".lib")
    (home / "lib").symlink_to(".lib")
    project.write(home / ".lib/a.py", "new")
    restore(*places, "mine@v1")
    assert files_in(home) == {"bot.py": FIRST, "lib/a.py": "old", ".lib/a.py": "new"}

    home.rename(project.folder / "elsewhere")
    home.symlink_to(project.folder / "elsewhere")
    with pytest.raises(ArenaError, match="is a link"):
        restore(*places, "mine@prev")
    assert (home / "lib/a.py").read_text() == "old"
    assert restore(*places, "mine@prev", "copy").path == places[0] / "copy"


def test_work_that_cannot_be_stored_is_not_replaced(project, places):
    main = project.write("bots/mine/bot.py", FIRST)
    tag(*places, "mine", "v1")
    main.rename(main.with_name("draft.py"))
    with pytest.raises(ArenaError, match="cannot be stored"):
        restore(*places, "mine@v1")
    assert files_in(places[0]) == {"mine/draft.py": FIRST}
    assert list_bots(*places)[0].problem.startswith("not a bot")


def test_a_deleted_bot_comes_back_with_its_folder(project, places):
    path = project.bot("mine", FIRST)
    bot, _ = tag(*places, "mine", "v1")
    path.unlink()
    places[0].rmdir()
    with pytest.raises(ArenaError, match="no version or label"):
        restore(*places, "mine@v9")
    assert not places[0].exists()
    restore(*places, f"mine@{bot.version[:4]}")
    assert path.read_text() == FIRST


def test_a_label_moves_and_bad_requests_are_refused(project, places):
    project.bot("mine", FIRST)
    with pytest.raises(ArenaError, match="Did you mean mine"):
        tag(*places, "mien", "best")
    assert not project.db.exists()
    first, _ = tag(*places, "mine", "best")
    project.bot("mine", LAST)
    assert tag(*places, "mine", "best")[1] == first
    for label in ("prev", "a@b", "", " a", first.version[:5]):
        with pytest.raises(ArenaError):
            tag(*places, "mine", label)
    for wanted, name in [("mine", None), ("mine@v9", None), ("mine@prev", "../out")]:
        with pytest.raises(ArenaError):
            restore(*places, wanted, name)
    assert files_in(places[0]) == {"mine.py": LAST}
    assert [row.tags for row in list_bots(*places)] == [("best",), ()]
