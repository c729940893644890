"""What to play and when to stop: tournaments, comparisons, and the coordinator that they share."""
