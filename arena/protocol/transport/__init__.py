"""Whole messages to and from one bot process. Nothing here blocks or buffers without bound."""
