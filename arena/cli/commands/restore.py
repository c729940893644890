"""`arena restore`."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.workbench.versions import restore


@click.command("restore", cls=Command)
@click.argument("wanted", metavar="BOT@VERSION")
@options.option("--as", "new_name", metavar="NAME", help="Write it as a bot of this name.")
@options.bots
@options.db
def command(wanted: str, new_name: str | None, bots: Path, db: Path) -> None:
    """Put a stored version's files back into the bots folder.

    VERSION is a hash, a label or prev, and BOT:NAME=VALUE writes values into the bot. The files
    that it replaces are stored first, and dot-files stay as they are.
    """
    restored = restore(bots, db, wanted, new_name)
    say(f"{restored.path} is now {restored.bot}.")
    for old in restored.replaced:
        say(f"What was there is stored. To get it back: {command_line('restore', old)}")
