"""Starts a process with access to nothing that it does not need, and measures what it uses.

`confine` describes such a process, and `launcher` starts and stops it. `layers` chooses the
defences, `usage` checks a process against its limits, and `capacity` measures the host. `native`
picks this system's code: `windows`, or else `forking` with `linux`. On POSIX systems other than
Linux, `linux` reports that it cannot confine anything.
"""
