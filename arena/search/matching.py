"""Random ways to put one piece in each place, when each piece fits only some places.

Dealing and retrying would almost never satisfy a long history. So one solution is found by
augmenting paths, and a Markov chain wanders from there over all the others.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from random import Random
from typing import Final, NamedTuple

_EMPTY: Final = -1
_STEPS_PER_PLACE: Final = 12  # a longer walk is undone, which bounds the time and adds no bias


class LongShot(NamedTuple):
    """These pieces fit a place, but with a weight below 1."""

    pieces: Set[int]
    weight: float


class NoMatching(Exception):
    """The pieces cannot all be placed."""


def members(places: int) -> Iterator[int]:
    """The numbers of the bits that are set."""
    while places:
        lowest = places & -places
        yield lowest.bit_length() - 1
        places ^= lowest


class Matching:
    """`pieces[place]` is always a solution. Of two rival long shots, at most one comes off."""

    def __init__(
        self,
        options: list[int],
        long_shots: dict[int, LongShot],
        rivals: Sequence[tuple[int, int]],
    ) -> None:
        self._options = options
        self._long_shots = long_shots
        self._rivals = rivals
        self._choices: dict[int, list[int]] = {}
        self._groups: list[list[int]] = []
        self.pieces = self._solve()

    def loosen(self, pieces: Iterable[int], regions: Sequence[int]) -> None:
        """Prepare to stir `pieces`. Moves within one region are of no interest, and are skipped."""
        place_of = {piece: place for place, piece in enumerate(self.pieces)}
        examined = stirred = 0
        for piece in pieces:
            if not examined >> place_of[piece] & 1:
                group = self._group_of(place_of[piece])
                examined |= group
                if all(group & ~region for region in regions):
                    stirred |= self._add_group(group)
        # A long shot that stayed put would keep its rival from ever coming off.
        while waiting := [
            place
            for pair in self._rivals
            for place, rival in (pair, pair[::-1])
            if stirred >> rival & 1 and not stirred >> place & 1
        ]:
            stirred |= self._add_group(self._group_of(waiting[0]))

    def stir(self, rng: Random, walks: int) -> None:
        for group in self._groups:
            for _ in range(walks):
                self._walk(rng, group)

    def _walk(self, rng: Random, group: list[int]) -> None:
        """Lift a piece and drop it where it fits, then the piece that it displaces, and so on.

        The walk ends when the first hole is filled. It is as likely as its own reverse, weights
        apart, so in the long run every solution comes up in proportion to its weight.
        """
        random, choices, long_shots = rng.random, self._choices, self._long_shots
        pieces = self.pieces.copy()
        hole = group[int(random() * len(group))]
        piece = pieces[hole]
        for _ in range(_STEPS_PER_PLACE * len(group)):
            fits = choices[piece]
            place = fits[int(random() * len(fits))]
            if place in long_shots:
                unlikely, weight = long_shots[place]
                if piece in unlikely and random() > weight:
                    continue
            pieces[place], piece = piece, pieces[place]
            if place == hole:
                if not (self._rivals and self._clash(pieces)):
                    self.pieces = pieces
                return

    def _group_of(self, start: int) -> int:
        """The places that can trade pieces with `start`: its strongly connected component."""
        options, pieces = self._options, self.pieces
        onward = frontier = 1 << start
        while frontier:
            reached = 0
            for place in members(frontier):
                reached |= options[pieces[place]]
            frontier = reached & ~onward
            onward |= frontier
        group = 1 << start
        while joined := sum(1 << p for p in members(onward & ~group) if options[pieces[p]] & group):
            group |= joined
        return group

    def _add_group(self, group: int) -> int:
        places = list(members(group))
        listed: dict[int, list[int]] = {}  # cards of one suit mostly fit the same places
        for place in places:
            piece = self.pieces[place]
            fits = self._options[piece] & group
            if fits not in listed:
                listed[fits] = list(members(fits))
            self._choices[piece] = listed[fits]
        self._groups.append(places)
        return group

    def _clash(self, pieces: list[int]) -> tuple[int, int] | None:
        for pair in self._rivals:
            if all(pieces[place] in self._long_shots[place].pieces for place in pair):
                return pair
        return None

    def _solve(self) -> list[int]:
        """Try without any long shot first. Then allow them, and bar one of each clashing pair."""
        attempts = [(), tuple(self._long_shots)]
        while attempts:
            barred = attempts.pop()
            options = self._options.copy()
            for place in barred:
                for piece in self._long_shots[place].pieces:
                    options[piece] &= ~(1 << place)
            pieces = _match(options)
            if pieces is not None:
                clash = self._clash(pieces)
                if clash is None:
                    return pieces
                attempts += [(*barred, place) for place in clash]
        raise NoMatching


def _match(options: list[int]) -> list[int] | None:
    pieces = [_EMPTY] * len(options)
    free = (1 << len(options)) - 1
    for piece in range(len(options)):
        # Search breadth first for a chain of pieces that can each move up to make room.
        wanted_from: dict[int, int] = {}
        queue, seen = [(piece, _EMPTY)], 0
        for mover, origin in queue:
            if options[mover] & free:
                break
            for place in members(options[mover] & ~seen):
                wanted_from[place] = origin
                queue.append((pieces[place], place))
            seen |= options[mover]
        else:
            return None
        place = next(members(options[mover] & free))
        free ^= 1 << place
        while origin != _EMPTY:
            pieces[place] = pieces[origin]
            place, origin = origin, wanted_from[origin]
        pieces[place] = piece
    return pieces
