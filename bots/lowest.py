"""Plays its lowest card, and so keeps the high ones for the end."""


def play(view):
    return min(view.legal)
