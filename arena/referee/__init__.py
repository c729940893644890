"""Plays games: asks bots for their moves, holds them to their limits, and rules on faults."""
