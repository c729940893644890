"""`arena import`. Every student here is made up."""

import os
import stat
import struct
import zipfile
import zlib

import pytest
from support.made_up_class import CLASS_SIZE, NAMESAKES, canvas, code_of, moodle, zipped
from support.project import FIRST, LAST

from arena.classroom.names import bot_name
from arena.classroom.submissions.importer import ImportOptions, import_submissions
from arena.errors import ArenaError
from arena.uploads import archive
from arena.workbench.versions import restore

ANN = "Example Ann_1_assignsubmission_file_"
BOB = "Example Bob_2_assignsubmission_file_"


def bring_in(project, content, **options):
    """`content` is a zip, or the files for one."""
    source = project.write("week.zip", content if isinstance(content, bytes) else zipped(content))
    return import_submissions(source, project.folder / "bots", project.db, ImportOptions(**options))


def bots_in(project):
    folder = project.folder / "bots"
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".students.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def reasons(done):
    return {left.file.rstrip("/").rpartition("/")[2]: left.reason for left in done.unused}


def patched(packed, offset, value):
    """With a field of the last entry in the index changed."""
    at = packed.rindex(b"PK\1\2") + offset
    return packed[:at] + value + packed[at + len(value) :]


def with_raw_name(raw, rest, extra=b""):
    """A zip from a tool that does not write UTF-8."""
    info = zipfile.ZipInfo("#" * len(raw) + rest)
    info.extra = extra
    return zipped({info: FIRST, f"{BOB}/bot.py": LAST}).replace(b"#" * len(raw), raw)


@pytest.mark.parametrize("download", [canvas, moodle])
def test_a_class_keeps_its_names_from_week_to_week(project, download):
    first = bring_in(project, download(week=1))
    files = bots_in(project)
    second = bring_in(project, download(week=2))
    assert len({row.bot for row in first.students}) == CLASS_SIZE
    assert [row.bot for row in second.students] == [row.bot for row in first.students]
    assert sorted({row.status for row in second.students}) == ["unchanged", "unusable"]
    assert bots_in(project) == files
    assert {code_of(number).decode() for number in NAMESAKES} < set(files.values())
    assert sorted(path.name for path in project.folder.iterdir()) == ["bots", "results", "week.zip"]


