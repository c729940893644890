import pytest
from support.toolchains import CLIENT, require

from arena.records.limits import Limits
from arena.referee.check import STEPS
from arena.runs.check import check_bot
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener


def check(project, name="bot", games=3, **limits):
    require()
    conditions = Conditions(bots=project.folder / "bots", db=project.db, limits=Limits(**limits))
    steps = {step.name: step for step in check_bot(conditions, name, Listener(), games)}
    assert tuple(steps) == STEPS
    return steps


def failed(steps):
    return [name for name, step in steps.items() if step.status == "failed"]


def test_a_failure_shows_position_cause_and_fix_and_nothing_is_stored(project):
    bot = project.bot("bot", "def play(view):\n    print('\\x1b[2Jhm')\n    return view.hand[0]\n")
    shown = project.run("check", "bot", status=1).stdout
    for words in (
        "FAILED  legal",
        "position",
        "; legal ",
        "does not follow",
        "fix",
        r"| \x1b[2Jhm",
    ):
        assert words in shown
    assert sorted(project.folder.rglob("*")) == [bot.parent, bot]


@pytest.mark.parametrize(
    ("body", "step", "words"),
    [
        ("return (", "starts", "SyntaxError"),
        ("return 1 / 0", "answers", "ZeroDivisionError"),
        ("os._exit(3)", "answers", "exit status 3"),
        ("return 'draw'", "legal", "drawing is not allowed"),
        ("while view.players == 3: pass", "legal", "line 5, in play"),
        ("assert (view.rules.base, view.players) != ('family', 5)", "legal", "AssertionError"),
        ("assert 0 not in view.hand_sizes", "legal", "AssertionError"),
        ("return Move(view.legal[0], announce=False)", "calls", 'did not call "Page One"'),
        ("return random.SystemRandom().choice(view.legal)", "repeatable", "was restarted"),
    ],
)
def test_each_mistake_fails_its_own_step(project, body, step, words):
    project.bot(
        "bot",
        f"""
        import os, random
        from arena import Move
        def play(view):
            {body}
            return view.legal[0]
        """,
    )
    steps = check(project, games=10 if "hand_sizes" in body else 3, move_time=0.3)
    assert failed(steps) == [step]
    assert words in steps[step].cause
    assert steps[step].fix and not steps[step].denied
    assert (steps[step].turn is None) == (step == "starts")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def play(hand):\n    return hand[0]", "The hand is view.hand"),
        ("def play(hand):\n    return max(hand)", "The hand is view.hand"),
        ("def play(hand, table):\n    return hand[0]", "play gets one argument"),
        ("class Bot:\n    def play(view):\n        return view.legal[0]", "takes self first"),
        ("open('weights.json')", "The bot's folder has 'Weights.json'"),
        ("open('weight.json')", "The bot's folder has 'Weights.json'"),
    ],
)
def test_a_beginners_mistake_is_named(project, source, words):
    project.write("bots/bot/bot.py", source)
    project.write("bots/bot/Weights.json", "[]")
    steps = check(project)
    [step] = failed(steps)
    assert words in steps[step].cause


def test_an_answer_that_stays_in_a_buffer_is_told_to_flush(project):
    project.write("bots/bot/bot.toml", 'command = "python3 client"\ntransport = "stdio"')
    project.write("bots/bot/client", "input()\nout = open(1, 'w')\nout.write('{}\\n')\ninput()")
    assert "fflush" in check(project, start_time=0.5)["starts"].cause


def test_shared_notes_pass_with_advice(project):
    choice = "view.legal[len(notes) % len(view.legal)]"
    project.bot("bot", f"notes = []\ndef play(view):\n    notes.append(0)\n    return {choice}")
    steps = check(project)
    assert not failed(steps)
    assert "one game at a time" in steps["side by side"].warning


def test_a_folder_bot_imports_its_modules_either_way(project):
    project.write("bots/bot/tactics/pick.py", "from ..helper import FIRST as CHOICE")
    project.write("bots/bot/helper.py", "FIRST = 0")
    project.write(
        "bots/bot/bot.py",
        """
        import helper
        from .tactics.pick import CHOICE
        play = lambda view: view.legal[CHOICE + helper.FIRST]
        """,
    )
    assert not failed(check(project, games=1))


def test_a_denial_is_named_whether_or_not_the_bot_survives_it(project, tmp_path):
    (tmp_path / "notes").write_text("private")
    reading = f"open({str(tmp_path / 'notes')!r})"
    project.bot("dies", f"def play(view):\n    {reading}\n")
    project.bot(
        "lives",
        f"try: {reading}\nexcept OSError as e: print(e)\nplay = lambda view: view.legal[0]\n",
    )
    step = check(project, "dies")["answers"]
    assert step.denied and "The sandbox blocked" in step.fix
    steps = check(project, "lives", games=1)
    assert not failed(steps)
    assert "The sandbox blocked" in steps["starts"].warning


@pytest.mark.parametrize(
    ("manifest", "step", "words"),
    [
        (None, "found", "neither bot.py nor bot.toml"),
        ("command = 3", "found", "list of words"),
        ('command = "no-such-runtime"', "builds", "not installed"),
        ('command = "python3 client"', "starts", 'add transport = "stdio"'),
    ],
)
def test_a_folder_that_cannot_play(project, manifest, step, words):
    project.write("bots/bot/client", CLIENT)
    if manifest:
        project.write("bots/bot/bot.toml", manifest)
    steps = check(project)
    assert failed(steps) == [step]
    assert words in steps[step].cause + steps[step].fix
    assert steps["legal"].status == "skipped"
