"""The `arena restore` command, which brings back a stored version of a bot."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.workbench.versions import restore


@click.command("restore", cls=Command)
@click.argument("wanted", metavar="BOT@VERSION")
@options.option(
    "--as", "new_name", metavar="NAME", help="Save the restored version as a bot with this name."
)
@options.bots
@options.db
def command(wanted: str, new_name: str | None, bots: Path, db: Path) -> None:
    """Put a stored version's files back into the bots folder.

    VERSION is a version's hash, a label from `arena tag`, or prev for the previous version. To
    write parameter values into a bot, give BOT:NAME=VALUE. The files that are replaced are stored
    first, so you can undo this. Files whose names start with a dot are not changed.
    """
    restored = restore(bots, db, wanted, new_name)
    say(f"{restored.path} is now {restored.bot}.")
    for old in restored.replaced:
        say(f"The replaced version was saved. To get it back: {command_line('restore', old)}")
