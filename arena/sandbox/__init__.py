"""Starts one process with everything closed that it does not need, and measures what it uses.

`launcher` starts and stops what `confine` describes, `layers` chooses the defences, `usage` holds a
process to its limits and `capacity` measures the host. `native` picks this system's part: `forking`
and `linux`, which on other POSIX systems reports that it cannot confine, or else `windows`.
"""