@pytest.mark.parametrize(
    "files",
    [
        {"ann_LATE_123_456_bot-1.py": FIRST},
        {"ann_123_456_Bot (2).PY.txt": FIRST},
        {"ann_123_456_bot.zip": zipped({"a/b/bot.py": FIRST, "__MACOSX/a/._bot.py": "x"})},
        {"ann_123_456_all.zip": zipped({"again.zip": zipped({"mine.py": FIRST})})},
        {"ann_123_456_bot.zip/bot.py": FIRST},
        {"Ann_123_assignsubmission_file_/mybot.py": FIRST},
        {"Ann_123_assignsubmission_file/mybot.py": FIRST},
        {"Ann_123_assignsubmission_file_mybot.py": FIRST},
        {"week_1_2_all/Ann_123_assignsubmission_file_\\mybot.py": FIRST},
        {"week_1_2_all/ann_123_456_bot.py": FIRST, "week_1_2_all/.DS_Store": ""},
        {"submissions.zip": zipped({"ann_123_456_bot.py": FIRST})},
        {"class/ann.py": FIRST},
        {"ann/bot.py": FIRST},
        {"ann.zip": zipped({"bot.py": FIRST})},
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_way_of_packing_gives_the_same_bot(project, files):
    done = bring_in(project, files)
    assert (bots_in(project), done.unused) == ({"ann.py": FIRST}, [])
    assert done.students[0].late == ("LATE" in next(iter(files)))


def test_a_resubmission_wins_and_keeps_its_helpers(project):
    main = f"import helper\nopen('weights-2.json')\n{LAST}"
    uploads = {"9_mine.py": FIRST, "10_mine-1.py": main, "11_helper-1.py": "x = 1"}
    uploads |= {"12_weights-2.json": "[]", "13_essay.pdf": "%PDF"}
    done = bring_in(project, {f"ann_1_{name}": text for name, text in uploads.items()})
    assert bots_in(project) == {
        "ann/bot.py": main,
        "ann/helper.py": "x = 1",
        "ann/weights-2.json": "[]",
    }
    assert reasons(done) == {
        "ann_1_9_mine.py": "a later file has the same name",
        "ann_1_13_essay.pdf": "it is a document, not code",
    }


def test_the_bot_is_found_among_other_files_or_the_doubt_is_told(project):
    script = zipfile.ZipInfo("cat/src/run.sh")
    script.external_attr = (stat.S_IFREG | 0o755) << 16
    files = {"ann/one.py": FIRST, "ann/two.py": LAST, "bob/base.py": FIRST}
    files |= {"bob/mine.py": f"import base\n{LAST}", "bob/.git/a": "", "bob/.git/b": ""}
    files |= {"bob/env/pyvenv.cfg": "", "bob/env/lib/bot.py": "", "notes.txt": ""}
    files |= {"cat/src/bot.toml": "command = './run.sh'", script: "", "cat/todo.txt": ""}
    done = bring_in(project, files)
    assert "several files could be the bot: one.py, two.py" in done.students[0].note
    assert sorted(bots_in(project)) == ["bob/base.py", "bob/bot.py", "cat/bot.toml", "cat/run.sh"]
    assert os.access(project.folder / "bots/cat/run.sh", os.X_OK)
    assert sorted(reasons(done)) == [".git", "env", "notes.txt", "one.py", "todo.txt", "two.py"]


def test_canvas_namesakes_keep_their_own_bots(project):
    bring_in(project, {"ann_7_1_bot.py": FIRST, "counter_8_2_bot.py": FIRST})
    assert bring_in(project, {"ann_5_3_bot.py": LAST}).absent == ["ann", "counter-8"]
    bring_in(project, {"ann_5_4_bot.py": LAST, "annwed_7_5_bot.py": f"{FIRST}#"})
    assert bots_in(project) == {"ann.py": f"{FIRST}#", "ann-5.py": LAST, "counter-8.py": FIRST}


def test_a_moodle_namesake_is_known_by_code_and_flagged(project):
    def entry(number):
        return f"Ann_{number}_assignsubmission_file_/bot.py"

    bring_in(project, {entry(1): FIRST, entry(2): code_of(5)})
    (row,) = bring_in(project, {entry(3): code_of(6)}).students
    assert (row.bot, "same name" in row.note) == ("ann-2", True)
    assert bots_in(project)["ann.py"] == FIRST


@pytest.mark.parametrize(
    ("student", "name"),
    [
        ("Jose\u0301 O'Example", "josé-o-example"),
        ("उदाहरण नाम", "उदाहरण-नाम"),
        ("_.=1+1 <b>\x1b", "1-1-b"),
        ("../@", "student"),
        ("例" * 200, "例" * 50),
    ],
)
def test_names_are_safe_in_any_script(student, name):
    assert bot_name(student) == name


def test_legacy_encodings_are_read_or_asked_about(project):
    rest = "_1_assignsubmission_file_/bot.py"

    def names(*arguments, **options):
        done = bring_in(project, with_raw_name(*arguments), dry_run=True, **options)
        return [row.bot for row in done.students if row.bot != "example-bob"], reasons(done)

    russian = "Пример".encode("cp866")
    field = struct.pack("<BI", 1, zlib.crc32(russian + rest.encode())) + f"Пример{rest}".encode()
    assert names("Пример".encode(), rest) == (["пример"], {})
    assert names("Exémple".encode("cp437"), rest) == (["exémple"], {})
    assert names(russian, rest, struct.pack("<HH", 0x7075, len(field)) + field) == (["пример"], {})
    assert names("例表".encode("shift_jis"), rest, encoding="shift_jis") == (["例表"], {})
    found, unused = names(russian, rest)
    assert (len(found), "cp866 gives Пример" in unused["bot.py"]) == (1, True)
    assert not (project.folder / "bots").exists()


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_hostile_entries_are_listed_and_nothing_leaves_the_folder(project):
    link = zipfile.ZipInfo(f"{ANN}/link.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    hostile = [
        ("../up.py", "leads out"),
        (f"{project.folder}/absolute.py", "leads out"),
        (f"{ANN}/../../inner.py", "leads out"),
        (f"{ANN}/{'n' * 300}.py", "too long"),
        (f"{ANN}/bell\a.py", "control"),
        (f"{ANN}/{'d/' * 50}deep.py", "deep"),
        (f"{ANN}/data", "a folder has"),
        (f"{ANN}/bot.py", "a later file"),
        (link, "link"),
    ]
    kept = [(f"{ANN}/data/x", "1"), (f"{ANN}/bot.py", FIRST)]
    done = bring_in(project, zipped([(name, LAST) for name, _ in hostile] + kept))
    listed = {left.file: left.reason for left in done.unused}
    for name, reason in hostile:
        assert reason in listed[getattr(name, "filename", name)]
    assert bots_in(project) == {"example-ann/bot.py": FIRST, "example-ann/data/x": "1"}
    assert sorted(os.listdir(project.folder)) == ["bots", "results", "week.zip"]
    assert os.listdir(project.folder.parent) == ["project"]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"bot.py": FIRST})


