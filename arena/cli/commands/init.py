"""`arena init`."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.roster.discover import DEFAULT_SAMPLES, copy_samples


@click.command("init", cls=Command)
@options.bots
def command(bots: Path) -> None:
    """Start a bots folder with the sample bots."""
    copied = copy_samples(bots)
    if copied:
        say(f"Put {', '.join(copied)} into {bots}.")
    if kept := [name for name in DEFAULT_SAMPLES if name not in copied]:
        say(f"Left as they are, since {bots} has them already: {', '.join(kept)}.")
    say("Next: `arena new mybot` starts a bot of your own, and `arena tournament` plays them all.")
