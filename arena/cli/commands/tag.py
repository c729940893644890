"""The `arena tag` command, which gives a version of a bot a name."""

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
    """Save a version of a bot under the name BOT@LABEL.

    BOT is a bot's name, for its current files, or a stored version such as mybot@prev. If another
    version of the bot has this label, the label is moved.
    """
    bot, until_now = tag(bots, db, name, label)
    moved = f" The label used to mean {until_now}, which is still stored." if until_now else ""
    say(f"{bot.name}@{label} now refers to {bot}.{moved}")
