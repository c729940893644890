"""A stored class and a stored term for the tests of the site, and ways to serve and read it."""

import fcntl
import http.client
import os
import shutil
import signal
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from urllib.parse import urlsplit

from support.in_process import InProcess
from support.project import FIRST, FORGETFUL

NASTY = '<script>document.title="owned"<\\script>=1+1\x1b[31m'
NASTY_SHOWN = NASTY.replace("\x1b", "\\x1b")
SHOUT = "</script></pre><script>document.title='owned'</script>\x1b[2J"
SHOUT_SHOWN = SHOUT.replace("\x1b", "\\x1b")
SEED = "SECRET-SEED"
SECRETS = {
    "tracebacks": ["SECRET-MESSAGE", "SecretError", "SECRET-LOAD", "SECRET-ANSWER"],
    "output": ["SECRET-PRINT"],
    "source": ["SECRET-COMMENT"],
    "seed": [SEED],
}

# Each secret is put together at run time, so that the source does not hold it too.
BOTS = {
    "plain": f"# SECRET-COMMENT\n{FIRST}",
    NASTY: f"""
        def play(view):
            print("SECRET" + "-PRINT", {SHOUT!r})
            if len(view.hand) == 3:
                raise KeyError("SECRET" + "-MESSAGE")
            if len(view.hand) == 5:
                raise type("Secret" + "Error", (Exception,), {{}})({SHOUT!r})
            return "SECRET" + "-ANSWER" if len(view.hand) == 6 else view.legal[0]
        """,
    "李 silent": """
        from arena import Move
        def play(view):
            return Move(view.legal[-1], announce=view.rng.random() < 0.5)
        """,
    "typo": 'raise ImportError("SECRET" + "-LOAD")\n',
}


BY_RANK = """
def play(view):
    return {}(view.legal, key=lambda card: "23456789TJQKA".find(card[0]) % 14)
"""
CRASHER = """
def play(view):
    print("my hand:", *view.hand)
    return view.best_card
"""
WEEKS = {"week1": 1, "week2": 2, "week3": 4}


def stored_class(tmp_path_factory):
    """Run 1 is family rules at four seats. Runs 2 and 3 are classic at two, with `plain` edited."""
    return _stored(tmp_path_factory, "web-class", _play_class)


def stored_term(tmp_path_factory):
    """`WEEKS`, with a gauntlet as run 3. Ada is edited in week 2; in week 3 that is undone, and Cy
    is benched. Run 5 is a grade and 6 its regrade. Runs 7 to 9 are comparisons: of two bots, at
    six seats, and with games that never end.
    """
    return _stored(tmp_path_factory, "web-term", _play_term)


def _stored(tmp_path_factory, name, play):
    """Played once for all test processes. Read it, or copy it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    project = InProcess(shared / name)
    with open(shared / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (project.folder / "complete").exists():
            shutil.rmtree(project.folder, ignore_errors=True)
            play(project)
            project.write("complete", "")
    return project


def _play_class(project):
    for name, source in BOTS.items():
        project.bot(name, source)
    project.write("bots/hollow/notes.txt", "")
    play = ("tournament", "--workers", 1, "--deals")
    four = ("plain", NASTY, "李 silent", "chance", "--players", 4, "--rules", "family")
    project.run(*play, 10, *four, "--seed", "OTHER-SEED")
    project.run(*play, 10, "plain", "李 silent", "--seed", "one", "--label", "week1")
    project.bot("plain", BOTS["plain"] + "# edited\n")
    project.run(*play, 40, "--seed", SEED, "--label", "<i>week2")


def _play_term(project):
    def play(seed, *arguments):
        project.run_here(*arguments, "--seed", seed, "--workers", 1)

    def week(label):
        play(label, "tournament", "--deals", 40, "--label", label)

    project.bot("example_ada", BY_RANK.format("max"))
    project.bot("example_ben", BY_RANK.format("min"))
    project.bot("example_cy", FIRST)
    project.bot("example_crash", CRASHER)
    week("week1")
    project.bot("example_ada", FORGETFUL)
    week("week2")
    play("g", "tournament", "--deals", 20, "--gauntlet", "counter")
    project.bot("example_ada", BY_RANK.format("max"))
    project.bot("example_cy", "def choose(view): pass\n")
    week("week3")
    exam = ("--baseline", "chance", "--deals", 20, "--out", "grades.csv")
    play("exam", "grade", *exam)
    project.bot("example_cy", FIRST)
    play("exam", "grade", "example_cy", *exam)
    play("c", "compare", "example_ada", "example_ada@prev", "--max-deals", 60)
    play("c6", "compare", "example_ada", "example_ben", "--players", 6, "--max-deals", 2)
    play("long", "compare", "example_ada@prev", "example_ada@prev", "--max-deals", 1)


def shown(score):
    """A score as the terminal prints it, in percent."""
    whole, decimals = f"{score:.3f}".split(".")
    return f"{int(whole + decimals[:2])}.{decimals[2]}%"


@contextmanager
def serving(project, *arguments):
    """Gives the server's address. Ctrl-C has to end it cleanly."""
    with project.start("serve", "--port", 0, *arguments) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), server.stderr.read()
            yield address
            server.send_signal(signal.SIGINT)
            _, said = server.communicate()
            assert server.returncode == 130 and "Traceback (most" not in said, said
        finally:
            server.kill()


def fetch(address, path="", method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, f"/{path}", headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


class Page(HTMLParser):
    """A page's words, tags and addresses."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.rows, self._words = [], [], [], []
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.addresses += [value for name, value in attrs if name in ("href", "src")]
        if tag == "tr":
            self._row = []
        elif tag in ("td", "th", "dd"):
            self._words.append(" ")
            self._cell = len(self._words)

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._row.append("".join(self._words[self._cell :]).strip())
        elif tag == "tr":
            self.rows.append(self._row)

    def handle_data(self, data):
        self._words.append(data)
