"""An organiser's job: entrants, their submissions, the ladder and the final.

A contest is three processes that share nothing but one SQLite file. The site writes down what
entrants ask for. The `intake` checks each upload and makes it active. The third keeps the field of
the `ladder` equal to the active submissions, and plays the `final`. Any of them may be killed at
any moment, and the `host` then starts it again.
"""
