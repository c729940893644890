"""Sends and receives a bot process's messages, without blocking or unlimited buffering."""
