"""The `arena runs` command, which lists the stored runs."""

from pathlib import Path
from typing import Any, Final

import click
from msgspec import structs

from arena.cli import options
from arena.cli.config import Command
from arena.cli.output import print_rows
from arena.records.limits import Limits
from arena.results.store.database import open_database, snapshot
from arena.results.store.runs import Entry, Run, entries_of, find_run, games_by_run, list_runs

_SHORT: Final = ("run", "kind", "label", "started", "finished", "rules", "players", "bots", "games")
_COLUMNS: Final = (
    *(*_SHORT, "move_time", "start_time", "memory", "sandbox", "deals", "benched", "seed"),
    *("release", "game_time", "build_time", "alone"),
)


@click.command("runs", cls=Command)
@options.run
@options.output_format
@options.db
def command(run: str | None, output_format: str, db: Path) -> None:
    """List the stored tournaments, comparisons and other runs.

    Times are in UTC. The JSON and CSV formats also show each run's seed.
    """
    with open_database(db) as results, snapshot(results):
        games = games_by_run(results)
        runs = list_runs(results) if run is None else [find_run(results, run)]
        rows = [_row(one, entries_of(results, one), games.get(one.id, 0)) for one in runs]
    if output_format != "table":
        print_rows(output_format, [*dict.fromkeys([*_COLUMNS, *Limits.__struct_fields__])], rows)
        return
    for row in rows:
        row["started"] += " UTC"
        row["kind"] += ", alone" * (row["kind"] == "tournament" and row["alone"])
    print_rows(output_format, (*_SHORT, "move_time", "game_time", "sandbox"), rows)


def _row(run: Run, entries: list[Entry], games: int) -> dict[str, Any]:
    return {
        "run": run.id,
        "kind": run.kind.family,
        "label": run.label,
        "started": run.started,
        "finished": run.finished is not None,
        "rules": run.rules.name,
        "players": run.players,
        "bots": len(entries),
        "games": games,
        **structs.asdict(run.limits),
        "sandbox": run.sandbox,
        "deals": run.deals,
        "benched": [entry.name for entry in entries if entry.benched],
        "seed": run.seed,
        "release": run.release,
        "alone": not run.kind.is_pooled,
    }
