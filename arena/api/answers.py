"""The types that the API functions return. They hold the same data as `--format json` prints."""

from collections.abc import Sequence
from html import escape
from typing import Any, Final

import msgspec
from msgspec import Struct

from arena.records.rows import aligned, cell_text
from arena.text import printable

RATING_COLUMNS: Final = (
    *("rank", "rank_best", "rank_worst", "bot", "version"),
    *("rating", "score", "score_low", "score_high", "games"),
)


class Summary(dict[str, Any]):
    """The results of a call such as `compare`, as a dictionary.

    You can also read a key as an attribute, as in `result.verdict`.
    """

    def __init__(self, values: object) -> None:
        super().__init__(_as_json(values))

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"This result has no key {key!r}. Its keys are {', '.join(self)}.")
        return self[key]


class Rows(list[dict[str, Any]]):
    """A list with one dictionary for each row of a table. Printing it shows the table.

    `run` is the id of the run that the rows come from, and `notes` holds the sentences that are
    printed under the table.
    """

    def __init__(self, rows: object, shown: Sequence[str], run: int, notes: Sequence[str]) -> None:
        super().__init__(_as_json(rows))
        self.run = run
        self.notes = list(notes)
        self._shown = shown

    def __repr__(self) -> str:
        return "\n".join([aligned(self._shown, self._cells()), *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(printable(c))}</{tag}>' for c in cells)}</tr>"

        lines = [line("th", self._shown), *(line("td", cells) for cells in self._cells())]
        notes = (f"<p>{escape(printable(note))}</p>" for note in self.notes)
        return f"<table>{''.join(lines)}</table>{''.join(notes)}"

    def _cells(self) -> list[list[str]]:
        values = ([row.get(key) for key in self._shown] for row in self)
        return [[f"{v:.3f}" if isinstance(v, float) else cell_text(v) for v in r] for r in values]


class Result(Struct, frozen=True, kw_only=True):
    """The result of a tournament. Printing it shows the rating table.

    The fields are the same as the keys that `arena tournament --format json` prints.
    """

    run: int
    seed: str
    games: int
    decisions: int
    seconds: float
    sandbox: list[str]
    benched: list[dict[str, Any]]
    ratings: list[dict[str, Any]]  # best bot first; you can pass it to pandas.DataFrame
    finished: bool
    notes: list[str]
    basis: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        return msgspec.structs.asdict(self)[key]

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()

    def _table(self) -> Rows:
        return Rows(self.ratings, RATING_COLUMNS, self.run, self.notes)


def _as_json(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
