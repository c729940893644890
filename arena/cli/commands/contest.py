"""`arena contest`."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlsplit

import click
from msgspec import structs
from sqlite_utils import Database

from arena.classroom.sheets import read_class_list
from arena.cli import options
from arena.cli.config import Command, given_options
from arena.cli.console import Console, say
from arena.cli.output import print_rows, print_table, print_text
from arena.contest import host, places, rounds, store
from arena.contest.forecast import TYPICAL_FIELD, forecast
from arena.contest.settings import NEED_A_RESTART, Settings, time_text
from arena.contest.store import accounts, news, submissions
from arena.contest.store.accounts import Invitation, ListedPerson
from arena.errors import ArenaError, OptionError
from arena.records.options import declared_options, flag_of, with_values
from arena.results.store.database import has_results, open_database, writing
from arena.runs.listener import Progress
from arena.text import counted

_FEWEST_FOR_A_FORECAST: Final = 5


class _Log(Console):
    """A console for a server's log, which shows no progress bar."""

    def progress(self, progress: Progress) -> None:
        pass


def _settings(function: Callable[..., None]) -> Callable[..., None]:
    """Add the contest's options to the click command `function`.

    The command receives them together, as one `Settings` argument named `asked`.
    """

    @wraps(function)
    def gathered(**values: Any) -> None:
        own = {name: values.pop(name) for name in declared_options(Settings)}
        for name, declared in declared_options(Settings).items():
            if isinstance(own[name], tuple):
                own[name] = tuple(filter(None, own[name]))
            elif own[name] == "" and declared.default is None:
                own[name] = None
        own["bots"] = str(Path(own["bots"]).absolute())
        function(asked=with_values(Settings(), own), **values)

    return options.declared(Settings)(gathered)


@click.group("contest")
def command() -> None:
    """Host a contest: uploads, a live ladder and a final."""


@command.command("serve", cls=Command)
@_settings
@options.option(
    "--sandbox",
    type=click.Choice(["strict"], case_sensitive=False),
    default="strict",
    help="A contest runs strangers' code, so only strict is allowed.",
)
@options.db
def serve(asked: Settings, db: Path, sandbox: str) -> None:
    """Run the site, the checks of uploads and the ladder.

    Options are stored, so a restart needs none. An option that you give replaces its stored value,
    and an empty one, as in --join-code "", clears it. The command prints the site's address, and
    runs until Ctrl-C.
    """
    from arena.web.contest.site import contest_app
    from arena.web.server import WebServer

    log = _Log()
    with host.only_server(db):
        settings = host.set_up(db, asked, given_options(), log).settings
        public_name = urlsplit(settings.public_url or "").hostname
        names = [*settings.allow_host, *filter(None, [public_name])]
        server = WebServer(settings.host, settings.port, names)
        with open_database(db, "edit") as opened:
            contest = store.change(opened, address=server.url)
            _print_status(opened)
        if not (server.local or contest.url.startswith("https:")):
            say("Warning: without HTTPS, anyone on the network can read tokens and uploads.")
        if settings.public_url and not settings.proxy:
            say("Warning: without --proxy, all visitors behind a proxy share their rate limits.")
        say("Serving until Ctrl-C, at:")
        print_text(server.url)
        sys.stdout.flush()
        host.serve(db, lambda: server.run(contest_app(db), settings.proxy), server.close, log)


@command.command("set", cls=Command)
@_settings
@options.db
def set_options(asked: Settings, db: Path) -> None:
    """Change the contest's stored options, whether or not the server is running.

    With no option, it shows the closing time and how small a lead the final can detect.
    """
    given = given_options()
    with store.open_contest(db, "edit") as opened:
        host.change_settings(opened, asked, given, _Log())
        _print_status(opened)
    if later := [flag_of(name) for name in NEED_A_RESTART if name in given]:
        say(f"To apply {', '.join(later)}, restart `arena contest serve`.")


@command.command("announce", cls=Command)
@click.argument("text")
@options.db
def announce(text: str, db: Path) -> None:
    """Put a dated notice on the contest's site."""
    with store.open_contest(db, "edit") as opened:
        news.announce(opened, text)
    say("The notice is on the site.")


