"""Finds, reads, builds and installs bots. Nothing here plays a game."""
