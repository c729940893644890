"""Turns the files that a student or an entrant hands in into a bot."""
