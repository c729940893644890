"""The `arena bots` command, which lists the bots and their stored versions."""

from pathlib import Path

import click
from msgspec import structs

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_rows, print_table
from arena.workbench.versions import Listed, list_bots


@click.command("bots", cls=Command)
@click.argument("name", required=False, metavar="[BOT]")
@options.run
@options.output_format
@options.bots
@options.db
def command(name: str | None, run: str | None, output_format: str, bots: Path, db: Path) -> None:
    """List the bots and their stored versions."""
    rows = list_bots(bots, db, name, run)
    if output_format != "table":
        print_rows(output_format, Listed.__struct_fields__, [*map(structs.asdict, rows)])
        return
    print_table(("bot", "version", "status", "tags", "stored (UTC)", "games"), map(_cells, rows))
    for row in rows:
        if row.problem:
            say(f"Warning: {row.bot}: {row.problem}")


def _cells(row: Listed) -> list[str]:
    return [
        row.bot,
        row.version or "unusable",
        "present" if row.present else "prev" if row.previous else "",
        ", ".join(filter(None, (*row.tags, row.params))),
        row.stored or "not yet",
        f"{row.games:,}",
    ]
