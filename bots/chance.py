"""Plays any legal card. The bot to beat first."""


def play(view):
    return view.rng.choice(view.legal)
