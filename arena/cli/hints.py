"""Commands that we suggest typing next."""

import click

from arena import system
from arena.cli.config import given


def command_line(name: str, *arguments: object) -> str:
    """With the `--bots` and `--db` that were typed, so that it works as it is shown."""
    ctx = click.get_current_context()
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    command = group.get_command(ctx, name)
    assert command is not None
    words = ["arena", name, *arguments]
    for option in command.params:
        if option.name in ("bots", "db") and given(option.name):
            words += [f"--{option.name}", ctx.params[option.name]]
    return system.join_command([*map(str, words)])
