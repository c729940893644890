"""The API functions that read stored results without playing any games."""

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
from arena.workbench import diff as differences
from arena.workbench import lookup
from arena.workbench.lookup import Decision


def ratings(run: int | str | None = None, **options: Unpack[SelectionOptions]) -> Rows:
    """Return the rating table of the latest tournament's bots, or of the given run, best first.

    The keywords are the options of `arena ratings`. `SelectionOptions` lists them.
    """
    table = queries.ratings(selection(run, options))
    return Rows(table.summary(), RATING_COLUMNS, table.board.run.id, table.standings.notes)


def versus(
    bot: str | None = None, *, run: int | str | None = None, **options: Unpack[SelectionOptions]
) -> Summary:
    """Return the score of each bot against each other bot, from the games that `ratings` uses.

    If `bot` is given, return that bot's results, thinking time and faults instead.
    """
    return Summary(queries.versus(selection(run, options), bot).summary())


def diff(run: int | str | None = None, *, db: PathLike = DEFAULT_DB) -> Summary:
    """Find the positions in which the two bots of a comparison chose different moves.

    The latest comparison is used unless `run` is given. The result's `groups` sorts the differences
    by kind.
    """
    return Summary(differences.diff(Path(db), as_text(run)).summary())


def games(
    run: int | str | None = None, *, order: Order = "finished", db: PathLike = DEFAULT_DB
) -> Iterator[dict[str, Any]]:
    """Yield the stored games as dictionaries, in the format of `arena export`.

    Give `run` to get the games of one run only. By default, games come in the order in which they
    finished, so short games come first. If you read only some of the games, pass `order="deals"` to
    get an unbiased sample.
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
    """Yield each move that a bot chose in the stored games, with what the bot saw.

    Use these as training data. Moves in which the bot had no choice are left out.
    `pandas.DataFrame(decisions())` makes a table of them. `bot` keeps only the moves of one bot, or
    of one version, as in "mybot@prev".
    """
    with open_database(Path(db)) as results:
        yield from lookup.decisions(results, Path(bots), run=as_text(run), bot=bot)
