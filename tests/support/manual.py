"""Writes docs/commands.md from the commands' own help: make reference"""

import click

from arena.cli import COMMANDS, cli
from support.project import ROOT

PAGE = ROOT / "docs" / "commands.md"
HEAD = """# Commands

This is what `arena COMMAND --help` prints. `python -m arena` works too, and `arena --version` names
the release. Wherever a bot is named, [`NAME@VERSION`](versions.md) works. Options can also stand in
[`arena.toml`](tournaments.md#arenatoml).
"""


def commands():
    root = click.Context(cli, info_name="arena", **cli.context_settings)
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        context = click.Context(command, root, name, terminal_width=100)
        for inner, subcommand in getattr(command, "commands", {}).items():
            yield f"{name} {inner}", click.Context(subcommand, context, inner)
        if not isinstance(command, click.Group):
            yield name, context


def reference():
    contexts, parts = dict(commands()), [HEAD]
    for heading, names in COMMANDS.items():
        parts.append(f"## {heading}\n")
        parts += (
            f"### arena {name}\n\n```text\n{context.get_help()}\n```\n"
            for name, context in contexts.items()
            if name.split()[0] in names
        )
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference())
