"""A bot author's tools: start a bot, check it, put a stored game to it, and play against it."""
