"""Runs tournaments and comparisons: decides which games to play and when to stop."""
