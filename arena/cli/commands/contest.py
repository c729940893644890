"""`arena contest`."""

import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlsplit

import click
from click.core import ParameterSource
from msgspec import structs

from arena.classroom.sheets import read_class_list
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.output import print_rows, print_text
from arena.cli.standings import print_standings
from arena.contest import accounts, final, host, store, submissions
from arena.contest.settings import Settings, read_time, time_text
from arena.errors import ArenaError
from arena.results.leaderboard import run_board
from arena.results.store.database import open_database, writing
from arena.runs.conditions import MAX_BOTS, TIME_RANGE
from arena.runs.listener import Progress
from arena.text import counted

_DEFAULTS: Final = Settings()


class _Log(Console):
    """A server's terminal has no progress bar."""

    def progress(self, progress: Progress) -> None:
        pass


class _Time(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "time"

    def convert(self, value: Any, param: Any, ctx: Any) -> datetime | None:
        try:
            return read_time(value) if value else None
        except ArenaError as error:
            self.fail(str(error), param, ctx)


def _setting(flag: str, metavar: str, help: str, **more: Any) -> Callable[[options.F], options.F]:
    default = getattr(_DEFAULTS, flag.removeprefix("--").replace("-", "_"))
    return options.option(flag, metavar=metavar, help=help, default=default or None, **more)


@click.group("contest")
def command() -> None:
    """Host a contest: uploads, a live ladder and a final."""


@command.command("serve", cls=Command)
@_setting("--title", "TEXT", "The contest's name.")
@_setting(
    "--closes",
    "TIME",
    'When entries close and the final starts, as in "2030-05-17 18:00", with or without a zone.',
    type=_Time(),
)
@_setting("--join-code", "TEXT", "Lets anyone who knows it sign up.  [default: by invitation]")
@_setting("--house", "BOT", "A bot of your own on the ladder. Repeatable.", multiple=True)
@_setting("--host", "ADDRESS", "Where to listen. 0.0.0.0 lets other computers in.")
@_setting("--port", "N", "The port; 0 takes any free one.", type=click.IntRange(0, 65535))
@_setting("--allow-host", "NAME", "A further host name of the site. Repeatable.", multiple=True)
@_setting("--public-url", "URL", "The site's address for visitors, if a proxy stands before it.")
@_setting("--proxy", "ADDRESS", "That proxy's IP address, whose X-Forwarded-For is believed.")
@_setting("--max-upload", "MB", "The size of an upload.", type=click.IntRange(1, 64))
@_setting("--uploads-per-hour", "N", "Of one entrant.", type=click.IntRange(1, 10_000))
@_setting("--max-entrants", "N", "The join code admits no more.", type=click.IntRange(1, MAX_BOTS))
@options.players
@options.rules
@options.workers
@options.move_time
@options.option(
    "--game-time",
    type=options.Number(*TIME_RANGE),
    default=_DEFAULTS.limits.game_time,
    metavar="S",
    help="A time bank: seconds for all of a seat's decisions in one game.",
)
@options.start_time
@options.build_time
@options.memory
@options.option(
    "--max-time", type=options.Duration(), default="1h", help="The longest that the final plays."
)
@options.option(
    "--sandbox",
    type=click.Choice(["strict"], case_sensitive=False),
    default="strict",
    help="A contest runs strangers' code, so it takes no other.",
)
@options.cluster
@options.bots
@options.db
def serve(db: Path, sandbox: str, **values: Any) -> None:
    """Run the site, the checks of uploads and the ladder.

    Options are stored, so a restart needs none. One that is given replaces its stored value, and
    an empty one, as in --join-code "", clears it. Prints the address, and runs until Ctrl-C.
    """
    from arena.web.contest.site import contest_app
    from arena.web.server import WebServer

    log = _Log()
    settings = host.set_up(db, _changes(values), log).settings
    public_name = urlsplit(settings.public_url or "").hostname
    names = [*settings.allow_host, *filter(None, [public_name])]
    server = WebServer(settings.host, settings.port, names)
    with open_database(db, "edit") as opened:
        contest = store.change(opened, address=server.url)
    _say_how_it_stands(contest, reachable=not server.local)
    say("Serving until Ctrl-C, at:")
    print_text(server.url)
    sys.stdout.flush()
    host.serve(db, lambda: server.run(contest_app(db), settings.proxy), server.close, log)


@command.command("invite", cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.option(
    "--roster",
    type=options.PATH,
    metavar="FILE",
    help="A class list, as for `arena import`. Only those who are new on it are invited.",
)
@options.output_format
@options.db
def invite(names: tuple[str, ...], roster: Path | None, output_format: str, db: Path) -> None:
    """Print a private link for each entrant.

    Tokens are shown this once. A NAME that is there already gets a new one, which voids the old.
    """
    if not (names or roster):
        raise click.UsageError("Give a NAME, or --roster FILE.")
    people = read_class_list(roster) if roster else []
    with open_database(db, "edit") as opened, writing(opened):
        contest = store.set_up(opened)
        known = {account.name for account in accounts.all_accounts(opened)}
        invited = accounts.invite(opened, names) + accounts.invite_class(opened, people)
    print_rows(
        output_format, accounts.Invitation.__struct_fields__, [*map(structs.asdict, invited)]
    )
    if again := [one.name for one in invited if one.name in known]:
        say(f"The earlier link of {', '.join(again)} no longer works.")
    if people and not invited:
        say("Everyone on that list has a link. `arena contest invite NAME` issues a new one.")
    if invited and urlsplit(contest.url).hostname in ("127.0.0.1", "::1", "localhost"):
        say(
            "These links work on this computer only. For others, first run `arena contest serve` "
            "with --host or --public-url."
        )


@command.command("entrants", cls=Command)
@options.output_format
@options.db
def entrants(output_format: str, db: Path) -> None:
    """List the entrants, with their active versions."""
    rows = []
    with store.open_contest(db) as opened:
        for account in accounts.all_accounts(opened):
            own = submissions.of_account(opened, account)
            rows.append(
                {
                    "name": account.name,
                    "role": "revoked"
                    if account.revoked
                    else "house"
                    if account.house
                    else "entrant",
                    "version": next((one.version for one in own if one.status == "active"), None),
                    "uploads": own[0].number if own else 0,
                    "last_upload": own[0].received if own else None,
                }
            )
    print_rows(output_format, ("name", "role", "version", "uploads", "last_upload"), rows)


@command.command("revoke", cls=Command)
@click.argument("name")
@options.db
def revoke(name: str, db: Path) -> None:
    """Shut an entrant out, and take their bot off the ladder.

    `arena contest invite NAME` lets them in again, with their versions.
    """
    with store.open_contest(db, "edit") as opened:
        say(f"{accounts.revoke(opened, name).name} is shut out.")


@command.command("final", cls=Command)
@options.option(
    "--max-time",
    type=options.Duration(),
    help="The longest that it plays.  [default: that of `arena contest serve`]",
)
@options.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Also write the finalists' bots here, for whoever checks the result.",
)
@options.output_format
@options.db
def play_final(max_time: float | None, out: Path | None, output_format: str, db: Path) -> None:
    """Close entries for good, and play the final.

    It works with the server running or not, and goes on with a final that was stopped. Once the
    final is over, it prints the result again.
    """
    host.finish(db, max_time, _Log())
    with open_database(db) as opened:
        run = store.final_run(opened)
        assert run is not None
        board = run_board(opened, run)
        standings = board.standings()
        print_standings(board, standings, output_format)
        for place in final.podium(standings.rows):
            shared = " (shared: too close to call)" * (len(place.rows) > 1)
            say(f"Place {place.number}{shared}: {', '.join(row.bot for row in place.rows)}")
        say(f"Seed: {run.seed}")
        if out:
            final.write_finalists(opened, run, out)
            say(f"To play it again: {final.replay_command(opened, run, str(out))}")


def _changes(values: dict[str, Any]) -> dict[str, Any]:
    """Those that were typed, or stand in arena.toml."""
    source = click.get_current_context().get_parameter_source
    given = {name for name in (*values, "trick_limit") if source(name) != ParameterSource.DEFAULT}
    changes = {"trick_limit": values["rules"].trick_limit} if "trick_limit" in given else {}
    for name in values.keys() & given:
        value = values[name]
        if isinstance(value, tuple):
            value = tuple(filter(None, value))
        elif value == "" and getattr(_DEFAULTS, name) is None:
            value = None
        changes[name] = str(value.absolute()) if isinstance(value, Path) else value
    return changes


def _say_how_it_stands(contest: store.Contest, *, reachable: bool) -> None:
    settings = contest.settings
    if settings.closes:
        say(f"Entries {'closed' if settings.closed else 'close'} at {time_text(settings.closes)}.")
    else:
        say("Entries are open until you run `arena contest final`.")
    if settings.join_code and not settings.closed:
        say(f"The join code admits up to {counted(settings.max_entrants, 'entrant')}.")
    elif not settings.closed:
        say("`arena contest invite NAME` lets an entrant in, and --join-code lets them sign up.")
    if reachable and not contest.url.startswith("https:"):
        say("Warning: without HTTPS, whoever can watch the network can read tokens and uploads.")
    if settings.public_url and not settings.proxy:
        say("Warning: without --proxy, all visitors behind a proxy share one limit of wrong tries.")
