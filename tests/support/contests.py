"""Helpers for the tests of contests."""

import io
import re
import zipfile
from contextlib import suppress

from hosted_contest import HostedContest
from simulated_contest import PATH, FakeWorkers

from arena.contest import host, store
from arena.contest.ladder import play_ladder
from arena.contest.settings import Settings
from arena.contest.store import accounts, submissions
from arena.records.options import with_values
from arena.referee.check import STEPS, Step
from arena.results.store.database import writing
from arena.roster.bundle import Bundle
from arena.runs.listener import Listener
from arena.web.contest.site import contest_app

SHORT_GAMES = ("--trick-limit", 30)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


class Unstaffed:
    """A contest's database and site in this process. Nothing checks its uploads or plays."""

    def __init__(self, folder, **settings):
        self.path = folder / "results" / "arena.db"
        host.set_up(self.path, with_values(Settings(), settings), settings, Listener())
        self.app = contest_app(self.path)

    def opened(self):
        return store.open_contest(self.path, "edit")

    def invite(self, name):
        with self.opened() as db:
            return accounts.invite(db, [name])[0].token

    def send(self, token, content=b"x = 1", name="bot.py", **more):
        return self.app.test_client().post(
            "/api/submissions",
            data={"file": (io.BytesIO(content), name)},
            headers={"Authorization": f"Bearer {token}"} if token else {},
            **more,
        )

    def practise(self, token, source, opponent):
        return self.app.test_client().post(
            "/api/practice",
            data={"file": (io.BytesIO(source.encode()), "bot.py"), "opponent": opponent},
            headers={"Authorization": f"Bearer {token}"},
        )

    def accept(self, token, source):
        id = self.send(token, source.encode()).json["id"]
        with self.opened() as db:
            upload = submissions.find(db, id)
            submissions.accept(db, upload, Bundle(upload.name, {"bot.py": source.encode()}, True))
            return submissions.find(db, id)


def fill_in(client, path, page=None, **fields):
    """Sends a form as a browser would, with the token that its page holds."""
    token = re.search('name="csrf_token" value="(.*?)"', client.get(page or path).text)[1]
    return client.post(path, data={"csrf_token": token, **fields})


def signed_in(contest, token):
    client = contest.app.test_client()
    assert fill_in(client, "/enter", token=f" http://x/enter#{token}\n").status_code == 303
    return client


class Hosted(HostedContest):
    """A real server with one worker and short games. Invitations need no further process."""

    def __init__(self, folder, *options):
        super().__init__(folder, "--workers", 1, *SHORT_GAMES, *options)

    def invite(self, *names):
        with store.open_contest(self.db, "edit") as db:
            self.tokens |= {one.name: one.token for one in accounts.invite(db, names)}

    def accept(self, name, source):
        """Make a bot active without the time that its check takes."""
        with store.open_contest(self.db, "edit") as db, writing(db):
            account = accounts.with_token(db, self.tokens[name])
            upload = submissions.receive(db, account, "bot.py", source.encode())
            submissions.add_to_report(db, upload, steps=[Step(step, "ok").row() for step in STEPS])
            submissions.accept(db, upload, Bundle(name, {"bot.py": source.encode()}, True))
            return submissions.find(db, upload.id).summary()


class TimeIsUp(Exception):
    pass


def play_for(db, bots, seconds, events=(), workers=None):
    """Play the ladder on a fake clock. Each event is a time, and a function to call then."""
    workers, events = workers or FakeWorkers(bots, "ladder"), list(events)

    class Script(Listener):
        def progress(self, progress):
            while events and workers.now >= events[0][0]:
                events.pop(0)[1]()
            if workers.now >= seconds:
                raise TimeIsUp

    with suppress(TimeIsUp):
        play_ladder(db, PATH, Script(), workers.host)
