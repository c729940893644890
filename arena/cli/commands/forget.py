"""The `arena forget` command, which deletes a run."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.errors import ArenaError
from arena.results.leaderboard import drop_run
from arena.results.store.database import open_database
from arena.results.store.runs import find_run, games_by_run, runs_relying_on
from arena.text import counted


@click.command("forget", cls=Command)
@click.argument("run")
@options.option("--yes", "-y", is_flag=True, help="Delete without asking for confirmation.")
@options.db
def command(run: str, yes: bool, db: Path) -> None:
    """Delete a run and its games. Stored bot versions are kept."""
    with open_database(db) as results:
        doomed = find_run(results, run)
        games = counted(games_by_run(results).get(doomed.id, 0), "game")
        relying = runs_relying_on(results, doomed)
    say(
        f"Run {doomed.id} ({doomed.kind.title.lower()}) began {doomed.started} UTC and has {games}."
    )
    for other in relying:
        say(f"Run {other} also uses these games, and will be incomplete until you resume it.")
    if not (yes or _agreed()):
        raise ArenaError("Nothing was deleted. To delete the run, answer y or add --yes.")
    with open_database(db, "play") as results:
        drop_run(results, doomed.id)
    say(f"Deleted run {doomed.id}.")


def _agreed() -> bool:
    try:
        return click.confirm("Delete this run permanently?", err=True)
    except click.Abort as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise
        return False
