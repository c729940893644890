import pytest

from arena.errors import ArenaError
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.contents import problem_with
from arena.roster.install import install, occupants

VENDORED = {
    "bot.toml": b"",
    ".cargo/config.toml": b"settings",
    "vendor/dice/.cargo-checksum.json": b"{}",
    "vendor/dice/.github/ci.yml": b"",
    "vendor/dice/src/lib.rs": b"",
}
PRIVATE = {".env": b"", ".git/config": b"", ".cargo/credentials.toml": b"", "vendor/.note": b""}


def frozen(folder, files):
    Bundle("bot", files).unpack(folder)
    return freeze("bot", folder)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"helper.py": b""}, "neither bot.py nor bot.toml"),
        ({"bot.py": b"", "/".join(["d" * 200] * 3): b""}, "more than 500 bytes"),
        ({"bot.py": b"", "caf\udce9": b""}, "not UTF-8"),
        ({"bot.py": b""} | {f"{n}/f": b"" for n in range(1000)}, "2,000 files and folders"),
    ],
)
def test_files_in_memory_and_on_disk_are_refused_alike(tmp_path, files, words):
    with pytest.raises(UnusableBot, match=words) as caught:
        frozen(tmp_path, files)
    assert problem_with(files) == str(caught.value)


@pytest.mark.parametrize("path", ["../up", "/root", "a//b", "a\0", "bot.py/x", ".env", "n" * 256])
def test_what_no_folder_would_give_back_is_refused(path):
    assert problem_with({"bot.py": b"", path: b""})


def test_a_vendored_crate_keeps_its_dot_files_and_no_others(tmp_path):
    assert frozen(tmp_path, VENDORED | PRIVATE).files == VENDORED
    assert problem_with(VENDORED) is None


@pytest.mark.parametrize("extra", [".cargo/config.toml", "dice/.cargo-checksum.json"])
def test_other_bots_keep_the_version_that_they_had(tmp_path, extra):
    bundle = frozen(tmp_path, {"bot.toml": b"", extra: b""} | PRIVATE)
    assert bundle.files == {"bot.toml": b""}


def test_a_vendored_crate_is_restored_whole_and_over_no_unstored_file(tmp_path):
    vendored, plain = Bundle("bot", VENDORED), Bundle("bot", {"bot.toml": b""})
    for bundle in (vendored, plain, vendored, plain):
        occupants(tmp_path, bundle)
        assert freeze("bot", install(tmp_path, bundle)).files == bundle.files
    (tmp_path / "bot/.cargo/config.toml").write_text("mine")
    with pytest.raises(ArenaError, match=r"config\.toml would be overwritten"):
        occupants(tmp_path, vendored)