@command.command("invite", cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.option(
    "--roster",
    type=options.PATH,
    metavar="FILE",
    help="A class list, as for `arena import`. Only people who have no link yet are invited.",
)
@options.option("--encoding", metavar="NAME", help="The class list's encoding, such as cp1251.")
@options.output_format
@options.db
def invite(
    names: tuple[str, ...], roster: Path | None, encoding: str | None, output_format: str, db: Path
) -> None:
    """Print a private link for each entrant.

    A link signs its entrant in, and is shown only this once. A NAME that already has a link gets a
    new link, and the old link stops working.
    """
    if not (names or roster):
        raise OptionError("Give a NAME, or --roster FILE.")
    people = [
        ListedPerson(person.title, person.id, next((a for a in person.aliases if "@" in a), ""))
        for person in (read_class_list(roster, encoding) if roster else [])
    ]
    if "db" not in given_options() and not has_results(db):
        with open_database(db, "edit") as opened:
            store.set_up(opened)
        say(f"There was no contest in this folder, so a new one has been created in {db}.")
    with store.open_contest(db, "edit") as opened, writing(opened):
        url = store.load(opened).url
        known = {account.name for account in accounts.all_accounts(opened) if account.token_hash}
        invited = accounts.invite(opened, names) + accounts.invite_class(opened, people)
    columns = Invitation.__struct_fields__ if roster else Invitation.__struct_fields__[:3]
    rows = [{key: getattr(one, key) for key in columns} for one in invited]
    print_rows(output_format, columns, rows)
    if again := [one.name for one in invited if one.name in known]:
        say(f"The earlier link of {', '.join(again)} no longer works.")
    for one in invited:
        if one.listed_name and one.listed_name != one.name:
            say(f"{one.listed_name} plays as {one.name}: the name was taken or not allowed.")
    if people and not invited:
        say(
            "Everyone on that list has a link. To replace a lost link, run `arena contest "
            "invite NAME`."
        )
    if invited and urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost"):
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
            role = "house" if account.house else "entrant"
            rows.append(
                {
                    "name": account.name,
                    "role": "revoked" if account.revoked else role,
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
    """Cancel an entrant's link, and remove their bot from the ladder and the final.

    `arena contest invite NAME` lets them in again, with their versions.
    """
    with store.open_contest(db, "edit") as opened:
        say(f"{accounts.revoke(opened, name).name} is revoked, and has no place in the results.")


@command.command("final", cls=Command)
@options.option(
    "--max-time",
    type=options.Duration(),
    help="The longest time that the final plays.  [default: as stored]",
)
@options.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Also write the finalists' bots here, so that others can check the result.",
)
@options.option("--yes", "-y", is_flag=True, help="Close entries without asking.")
@options.output_format
@options.db
def play_final(
    max_time: float | None, out: Path | None, yes: bool, output_format: str, db: Path
) -> None:
    """Close entries permanently, and play the final.

    This works whether or not the server is running, and continues a final that was stopped. Once
    the final is over, it prints the result again.
    """
    log = _Log()
    with store.open_contest(db, "edit") as opened:
        settings = store.load(opened).settings
        settings = structs.replace(settings, max_time=max_time or settings.max_time)
        if not store.final_is_over(opened):
            say(forecast(settings, len(submissions.active_bots(opened))).text())
        question = "Close entries permanently, and start the final?"
        if not (yes or settings.closed) and log.confirm(question) is False:
            raise ArenaError("Entries are still open, and nothing was changed.")
        host.change_settings(opened, settings, {"max_time"}, log)
    host.finish(db, log)
    with open_database(db) as opened:
        _print_result(places.finalists(opened), output_format)
        say(f"Seed: {store.load(opened).seed}")
        if out:
            places.write_finalists(opened, out)
            for number, line in enumerate(places.replay_commands(opened, str(out)), 1):
                say(f"To play round {number} again: {line}")


def _print_result(finalists: list[places.Finalist], output_format: str) -> None:
    if output_format == "table":
        print_table(
            ("place", "bot", "last round", "score", "95% range", "games", "outcome"),
            (
                [
                    *(str(one.place or "-"), one.row.bot, str(one.round), f"{one.row.score:.3f}"),
                    f"{one.row.score_low:.3f} to {one.row.score_high:.3f}",
                    *(f"{one.row.games:,}", one.outcome),
                ]
                for one in finalists
            ),
        )
        say("Each score is the bot's share of the wins in the last round that it played.")
    else:
        rows = [one.summary(rank) for rank, one in enumerate(finalists, 1)]
        print_rows(output_format, places.COLUMNS, rows)
    for place, group in places.podium(finalists, rounds.PODIUM).items():
        shared = " (shared: too close to call)" * (len(group) > 1)
        say(f"Place {place}{shared}: {', '.join(one.row.bot for one in group)}")


def _print_status(db: Database) -> None:
    """Print when the contest's uploads close, how to join, and how precise its final will be."""
    settings = store.load(db).settings
    if settings.closes:
        say(f"Entries {'closed' if settings.closed else 'close'} at {time_text(settings.closes)}.")
    else:
        say("Entries are open until you run `arena contest final`.")
    if settings.join_code and not settings.closed:
        say(f"The join code admits up to {counted(settings.max_entrants, 'entrant')}.")
    elif not settings.closed:
        say("To add entrants, run `arena contest invite NAME`, or set a --join-code.")
    if not store.final_is_over(db):
        bots = len(submissions.active_bots(db))
        known = bots >= _FEWEST_FOR_A_FORECAST or settings.closed
        say(forecast(settings, bots if known else TYPICAL_FIELD).text())
