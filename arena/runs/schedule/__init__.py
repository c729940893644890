"""Decides which bots play each other, and in what order. These functions do no I/O."""

from arena.runs.schedule.blocks import in_blocks
from arena.runs.schedule.fields import DEFAULT_TABLES, MAX_TABLES, extend, tables, tables_with

__all__ = [
    "DEFAULT_TABLES",
    "MAX_TABLES",
    "extend",
    "in_blocks",
    "tables",
    "tables_with",
]
