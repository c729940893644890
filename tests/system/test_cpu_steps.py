"""Quick moves are charged in full where CPU time moves in steps, as on Windows."""

import random
from types import SimpleNamespace

import pytest

from arena import system
from arena.protocol.client import stopwatch
from arena.referee.pool.clock import Clock, Reading

STEP, MOVE, MOVES = 1 / 64, 0.001, 20_000


class SteppedHost:
    """At each tick of its timer, it charges a whole step to the bot if the bot is running."""

    def __init__(self):
        self.now = self.cpu = 0.0
        self._random = random.Random(1)

    def pause(self):
        self.now += self._random.uniform(0, 0.01)

    def move(self, waiting):
        self.cpu += STEP * ((self.now + MOVE) // STEP - self.now // STEP)
        self.now += MOVE + waiting


@pytest.mark.parametrize("waiting", [0, 0.005], ids=["idle host", "crowded host"])
def test_both_clocks_charge_what_quick_moves_took(monkeypatch, waiting):
    host = SteppedHost()
    waits = SimpleNamespace(continued=-1.0, sleeps=lambda: 0, queued=lambda: None)
    monkeypatch.setattr(system, "CPU_STEP", STEP)
    monkeypatch.setattr(system, "OwnWaits", lambda: waits)
    monkeypatch.setattr(stopwatch, "process_time", lambda: host.cpu)
    own, referees = stopwatch.Stopwatch(), Clock(Reading(0.0, 0.0, 0.0), STEP)
    charges = []
    for _ in range(MOVES):
        host.pause()
        began = host.now
        own.mark()
        referees.restart(Reading(began, host.cpu, 0.0))
        host.move(waiting)
        referees.advance(Reading(host.now, host.cpu, 0.0))
        charges.append((own.own_time(began, host.now), referees.used))
    for charged in zip(*charges, strict=True):
        assert sum(charged) == pytest.approx(MOVE * MOVES, rel=0.08)
        assert max(charged) <= MOVE + waiting + 1e-9
