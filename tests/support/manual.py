"""Writes the manual's generated pages: make reference"""

from collections import Counter

import click

from arena import guide
from arena.cli import COMMANDS, cli
from arena.game.rules import CLASSIC
from support.project import ROOT

COMMANDS_PAGE = ROOT / "docs" / "commands.md"
HEAD = """# Commands

This page has the text of `arena COMMAND --help`. `python -m arena` works too, and
`arena --version` names the release. Wherever a bot is named, [`NAME@VERSION`](versions.md) works.
You can also keep options in [`arena.toml`](tournaments.md#arenatoml).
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


def options_of(context):
    """Return the usage and the help text of each option but --help."""
    return [record for p in context.command.params if (record := p.get_help_record(context))]


def command_section(name, context, shared):
    text, options = click.HelpFormatter(width=100), options_of(context)
    context.command.format_usage(context, text)
    context.command.format_help_text(context, text)
    if own := [option for option in options if option not in shared]:
        with text.section("Options"):
            text.write_dl(own)
    context.command.format_epilog(context, text)
    flags = ", ".join(f"`{usage.split()[0]}`" for usage, help in options if (usage, help) in shared)
    also = f"\n[Shared options](#shared-options): {flags}\n" if flags else ""
    return f"### arena {name}\n\n```text\n{text.getvalue()}```\n{also}"


def command_reference():
    contexts = dict(commands())
    uses = Counter(option for context in contexts.values() for option in options_of(context))
    usual = {option[0].split()[0]: option for option in sorted(uses, key=uses.get)}
    shared = sorted(option for option in usual.values() if uses[option] > 2)
    text = click.HelpFormatter(width=100)
    text.write_dl(shared)
    parts = [HEAD, f"## Shared options\n\n```text\n{text.getvalue()}```\n"]
    for heading, names in COMMANDS.items():
        parts.append(f"## {heading}\n")
        parts += (
            command_section(name, context, shared)
            for name, context in contexts.items()
            if name.split()[0] in names
        )
    return "\n".join(parts)


def generated_pages():
    return {
        COMMANDS_PAGE: command_reference(),
        ROOT / "docs" / "game.md": guide.rules_text(CLASSIC),
        ROOT / "docs" / "reference.md": guide.reference_text(),
    }


if __name__ == "__main__":
    for page, content in generated_pages().items():
        page.write_text(content)