@pytest.mark.parametrize(
    ("inner", "cause"),
    [
        (patched(nested(0), 8, b"\1"), "encrypted"),
        (patched(nested(0), 10, b"\x0c"), "unusual method"),
        (patched(nested(0), 24, struct.pack("<I", 2**32 - 2)), "limit for a bot"),
        (patched(zipped({"bot.py": bytes(1 << 22)}), 24, struct.pack("<I", 9)), "damaged"),
        (nested(0)[:-30], "not a zip"),
        (nested(4), "3 deep"),
        (zipped({f"{number}.zip": zipped({}) for number in range(30)}), "20 archives"),
        (zipped({"../bot.py": FIRST}), "leads out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_costs_only_its_own_student(project, inner, cause):
    ann, _ = bring_in(project, {f"{ANN}/work.zip": inner, f"{BOB}/bot.py": LAST}).students
    assert (ann.status, cause in ann.note) == ("unusable", True), ann.note
    assert bots_in(project) == {"example-bob.py": LAST}


def test_downloads_past_a_limit_or_of_no_use_are_refused_whole(project, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ENTRIES", 3)
    good = {f"{ANN}/bot.py": FIRST, f"{BOB}/bot.py": LAST}
    for content, cause in [
        (patched(zipped(good), 24, struct.pack("<I", 1 << 30)), "512 MB"),
        (good | {"a": "", "b": ""}, "more than 3 files"),
        (b"<html>Please sign in</html>", "not a zip"),
        ({"notes.txt": ""}, "no submission"),
    ]:
        with pytest.raises(ArenaError, match=cause):
            bring_in(project, content)
    with pytest.raises(ArenaError, match="not known"):
        bring_in(project, good, encoding="hex")
    assert os.listdir(project.folder) == ["week.zip"]


def test_a_folder_is_read_without_following_links(project):
    project.write("private.py", "secret")
    project.write(f"in/{ANN}/bot.py", FIRST)
    (project.folder / "in" / ANN / "steal.py").symlink_to(project.folder / "private.py")
    (project.folder / "in" / ANN / "up").symlink_to(project.folder)
    os.mkfifo(project.folder / "in" / ANN / "pipe.py")
    done = project.json("import", "in")
    assert bots_in(project) == {"example-ann.py": FIRST}
    assert len(done["unused"]) == 3
    assert "is inside" in project.run("import", ".", status=1).stderr


def test_no_unstored_work_is_lost(project):
    bring_in(project, {f"{ANN}/bot.py": FIRST, f"{BOB}/bot.py": FIRST})
    mended = project.bot("example-ann", f"{FIRST}# mended by the teacher\n").read_text()
    project.write("bots/cat/draft.txt", "no bot, so no version can hold it")
    later = {f"{ANN}/bot.py": LAST, f"{BOB}/essay.pdf": "", "cat_3_3_bot.py": LAST}
    cat, ann, bob = bring_in(project, later).students
    assert [row.status for row in (ann, bob, cat)] == ["updated", "unusable", "unusable"]
    assert "earlier bot stays" in bob.note
    assert bots_in(project)["example-ann.py"] == LAST
    restore(project.folder / "bots", project.db, f"example-ann@{ann.replaced}")
    assert bots_in(project) == {
        "example-ann.py": mended,
        "example-bob.py": FIRST,
        "cat/draft.txt": "no bot, so no version can hold it",
    }


def test_names_stay_text_in_the_terminal_and_in_csv(project):
    files = {"=1+1\x1b[2J 例_1_assignsubmission_file_/bot.py": FIRST, "\x1b[2J\n.txt": ""}
    project.write("week.zip", zipped(files))
    for output_format in ("table", "csv"):
        done = project.run("import", "week.zip", "--format", output_format)
        assert "\x1b" not in done.stdout + done.stderr
        assert r"Not used: \x1b[2J\n.txt" in done.stderr
    assert done.stdout.startswith("\ufeff")
    assert r",'=1+1\x1b[2J 例," in done.stdout
