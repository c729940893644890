import ast
import shutil

import pytest
from support.project import ROOT, faults
from support.toolchains import require

CLIENT = ROOT / "examples" / "zeromq_client"
JAVA = r"""
import java.util.Scanner;
import java.util.regex.*;

public class Bot {
    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        in.nextLine();
        System.out.println("{\"type\": \"ready\", \"protocol\": 1}");
        Pattern request = Pattern.compile("\"id\":(\\d+).*\"legal\":\\[(\"..\")");
        while (true) {
            Matcher m = request.matcher(in.nextLine());
            m.find();
            String reply = "{\"type\": \"moves\", \"id\": %s, \"moves\": [%s]}";
            System.out.println(String.format(reply, m.group(1), m.group(2)));
        }
    }
}
"""

pytestmark = pytest.mark.usefixtures("own_cache")


def passes_check(project, name):
    steps = project.json("check", name, "--games", 5, "--sandbox", "strict")
    assert [step["status"] for step in steps] == ["ok"] * 9


def sandboxed_games(project, *arguments):
    result = project.json(
        "tournament", *arguments, "--deals", 15, "--sandbox", "strict", "--workers", 1
    )
    games = project.games()
    assert (result["benched"], faults(games), len(games)) == ([], [], 30)
    return games


@pytest.mark.parametrize(("language", "program"), [("javascript", "node"), ("c", "cc")])
def test_a_template_passes_check_and_plays_just_as_the_python_one(project, language, program):
    require(program)
    project.run("new", "other", "--lang", language)
    project.run("new", "python")
    passes_check(project, "other")
    events = {}
    for game in sandboxed_games(project, "--rules", "family"):
        assert events.setdefault(game["deal"], game["events"]) == game["events"]


def test_the_zeromq_client_plays_with_nothing_of_ours(project):
    require()
    nodes = list(ast.walk(ast.parse((CLIENT / "client.py").read_text())))
    imported = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert imported == {"json", "os", "random", "zmq"}
    assert not any(isinstance(node, ast.ImportFrom) for node in nodes)
    shutil.copytree(CLIENT, project.folder / "bots" / "client")
    passes_check(project, "client")
    sandboxed_games(project, "client", "chance")


def test_java_builds_and_plays_in_little_memory(project):
    require("javac")
    project.write("bots/java/Bot.java", JAVA)
    project.write(
        "bots/java/bot.toml", 'build = "javac Bot.java"\ncommand = "java Bot"\ntransport = "stdio"'
    )
    sandboxed_games(project, "java", "chance", "--memory", 256)


def test_a_failed_build_benches_the_bot_with_the_compilers_words(project):
    require("cc")
    project.run("new", "typo", "--lang", "c")
    project.write("bots/typo/bot.c", "int main(void) { return missing_name; }\n")
    result = project.json("tournament", "typo", "chance", "lowest", "--deals", 1)
    (benched,) = result["benched"]
    assert all(words in benched["reason"] for words in ("build failed", "bot.c:1", "missing_name"))
    assert result["games"] == 2


def test_new_never_overwrites_and_stays_in_its_folder(project):
    mine = project.bot("mine", "my work")
    assert "exists already" in project.run("new", "mine", status=1).stderr
    assert "exists already" in project.run("new", "mine", "--lang", "c", status=1).stderr
    for name in ("../out", "_skipped", "a@b"):
        assert "cannot name a bot" in project.run("new", name, status=1).stderr
    assert sorted(project.folder.rglob("*")) == [mine.parent, mine]
    assert mine.read_text() == "my work"
