"""`arena submit`."""

import os
from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_json, print_rows, print_text
from arena.cli.steps import print_step
from arena.errors import ArenaError
from arena.text import gist


@click.command("submit", cls=Command)
@click.argument("name", metavar="BOT")
@options.option("--to", required=True, metavar="URL", help="The contest's address.")
@options.output_format
@options.bots
@options.db
def command(name: str, to: str, output_format: str, bots: Path, db: Path) -> None:
    """Send a bot to a contest, and wait for its check.

    BOT may also be a zip or a notebook. Your token goes in the environment variable ARENA_TOKEN.
    If the bot is rejected, the exit status is 1, and your last good version plays on.
    """
    from arena.contest.client import Client, upload_for

    client = Client(to, os.environ.get("ARENA_TOKEN", ""))
    submission = client.send(*upload_for(name, bots, db))
    title = f"Upload {submission['number']} of {submission['name']}"
    say(f"{title} has arrived. Its check goes on even if you stop waiting.")
    shown = 0
    for submission in client.follow(submission["id"]):  # noqa: B020
        for step in submission["steps"][shown:] if output_format == "table" else ():
            print_step(step)
            shown += 1
    for note in submission["notes"]:
        say(note)
    if output_format == "json":
        print_json(submission)
    elif output_format == "csv":
        print_rows("csv", ("id", "status", "cause", "name", "number", "version"), [submission])
    if submission["status"] == "rejected":
        raise ArenaError(f"{title} is rejected: {gist(submission['cause'])}")
    if output_format == "table":
        print_text(f"{title} is {submission['status']}. Follow it at {client.url}me")
