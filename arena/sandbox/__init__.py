"""Starts one process with everything closed that it does not need, and measures what it uses."""
