"""What the referee's clock charges, from readings that the test makes up."""

import pytest

from arena.referee.pool.clock import Clock, Reading


def after(*, seconds, cpu=0.0, listened=0.0, kept_waiting=0.0):
    clock = Clock(Reading(0.0, 0.0, 0.0))
    if clock.advance(Reading(seconds, cpu, listened)):
        clock.explain(kept_waiting)
    return clock


@pytest.mark.parametrize(
    ("happened", "used"),
    [
        ({"seconds": 0.06, "cpu": 0.06, "listened": 0.06}, 0.06),
        ({"seconds": 0.06, "listened": 0.06}, 0.06),
        ({"seconds": 0.09, "cpu": 0.01, "listened": 0.09, "kept_waiting": 0.08}, 0.01),
        ({"seconds": 0.09, "cpu": 0.01, "listened": 0.09, "kept_waiting": 0.05}, 0.04),
        ({"seconds": 0.09, "cpu": 0.001}, 0.001),
        ({"seconds": 0.05, "cpu": 0.2, "listened": 0.05}, 0.05),
        ({"seconds": 30.0, "listened": 0.02}, 0.02),
    ],
    ids=["computed", "slept", "queued", "both", "we were busy", "threads", "suspended"],
)
def test_only_computing_and_sleeping_count(happened, used):
    assert after(**happened).used == pytest.approx(used)


def test_a_wait_that_is_still_under_way_is_not_charged_until_it_is_known():
    clock = Clock(Reading(0.0, 0.0, 0.0))
    assert clock.advance(Reading(0.05, 0.0, 0.05))
    assert clock.used == 0
    clock.advance(Reading(0.07, 0.0, 0.07))
    clock.explain(0.06)
    assert clock.used == pytest.approx(0.01)


def test_time_in_which_it_waited_for_us_is_excused():
    clock = Clock(Reading(0.0, 0.0, 0.0))
    clock.excuse(0.05)
    assert not clock.advance(Reading(0.05, 0.0, 0.05))


def test_a_pause_or_a_delay_marks_the_host_as_stalled():
    assert not after(seconds=0.05, listened=0.05).stalled
    assert after(seconds=0.5).stalled
    assert after(seconds=0.05, listened=0.05, kept_waiting=0.03).stalled


def test_a_silence_ends_at_last_however_crowded_the_host():
    clock = Clock(Reading(0.0, 0.0, 0.0))
    for look in range(1, 1300):
        assert clock.past(1.0) == (look > 1201) or look == 1201
        clock.advance(Reading(look * 0.05, 0.0, 0.0))
    assert clock.used == 0


@pytest.mark.parametrize(
    ("decisions", "limit", "noticed"), [(1, 1.0, True), (100, 1.0, False), (100, 0.1, True)]
)
def test_a_batch_is_asked_about_a_sleep_only_if_that_is_a_share_of_the_limit(
    decisions, limit, noticed
):
    clock = Clock(Reading(0.0, 0.0, 0.0))
    clock.expect(decisions, limit)
    assert clock.advance(Reading(0.01, 0.0, 0.01)) == noticed
    assert clock.advance(Reading(0.06, 0.0, 0.06))
    clock.explain(0.0)
    assert clock.used == pytest.approx(0.06)
