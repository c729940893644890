"""Converts a run's limits to and from the columns of the table `runs`."""

from collections.abc import Mapping
from typing import Any, Final

import msgspec

from arena.records.limits import Limits

# Every other limit is kept in the JSON of `more_limits`, so a new limit needs no migration.
_OWN_COLUMNS: Final = ("move_time", "start_time", "memory", "game_time", "build_time")


def limit_columns(limits: Limits) -> dict[str, Any]:
    """Return the bots' time and memory `limits` as values for a run's row, by column name."""
    values = msgspec.structs.asdict(limits)
    columns = {name: values.pop(name) for name in _OWN_COLUMNS}
    return columns | {"more_limits": msgspec.json.encode(values).decode()}


def limits_in(row: Mapping[str, Any]) -> Limits:
    """Return the bots' time and memory limits that are stored in a run's database `row`.

    A limit that did not exist yet when the run was stored gets its default value.
    """
    return msgspec.convert({**row, **msgspec.json.decode(row["more_limits"])}, Limits)
