"""Builds the commands that messages suggest as a next step."""

from pathlib import Path

import click

from arena import system
from arena.cli.config import given, shared_setting


def command_line(name: str, *arguments: object) -> str:
    """Return the text `arena NAME ARGUMENTS`, to suggest as the user's next command.

    The running command's --bots and --db are added where the suggestion needs them.
    """
    ctx = click.get_current_context()
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    command = group.get_command(ctx, name)
    assert command is not None
    words = ["arena", name, *arguments]
    for option in command.params:
        if option.name in ("bots", "db") and given(option.name):
            value, shared = ctx.params[option.name], shared_setting(option.name)
            if shared is None or Path(shared) != Path(value):
                words += [f"--{option.name}", value]
    return system.join_command([*map(str, words)])
