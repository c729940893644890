"""Manages one worker's bot processes: their connections, their clocks and their resources."""
