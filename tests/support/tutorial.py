"""Follows docs/tutorial.md from `arena init` on, and checks the output that it shows."""

import re
import shlex

from arena import Card, api
from support.project import ROOT

EXAMPLE_ID = "3917"
EXAMPLE_URL = "https://contest.example.org"


def follow_tutorial(project, *, tuning=True, contest=None):
    """Run every command. `contest` is an address and a token. Without it, nothing is submitted."""
    blocks = re.findall(
        r"```(console|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S
    )
    bot, commands, game_ids = project.folder / "bots/mybot.py", [], []
    url, token = contest or ("", "")
    for kind, text in blocks:
        if not tuning and re.search(r"arena tune|arena train|param\(|--update", text):
            continue
        if not contest and EXAMPLE_URL in text:
            continue
        if kind == "python" and commands[-1] == "new":
            assert re.sub(r'(?s) *""".*?"""\n+', "", bot.read_text()) == text
        elif kind == "python":
            bot.write_text(text)
        else:
            line, *shown = text.splitlines()
            if EXAMPLE_ID in line:
                line = line.replace(EXAMPLE_ID, _led_a_shorter_suit(project, game_ids))
            _, _, *words = shlex.split(line.replace(EXAMPLE_URL, url))
            commands.append(words[0])
            signed_in = {"env": {"ARENA_TOKEN": token}} if words[0] == "submit" else {}
            result = project.run(*words, **signed_in)
            said = (result.stdout + result.stderr).replace("\\", "/")  # paths on Windows
            for expected in shown:
                pattern = ".*".join(map(re.escape, expected.split("...")))
                assert re.search(pattern, said, re.S), f"{expected}\n{said}"
            if words[0] == "games":
                game_ids = [row.split()[0] for row in result.stdout.splitlines()[1:]]
    assert {"check", "games", "replay", "debug", "compare", "diff"} <= set(commands)
    assert ("tune" in commands, "train" in commands) == (tuning, tuning)
    assert commands.count("submit") == (2 if contest else 0)
    if tuning:
        assert {row["bot"] for row in project.json("ratings")[:2]} == {"counter", "mybot"}


def _led_a_shorter_suit(project, game_ids):
    """Return one of these games that fits what the tutorial tells its reader to look for."""
    for choice in api.decisions(1, bot="mybot", db=project.db):
        suits = [card.suit for card in choice.view.hand]
        if str(choice.game_id) in game_ids and choice.suit is None:
            led = Card(choice.card).suit
            if suits.count(led) < max(map(suits.count, suits)):
                return str(choice.game_id)
    raise AssertionError("In none of the listed games did mybot lead from a shorter suit.")
