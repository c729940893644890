"""What was played and what it shows: the database, and the ratings that are computed from it."""
