"""Holds a bot author's tools: finding and debugging games, versions, tuning, and playing a bot."""
