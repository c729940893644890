"""Follows docs/tutorial.md from `arena init` on, and holds it to the output that it shows."""

import re
import shlex

from support.project import ROOT

EXAMPLE_ID = "3917"


def follow_tutorial(project, *, tuning=True):
    blocks = re.findall(
        r"```(console|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S
    )
    bot, game_id, commands = project.folder / "bots/mybot.py", EXAMPLE_ID, []
    for kind, text in blocks:
        if not tuning and re.search(r"arena tune|param\(", text):
            continue
        if kind == "python" and commands[-1] == "new":
            assert re.sub(r'(?s) *""".*?"""\n+', "", bot.read_text()) == text
        elif kind == "python":
            bot.write_text(text)
        else:
            line, *shown = text.splitlines()
            _, _, *words = shlex.split(line.replace(EXAMPLE_ID, game_id))
            commands.append(words[0])
            result = project.run(*words)
            said = (result.stdout + result.stderr).replace("\\", "/")  # paths on Windows
            for expected in shown:
                pattern = ".*".join(map(re.escape, expected.split("...")))
                assert re.search(pattern, said), f"{expected}\n{said}"
            if words[0] == "games":
                game_id = result.stdout.splitlines()[1].split()[0]
    assert {"check", "games", "replay", "debug", "compare", "diff"} <= set(commands)
    assert ("tune" in commands) == tuning
    assert [row["bot"] for row in project.json("ratings")[:2]] in (
        ["counter", "mybot"],
        ["mybot", "counter"],
    )
