"""`arena tag`."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.workbench.versions import tag


@click.command("tag", cls=Command)
@click.argument("name", metavar="BOT")
@click.argument("label")
@options.bots
@options.db
def command(name: str, label: str, bots: Path, db: Path) -> None:
    """Store a version of a bot, and name it BOT@LABEL.

    BOT is a bot's present files, or a stored version such as mybot@prev. A label that the bot
    already has is moved.
    """
    bot, until_now = tag(bots, db, name, label)
    moved = f" Until now it was {until_now}, which stays stored." if until_now else ""
    say(f"{bot.name}@{label} is {bot}.{moved}")
