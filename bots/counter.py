"""Plays its highest card, to win the trick and choose the next suit."""


def play(view):
    return max(view.legal)
