"""Implements the game itself, with no I/O, no clock and no global randomness."""
