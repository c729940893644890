"""The functions that read stored results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import msgspec

from arena.api.answers import RATING_COLUMNS, Rows, Summary
from arena.api.arguments import PathLike, SelectionOptions, as_text, selection
from arena.results.store.database import open_database
from arena.results.store.search import Order
from arena.runs import queries
from arena.runs.conditions import DEFAULT_BOTS, DEFAULT_DB
from arena.workbench import diff as partings
from arena.workbench import lookup
from arena.workbench.lookup import Decision


def ratings(run: int | str | None = None, **options: Unpack[SelectionOptions]) -> Rows:
    """The rating table of the latest tournament's bots, or of one run, best first.

    The keywords are the options of `arena ratings`: see `SelectionOptions`.
    """
    table = queries.ratings(selection(run, options))
    return Rows(table.summary(), RATING_COLUMNS, table.board.run.id, table.standings.notes)


def versus(
    bot: str | None = None, *, run: int | str | None = None, **options: Unpack[SelectionOptions]
) -> Summary:
    """Who beats whom, or one bot's results, time and faults, in the games that `ratings` reads."""
    return Summary(queries.versus(selection(run, options), bot).summary())


def diff(run: int | str | None = None, *, db: PathLike = DEFAULT_DB) -> Summary:
    """Where the two bots of the latest comparison, or of one run, part ways: see `groups`."""
    return Summary(partings.diff(Path(db), as_text(run)).summary())


def games(
    run: int | str | None = None, *, order: Order = "finished", db: PathLike = DEFAULT_DB
) -> Iterator[dict[str, Any]]:
    """Stream the stored games, or those of one run, each as `arena export` has it.

    Short games finish first, so to read only some of them give `order="deals"`.
    """
    with open_database(Path(db)) as results:
        for game in lookup.all_games(results, run=as_text(run), order=order):
            yield msgspec.json.decode(game.export())


def decisions(
    run: int | str | None = None,
    *,
    bot: str | None = None,
    bots: PathLike = DEFAULT_BOTS,
    db: PathLike = DEFAULT_DB,
) -> Iterator[Decision]:
    """Stream the stored choices as training data: each has `view`, `move`, `points`, `game_id`.

    `bot` keeps only those of one bot, or of one version as in "mybot@prev".
    """
    with open_database(Path(db)) as results:
        yield from lookup.decisions(results, Path(bots), run=as_text(run), bot=bot)
