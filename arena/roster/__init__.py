"""Finds, freezes and builds bots. Their code is read as bytes, and never imported."""
