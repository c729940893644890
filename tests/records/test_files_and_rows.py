import codecs
import os
import stat

import pytest

from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.records.rows import aligned
from arena.records.tomlfile import parse_toml


def test_a_table_lines_up_by_the_width_on_screen_and_keeps_text_as_it_is():
    rows = [["山田", "1,000", "007"], ["Jose\u0301", "-", "\x1b[2J"], [" x", "0.50", ""]]
    assert aligned(["", "", "note"], rows).split("\n") == [
        "             note",
        "山田  1,000  007",
        "Jose\u0301      -  \\x1b[2J",
        " x     0.50",
    ]
    assert aligned(["a", "b"], [], gap=1) == "a b"


def test_a_replaced_file_stays_private_and_its_links_keep_the_old_text(tmp_path):
    path = tmp_path / "new" / "grades.csv"
    write_whole(path, b"old")
    path.chmod(0o600)
    os.link(path, tmp_path / "link")
    write_whole(path, b"new", executable=True)
    assert (path.read_bytes(), (tmp_path / "link").read_bytes()) == (b"new", b"old")
    assert stat.S_IMODE(path.stat().st_mode) == 0o700


def test_a_failed_write_names_the_file_and_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError, match=r"folder'$"):
        write_whole(tmp_path / "folder", b"")
    assert os.listdir(tmp_path) == ["folder"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_toml_reads_as_editors_save_it(mark, encoding):
    assert parse_toml(mark + 'label = "é♠"\r\n'.encode(encoding), "file") == {"label": "é♠"}


def test_no_encoding_is_guessed():
    with pytest.raises(ArenaError, match="Save it as UTF-8"):
        parse_toml('label = "é"'.encode("cp1252"), "file")
