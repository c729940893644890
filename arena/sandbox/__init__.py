"""Starts one process with everything closed that it does not need, and measures what it uses.

`launcher` starts and stops what `confine` describes, `layers` chooses the defences, `usage`
measures a process and `capacity` the host. `linux` does the confining, behind a few names; on
other POSIX systems it reports that every layer is missing.
"""
