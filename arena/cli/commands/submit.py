"""`arena submit`."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import click
from msgspec import structs

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_json, print_paragraph, print_rows, print_text
from arena.cli.steps import print_step
from arena.errors import ArenaError, OptionError
from arena.text import counted, gist

if TYPE_CHECKING:
    from arena.contest.client import Client

_WIDEST_USEFUL_RANGE: Final = 0.3  # of a score; a wider range covers both weak and strong bots


@click.command("submit", cls=Command)
@click.argument("name", metavar="BOT")
@options.option("--to", required=True, metavar="URL", help="The contest's address.")
@options.option(
    "--practice",
    metavar="OPPONENT",
    help="Do not enter the bot. Play it unrated against a level, a house bot, or `active`, which "
    "is your own active version.",
)
@options.option(
    "--wait",
    type=options.Duration(),
    help="After the check, wait up to this long for a rating, as in --wait 2m.",
)
@options.output_format
@options.bots
@options.db
def command(
    name: str,
    to: str,
    practice: str | None,
    wait: float | None,
    output_format: str,
    bots: Path,
    db: Path,
) -> None:
    """Send a bot to a contest, and wait for its check.

    BOT may also be a zip or a notebook. Put your token in the environment variable ARENA_TOKEN.
    If the bot is rejected, the exit status is 1, and your last good version keeps playing.
    """
    from arena.contest.client import Client, upload_for

    if practice and wait:
        raise OptionError("A practice run is not rated, so leave out --wait.")
    with closing(Client(to, os.environ.get("ARENA_TOKEN", ""))) as client:
        upload = upload_for(name, bots, db)
        if practice:
            _report_practice(client.practise(*upload, practice), output_format)
        else:
            _follow(client, client.submit(*upload), wait, output_format)


def _follow(
    client: "Client", submission: dict[str, Any], wait: float | None, output_format: str
) -> None:
    title = f"Upload {submission['id']} of {submission['name']}"
    say(f"{title} has arrived. Its check continues even if you stop waiting.")
    shown = 0
    for submission in client.follow(f"api/submissions/{submission['id']}"):  # noqa: B020
        for step in submission["steps"][shown:] if output_format == "table" else ():
            print_step(step)
            shown += 1
    for note in submission["notes"]:
        say(note)
    row = client.rating(submission, wait or 0) if submission["status"] == "active" else None
    if output_format == "json":
        print_json(submission | {"rating": row and structs.asdict(row)})
    elif output_format == "csv":
        print_rows("csv", ("id", "status", "cause", "name", "number", "version"), [submission])
    if submission["status"] == "rejected":
        raise ArenaError(f"{title} was rejected: {gist(submission['cause'])}")
    if output_format != "table":
        return
    print_text(f"{title} is {submission['status']}. Follow it at {client.url}me")
    if row:
        rank = (
            "The bot's rank is provisional" if row.provisional else f"The bot has rank {row.rank}"
        )
        print_text(
            f"{rank}. It scores {row.score:.3f} (95% range {row.score_low:.3f} to "
            f"{row.score_high:.3f}) in {counted(row.games, 'game')}."
        )
        if row.provisional or row.score_high - row.score_low > _WIDEST_USEFUL_RANGE:
            say("That is too few games to judge the bot. Look at the site again in a few minutes.")
    elif submission["status"] == "active":
        say("The bot has no rating yet." + " To wait for one, add --wait 2m." * (not wait))


def _report_practice(result: dict[str, Any], output_format: str) -> None:
    if output_format == "json":
        print_json(result)
    elif output_format == "csv":
        print_rows("csv", ("opponent", "score", "low", "high", "games", "verdict"), [result])
    if result["status"] == "failed":
        raise ArenaError(f"The practice run could not be played: {result['cause']}")
    if output_format == "table":
        verdicts = {"better": "Your bot is better.", "worse": "Your bot is worse."}
        print_paragraph(
            f"Against {result['opponent']}, the bot scores {result['score']:.3f} (95% range "
            f"{result['low']:.3f} to {result['high']:.3f}) in {counted(result['games'], 'game')}. "
            f"{verdicts.get(result['verdict'], 'The two bots are too close to call.')}"
        )
    for fault in result["faults"]:
        say(f"It lost {counted(fault['count'], 'game')} because of this error:\n{fault['cause']}")
