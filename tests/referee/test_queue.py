"""A queue keeps each game with its own decision."""

from hypothesis import given
from hypothesis import strategies as st

from arena.referee.queue import Queue


def queue_of(games):
    queue = Queue()
    for game in games:
        queue.add(game, b"[%d]\n" % game)
    return queue


def contents(queue):
    assert queue.lines == queue_of(queue.games).lines and len(queue) == len(queue.games)
    return queue.games


@given(st.lists(st.integers(0, 1000), max_size=8), st.integers(0, 9))
def test_taking_putting_back_and_dropping(games, count):
    queue = queue_of(games)
    front = queue.take(count)
    assert (contents(front), contents(queue)) == (games[:count], games[count:])
    front.extend(queue)
    assert contents(front) == games
    front.keep_only(range(0, 1001, 2))
    assert contents(front) == [game for game in games if game % 2 == 0]
