"""Tournaments from a script or a notebook.

>>> from arena.api import tournament
>>> tournament("counter", "chance", deals=100).ratings[0]["bot"]
'counter'
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Struct

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.limits import Limits
from arena.records.tomlfile import load_rules
from arena.results.store.database import open_database
from arena.results.store.games import find_games
from arena.results.store.runs import find_run
from arena.runs.conditions import DEFAULT_BOTS, DEFAULT_DB, Conditions
from arena.runs.listener import Listener
from arena.runs.tournament import Plan, play_tournament
from arena.sandbox.layers import Mode
from arena.text import printable

__all__ = ["ArenaError", "Result", "games", "tournament"]

_Path = str | os.PathLike[str]
_S = TypeVar("_S")
_SHOWN: Final = (
    *("rank", "rank_best", "rank_worst", "bot", "version"),
    *("rating", "score", "score_low", "score_high", "games"),
)


class Result(Struct, frozen=True, kw_only=True):
    """What `arena tournament --format json` prints. It shows itself as the rating table."""

    run: int
    seed: str
    games: int
    decisions: int
    seconds: float
    sandbox: list[str]
    benched: list[dict[str, str]]
    ratings: list[dict[str, Any]]  # best first; pandas.DataFrame takes it as it is
    finished: bool
    notes: list[str]

    def __repr__(self) -> str:
        table = self._cells()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([*lines, *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for row, tag in zip(self._cells(), ["th", *["td"] * len(self.ratings)], strict=True)
        )
        return f"<table>{rows}</table>" + "".join(f"<p>{escape(n)}</p>" for n in self.notes)

    def _cells(self) -> list[list[str]]:
        def cell(value: object) -> str:
            return f"{value:.3f}" if isinstance(value, float) else printable(str(value))

        return [list(_SHOWN), *([cell(row[key]) for key in _SHOWN] for row in self.ratings)]


def tournament(
    *names: _Path,
    deals: int | None = Plan().deals,
    players: int = 2,
    rules: _Path | Rules = "classic",
    seed: str | int | None = None,
    label: str | None = None,
    tables: int | None = None,
    gauntlet: str | None = None,
    until_settled: bool = False,
    margin: float = Plan().margin,
    move_time: float = Limits().move_time,
    start_time: float = Limits().start_time,
    memory: int = Limits().memory,
    max_time: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    sandbox: Mode = "auto",
    bots: _Path = DEFAULT_BOTS,
    db: _Path | None = DEFAULT_DB,
) -> Result:
    """Play a round robin of the named bots, or of all in the folder `bots`, and rate them.

    The keywords are the options of `arena tournament`, with times in seconds; arena.toml is not
    read. With `db=None` nothing is kept. Warnings go to standard error. Raises `ArenaError`.
    """
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise ArenaError(
            'Give each bot as its name or path, as in tournament("mybot", "counter"). A bot runs '
            "in a sandbox of its own, so it has to be a file, not a function."
        )
    plan = _checked(
        Plan,
        bots=[os.fspath(name) for name in names],
        deals=deals,
        tables=tables,
        seed=None if seed is None else str(seed),
        label=label,
        gauntlet=gauntlet,
        until_settled=until_settled,
        margin=margin,
    )
    with ExitStack() as stack:
        conditions = _checked(
            Conditions,
            bots=Path(bots),
            db=Path(stack.enter_context(TemporaryDirectory()), "arena.db")
            if db is None
            else Path(db),
            rules=rules if isinstance(rules, Rules) else load_rules(os.fspath(rules)),
            players=players,
            limits=_checked(Limits, move_time=move_time, start_time=start_time, memory=memory),
            sandbox=sandbox,
            workers=workers,
            cluster=cluster,
            max_time=max_time,
        )
        return msgspec.convert(play_tournament(conditions, plan, _Warnings()).summary(), Result)


def games(run: int | str | None = None, *, db: _Path = DEFAULT_DB) -> Iterator[dict[str, Any]]:
    """Stream the stored games, or those of one run, each as `arena export` has it."""
    with open_database(Path(db)) as results:
        for game in find_games(results, run=None if run is None else find_run(results, str(run))):
            yield msgspec.json.decode(game.export())


class _Warnings(Listener):
    def warning(self, text: str) -> None:
        print(f"Warning: {printable(text, keep=os.linesep)}", file=sys.stderr)


def _checked(kind: type[_S], **values: Any) -> _S:
    """NumPy's numbers pass as the numbers that they are."""
    plain = {k: v.item() if hasattr(v, "item") else v for k, v in values.items()}
    try:
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        raise ArenaError(f"{error}. See help(arena.api.tournament).".replace("$.", "")) from None
