"""Who meets whom, in which seats, and in what order. Pure functions."""

from arena.schedule.blocks import in_blocks
from arena.schedule.fields import DEFAULT_TABLES, MAX_TABLES, extend, tables, tables_with
from arena.schedule.seats import seating

__all__ = [
    "DEFAULT_TABLES",
    "MAX_TABLES",
    "extend",
    "in_blocks",
    "seating",
    "tables",
    "tables_with",
]
