"""Plays deals with a pool's processes: a spec goes in, finished games come out. No database."""
