"""`arena serve`."""

import sys
from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_text
from arena.cli.site import say_what_is_private, site_options
from arena.web.settings import SiteSettings


@click.command("serve", cls=Command)
@options.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. 0.0.0.0 lets other computers in, with no password.",
)
@options.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="The port; 0 takes any free one.",
)
@options.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Another host name by which visitors reach the server. Repeatable.",
)
@site_options
def command(
    host: str, port: int, allow_host: tuple[str, ...], db: Path, settings: SiteSettings
) -> None:
    """Show the results live in a browser.

    The pages are those of `arena report`. They follow a tournament while it plays, and reach every
    stored game. The server changes no results. It prints its address, and runs until Ctrl-C.
    """
    if not host.strip():  # to a socket, an empty address means every network
        raise click.BadParameter("give an address, such as 127.0.0.1.", param_hint="--host")
    from arena.web.app import LiveSite
    from arena.web.server import WebServer

    site = LiveSite(db, settings)
    waiting_for = site.waiting_for()
    server = WebServer(host, port, allow_host)
    if waiting_for:
        say(f"{waiting_for} The pages will fill in by themselves.")
    if not server.local:
        say("Warning: anyone who can reach this computer can read the results and every game.")
    say_what_is_private(settings)
    say("Serving until Ctrl-C, at:")
    print_text(server.url)
    sys.stdout.flush()
    server.run(site.app)
    raise KeyboardInterrupt  # the server caught Ctrl-C, and the exit status must still show it
