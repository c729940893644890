import json
import runpy
import textwrap

import pytest
from support.in_process import InProcess
from support.project import comparable

from arena import param
from arena.errors import ArenaError
from arena.roster.bundle import Bundle
from arena.roster.params import checked_values, declared, with_values

HEAD = "from arena import param\n"
MINE = f"""{HEAD}
AT = param("at", 0, low=-1, high=0)  # first or last
def play(view):
    return view.legal[AT]
"""
STDIO = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        params, reply = message["params"], {"type": "ready", "protocol": 1}
    else:
        print(json.dumps(params), file=sys.stderr, flush=True)
        moves = [decision["legal"][params["at"]] for decision in message["decisions"]]
        reply = {"type": "moves", "id": message["id"], "moves": moves}
    print(json.dumps(reply), flush=True)
"""
QUICK = ("--deals", 4, "--trick-limit", 10, "--workers", 1, "--seed", "params")


def bundle_of(source):
    return Bundle(
        "mine", {"bot.py": source if isinstance(source, bytes) else source.encode()}, True
    )


def changed(source, **given):
    bundle = bundle_of(source)
    return with_values(bundle, checked_values(bundle, given)).files["bot.py"]


def test_anywhere_else_it_gives_its_default():
    assert (
        param("void", 10.0, low=0, high=30) == 10.0 and param("w", "a", choices=["a", "b"]) == "a"
    )
    with pytest.raises(ArenaError, match="from 0 to 30"):
        param("void", 40.0, low=0, high=30)


@pytest.mark.parametrize(
    "source",
    [
        HEAD + 'X = param("x", 1.0, low=-5, high=5)',
        HEAD + 'X = param(\n  name="x",  # é\n  default=-(1 + 0.5),\n)',
        HEAD + 'START, TOP = 1.0, 5\nX = param("x", START, low=-TOP, high=TOP)\nassert START == 1',
        HEAD + 'é = "é"; Y, X = param("y", 1), param("x", 1.0)',
        HEAD + 'X = {k: param(k, v) for k, v in {"y": 1, "x": 0.5}.items()}["x"]',
        HEAD + 'for k in "yx":\n    X = param(f"{k}", 0.0, low=-9,)',
        'import arena\nclass Bot:\n    x = arena.param("x", 1.0)\nX = Bot.x',
        'from arena import param as p\nX = p("x", 1.0)',
    ],
)
def test_the_running_bot_gets_the_value_however_it_declares_it(tmp_path, source):
    path = tmp_path / "bot.py"
    for value in (-2.5, 3.0):
        path.write_bytes(source := changed(source, x=str(value)))
        assert runpy.run_path(str(path))["X"] == declared(bundle_of(source))["x"].default == value


@pytest.mark.parametrize(
    ("loop", "in_place"),
    [
        ("W = {k: param(k, v, low=-1, high=1) for k, v in DEFAULTS.items()}", True),
        ("W = {}\nfor k in DEFAULTS:\n    W[k] = param(k, DEFAULTS[k])", True),
        ("W = {k: param(k, v, low=v - 1, high=v + 1) for k, v in DEFAULTS.items()}", False),
        ("W = {k: param(k, v * 1) for k, v in DEFAULTS.items()}", False),
        ("W = {k: param(k, v) + 0 * v for k, v in DEFAULTS.items()}", False),
        ("W = {k: param(k, v) for k, v in DEFAULTS.items()}\nOLD = DEFAULTS['rank']", False),
    ],
)
def test_an_edit_of_a_loops_defaults_counts_after_values_were_written(loop, in_place):
    def weights(source):
        exec(source, names := {})
        assert {n: p.default for n, p in declared(bundle_of(source)).items()} == names["W"]
        return names["W"]

    source = f'{HEAD}DEFAULTS = {{"rank": -0.2, "length": 0.0}}\n{loop}\n'
    written = changed(source, rank="0.06").decode()
    assert (written == source.replace("-0.2", "0.06")) == in_place
    assert weights(written) == {"rank": 0.06, "length": 0.0}
    longer = written.replace('"length": 0.0', '"length": 0.5')
    assert weights(longer) == {"rank": 0.06, "length": 0.5}
    higher = written.replace(f'"rank": {0.06 if in_place else -0.2}', '"rank": 0.9')
    assert weights(higher) == {"rank": 0.9, "length": 0.0}


def test_values_that_an_earlier_release_wrote_still_count():
    assert param("w", 0.0, values={"w": 0.5}) == 0.5


@pytest.mark.parametrize(
    ("start", "encoding", "newline"),
    [("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("", "utf-8", "\r")],
)
def test_all_else_in_the_file_stays_byte_for_byte(start, encoding, newline):
    source = f'{start}{HEAD}é = 1; X = param("x", 1.5)  # é\n'.replace("\n", newline)
    assert changed(source.encode(encoding), x="2") == source.replace("1.5", "2.0").encode(encoding)


@pytest.mark.parametrize(
    ("source", "given", "words"),
    [
        ('param("void", 1.0, low=0, high=30)', {"voyd": "1"}, "void .a number from 0 to 30"),
        ('param("void", 1.0, low=0, high=30)', {"void": "31"}, "from 0 to 30, not '31'"),
        ('param("void", 1.0)', {"void": "nan"}, "a number, not 'nan'"),
        ('param("n", 1, low=0, high=3)', {"n": "1.5"}, "a whole number"),
        ('param("w", "a", choices=["a", "b"])', {"w": "c"}, "one of a, b"),
        ('param("n", 1, low=0, high=2.5)', {}, "line 2: n takes whole.*1.0"),
        ('param("n", load())', {}, "cannot tell what load"),
        ('param("n", 1); param("n", 2)', {}, "in two ways"),
        ('[param(f"w{i}", 0) for i in range(10_000_000_000)]', {}, "cannot tell"),
    ],
)
def test_what_is_wrong_is_named_with_what_is_allowed(source, given, words):
    with pytest.raises(ArenaError, match=words):
        changed(HEAD + source, **given)


def test_values_make_a_version_that_is_rated_tagged_and_restored(project):
    here, path = InProcess(project.folder), project.bot("mine", MINE)
    done = here.run("tournament", "mine", "mine:at=-1", "mine:at=0", *QUICK)
    rows = {row["params"]: row for row in here.json("bots", "mine")}
    assert rows.keys() == {"", "at=-1"} and rows[""]["present"]
    assert {row["version"] for row in here.json("ratings")} == {r["version"] for r in rows.values()}
    assert "at=-1" in done.stdout + done.stderr
    played = here.games()

    here.run("tag", "mine:at=-1", "last")
    here.run("restore", "mine@last")
    assert path.read_text() == MINE.replace('"at", 0', '"at", -1')
    here.run("tournament", "mine", "mine@prev", *QUICK)
    assert comparable(here.games()) == comparable(played)
    here.run("restore", "mine:at=0")
    assert path.read_text() == MINE


def test_a_file_of_exactly_that_name_wins(project):
    project.bot("mine", MINE)
    project.bot("mine:at=7", MINE)
    rows = InProcess(project.folder).json("tournament", "mine:at=7", "lowest", *QUICK)["ratings"]
    assert {row["bot"] for row in rows} == {"mine:at=7", "lowest"}


def test_another_language_is_told_its_values_and_built_once(project, own_cache, tmp_path):
    project.write("bots/other/main.py", STDIO)
    manifest = textwrap.dedent("""
        command = "python3 main.py"
        transport = "stdio"
        build = ["python3", "-c", "open('built', 'w')"]
        [params]
        at = { default = 0, low = -1, high = 0 }  # first or last
        style = "plain"
    """).replace('"plain"', '{ default = "plain", choices = ["plain", "bold"] }')
    path, here = project.write("bots/other/bot.toml", manifest), InProcess(project.folder)
    here.run("tournament", "other", "lowest", *QUICK)
    cached = sorted((tmp_path / "cache").rglob("*"))
    here.run("tournament", "other:at=-1,style=bold", "lowest", *QUICK)
    assert cached and sorted((tmp_path / "cache").rglob("*")) == cached
    replay = here.run("replay", here.games("--run", 2)[0]["id"]).stdout
    assert json.dumps({"at": -1, "style": "bold"}) in replay
    here.run("restore", "other:at=-1")
    assert path.read_text() == manifest.replace("default = 0", "default = -1")
