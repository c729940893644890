"""The database of played games, and the ratings that are computed from it."""
