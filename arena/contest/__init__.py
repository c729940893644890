"""Runs a contest: its entrants, their uploads, the ladder and the final.

A contest is three processes that share nothing but one SQLite file. The site stores what
entrants send. The `intake` checks each upload and plays practice games. The third process plays
the `ladder` among the active submissions, and later the `final`. Any of them may be killed at any
moment, and the `host` then starts it again.
"""
