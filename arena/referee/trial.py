"""A bot's first start: does it load, how large is it, and can it play games side by side?

A bot that keeps its notes in globals mixes up games that share its process. Its code cannot show
that, as a global may as well be a table or a cache. So it plays a few games one after the other,
and then the same games at once, and its choices are compared.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.matches import Trial
from arena.referee.instance import Instance
from arena.referee.pool.pool import Pool
from arena.referee.practice import Record, first_difference, practise
from arena.referee.watched import CannotPlay, WatchedReferee

_GAMES: Final = 24
_DECISIONS: Final = 16  # of a game
_SECONDS: Final = 0.4  # of the bot's own time, after which no further game is begun
_SLOW: Final = 0.01  # seconds a decision: too slow to try, and to gain from sharing a message


def try_out(
    pool: Pool, bots: Sequence[Entrant], cancelled: Callable[[], bool]
) -> Iterator[tuple[Entrant, Trial | Cause]]:
    """The cause is why it cannot play. These processes serve no real game afterwards."""
    with WatchedReferee(pool, cancelled=cancelled) as referee:
        instances = [referee.seat(bot, batches=True) for bot in bots]
        pool.make_room(instances)
        referee.serve(instances)
        for instance in instances:
            bot, memory = instance.bot, pool.usage[instance.bot].memory
            if instance.conduct.benched:
                yield bot, instance.conduct.benched
            elif instance.ready and instance.ready.side_by_side is not None:
                yield bot, Trial(memory, instance.ready.side_by_side)
            else:
                yield bot, _examine(referee, instance, memory, cancelled)


def _examine(
    referee: WatchedReferee, instance: Instance, memory: int, cancelled: Callable[[], bool]
) -> Trial:
    time = instance.conduct.time
    alone: Record = {}
    try:
        for number in range(_GAMES):
            for _ in practise(referee, instance, {number: _DECISIONS}, alone):
                if time.seconds > _SECONDS and time.mean > _SLOW and not instance.failure:
                    return Trial(memory, side_by_side=False)
            if instance.failure:  # it would only hang or die there again
                del alone[number]
            if instance.failure or time.seconds > _SECONDS:
                break
        lengths = {number: len(turns) for number, turns in alone.items() if turns}
        together: Record = {}
        for _ in practise(referee, instance, lengths, together):
            pass
        mixes_up = bool(first_difference(alone, together)) and _repeats(
            WatchedReferee(referee.pool, cancelled=cancelled), instance.bot, alone
        )
    except CannotPlay:  # real games will show it
        mixes_up = False
    return Trial(memory, side_by_side=not mixes_up, keeps_shared_notes=mixes_up)


def _repeats(referee: WatchedReferee, bot: Entrant, first: Record) -> bool:
    """A bot that takes its chance from the clock differs anyway, and gains nothing alone."""
    again: Record = {}
    with referee:
        instance = referee.seat(bot)
        for number in first:
            for _ in practise(referee, instance, {number: _DECISIONS}, again):
                pass
    return not first_difference(first, again)
