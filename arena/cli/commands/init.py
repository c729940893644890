"""The `arena init` command, which creates a bots folder."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.roster.discover import DEFAULT_SAMPLES, copy_samples


@click.command("init", cls=Command)
@options.bots
def command(bots: Path) -> None:
    """Create a bots folder with the sample bots in it."""
    copied = copy_samples(bots)
    if copied:
        say(f"Copied the sample bots {', '.join(copied)} into {bots}.")
    if kept := [name for name in DEFAULT_SAMPLES if name not in copied]:
        say(f"These bots are already in {bots}, and were not changed: {', '.join(kept)}.")
    say(
        "Next, run `arena new mybot` to create your own bot, and `arena tournament` to play all "
        "the bots against each other."
    )
