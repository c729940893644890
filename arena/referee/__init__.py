"""Plays games: asks bots for their moves, enforces their limits, and handles their errors."""
