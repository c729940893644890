"""The `arena new` command, which creates a bot from a template."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.roster.discover import find_bots
from arena.roster.scaffold import LANGUAGES, new_bot


@click.command("new", cls=Command)
@click.argument("name")
@options.option(
    "--lang",
    type=click.Choice(list(LANGUAGES), case_sensitive=False),
    default="python",
    help="The programming language of the new bot.",
)
@options.bots
def command(name: str, lang: str, bots: Path) -> None:
    """Create a small working bot for you to improve."""
    source = new_bot(bots, name, lang)
    name = source.stem if lang == "python" else source.parent.name
    field = () if len(find_bots(bots)) > 1 else (name, "chance", "counter")
    say(f"Wrote {source}.")
    check, rate = command_line("check", name), command_line("tournament", *field)
    say(f"Next, run `{check}` to test the bot, and `{rate}` to rate it.")
