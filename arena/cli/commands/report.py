"""`arena report`."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_text
from arena.cli.site import say_what_is_private, site_options
from arena.text import counted
from arena.web.settings import SiteSettings


@click.command("report", cls=Command)
@options.option(
    "--out",
    type=options.PATH,
    default=Path("site"),
    metavar="DIR",
    help="The folder to write. An earlier report in it is replaced; other files stay.",
)
@site_options
def command(out: Path, db: Path, settings: SiteSettings) -> None:
    """Write the results as a static site.

    It has the leaderboard, a head-to-head map, charts of progress, a page for each run and each
    bot, and some replays. It works from a folder or on any static host. The command prints
    the address of the first page.
    """
    from arena.web.report import write_report

    report = write_report(db, out, settings)
    say(
        f"Wrote {counted(report.bots, 'bot')} and {counted(report.replays, 'replay')} to {out} "
        f"({report.size / 1e6:.1f} MB)."
    )
    if report.others:
        more = ", ..." if len(report.others) > 5 else ""
        say(f"Also in that folder, and left alone: {', '.join(report.others[:5])}{more}")
    say_what_is_private(settings)
    print_text((out.resolve() / "index.html").as_uri())
