"""Finds random ways to put one piece in each place, when each piece fits only some places.

Dealing and retrying would almost never satisfy a long history. So one solution is found by
augmenting paths, and a Markov chain wanders from there over all the others.
"""

from collections.abc import Iterable, Sequence, Set
from typing import Final, NamedTuple

from arena.game import native
from arena.game.native import Dice, Numbers

_EMPTY: Final = -1
_ONE: Final = 1  # a literal that is shifted by a length would be compiled as a C int
_WORD: Final = (1 << 64) - 1
_STEPS_PER_PLACE: Final = 12  # a longer walk is undone, which bounds the time and adds no bias


class LongShot(NamedTuple):
    """Hidden cards that could be at one place in a hand or the stock, but probably are not.

    `weight`, which is below 1, is their chance relative to the other cards.
    """

    pieces: Set[int]
    weight: float


class NoMatching(Exception):
    """The hidden cards cannot be spread over the hands and the stock to fit what is known."""


def members(places: int) -> list[int]:
    """Return the positions of the bits that are set in `places`."""
    found = []
    before = 0
    while places:
        word = places & _WORD
        while word:
            found.append(before + native.lowest(word))
            word &= word - 1
        places >>= 64
        before += 64
    return found


class Matching:
    """A valid assignment of pieces (cards) to places in hands or the stock, changed at random.

    `pieces` holds the piece in each place. `rivals` are pairs of places, of which at most one may
    hold a piece that a `LongShot` marks as unlikely there.
    """

    def __init__(
        self,
        options: list[int],
        long_shots: dict[int, LongShot],
        rivals: Sequence[tuple[int, int]],
    ) -> None:
        self._options = options
        self._long_shots = long_shots
        self._rivals = rivals
        self._solution = self._solve()  # the assignment that the walks start from
        self.pieces, self._trial = Numbers(self._solution), Numbers()
        self._groups: list[Numbers] = []  # the places that trade pieces with each other
        self._is_free: list[bool] = []  # by group, whether all its pieces fit all places alike
        self._fits = Numbers()  # for each piece that is stirred, a count and then so many places
        self._fits_of = Numbers([0] * len(options))  # by piece, where that count is
        self._is_long_shot = Numbers([place in long_shots for place in range(len(options))])

    def loosen(self, pieces: Iterable[int], regions: Sequence[int]) -> None:
        """Find the groups of places among which `stir` will move `pieces` at random.

        Each of `regions` is a bit set of places, such as one seat's hand. A group that lies within
        one region is skipped, because moving cards within it changes nothing.
        """
        place_of = {piece: place for place, piece in enumerate(self._solution)}
        examined = stirred = 0
        for piece in pieces:
            if not examined >> place_of[piece] & 1:
                group = self._group_of(place_of[piece])
                examined |= group
                if all(group & ~region for region in regions):
                    stirred |= self._add_group(group)
        # A long shot that never moved would rule out its rival for ever, so stir both.
        while waiting := [
            place
            for pair in self._rivals
            for place, rival in (pair, pair[::-1])
            if stirred >> rival & 1 and not stirred >> place & 1
        ]:
            stirred |= self._add_group(self._group_of(waiting[0]))

    def stir(self, dice: Dice, walks: int) -> None:
        for at in range(len(self._groups)):
            group: Numbers = self._groups[at]
            # With a `Random`, always walk: stored games depend on every number that it gives.
            if dice.random is None and self._is_free[at]:
                self._shuffle(dice, group)
            else:
                for _ in range(walks):
                    self._walk(dice, group)

    def _shuffle(self, dice: Dice, group: Numbers) -> None:
        pieces, places = self.pieces.items, group.items
        for at in range(1, group.size):
            place, other = places[at], places[dice.below(at + 1)]
            pieces[place], pieces[other] = pieces[other], pieces[place]

    def _walk(self, dice: Dice, group: Numbers) -> None:
        """Move a random piece (card) to a place where it fits, then the displaced one, and so on.

        The first piece is taken from one of the places in `group`, and the walk ends when that
        place is filled again. Apart from the weights, a walk is as likely as its reverse, so in the
        long run every solution comes up in proportion to its weight.
        """
        self._trial.assign(self.pieces)
        pieces, fits, fits_of = self._trial.items, self._fits.items, self._fits_of.items
        is_long_shot = self._is_long_shot.items
        hole = group.items[dice.below(group.size)]
        piece = pieces[hole]
        for _ in range(_STEPS_PER_PLACE * group.size):
            at = fits_of[piece]
            place = fits[at + 1 + dice.below(fits[at])]
            if is_long_shot[place]:
                unlikely, weight = self._long_shots[place]
                if piece in unlikely and dice.fraction() > weight:
                    continue
            pieces[place], piece = piece, pieces[place]
            if place == hole:
                if not (self._rivals and self._clash(self._trial.tolist())):
                    self.pieces, self._trial = self._trial, self.pieces
                return

    def _group_of(self, start: int) -> int:
        """Return a bit set of the places that can trade hidden cards with the place `start`.

        A place holds one card of a hand or of the stock. Trades may go through other places, so the
        result is a strongly connected set.
        """
        options, pieces = self._options, self._solution
        onward = frontier = 1 << start
        while frontier:
            reached = 0
            for place in members(frontier):
                reached |= options[pieces[place]]
            frontier = reached & ~onward
            onward |= frontier
        group = 1 << start
        others = members(onward & ~group)
        while joined := [place for place in others if options[pieces[place]] & group]:
            for place in joined:
                group |= 1 << place
            others = members(onward & ~group)
        return group

    def _add_group(self, group: int) -> int:
        places = members(group)
        listed: dict[int, int] = {}  # cards of one suit mostly fit the same places
        for place in places:
            piece = self._solution[place]
            fits = self._options[piece] & group
            if fits not in listed:
                listed[fits] = self._fits.size
                for number in (fits.bit_count(), *members(fits)):
                    self._fits.append(number)
            self._fits_of.items[piece] = listed[fits]
        self._groups.append(Numbers(places))
        self._is_free.append([*listed] == [group] and self._long_shots.keys().isdisjoint(places))
        return group

    def _clash(self, pieces: list[int]) -> tuple[int, int] | None:
        for pair in self._rivals:
            if all(pieces[place] in self._long_shots[place].pieces for place in pair):
                return pair
        return None

    def _solve(self) -> list[int]:
        """Return a first valid guess of the hidden cards: the card for each place that needs one.

        A place holds one card of a hand or of the stock. Cards that are unlikely in a place are
        avoided if possible. Raise `NoMatching` if no guess is valid.
        """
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
    free = (_ONE << len(options)) - 1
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
        open_places = options[mover] & free
        place = (open_places & -open_places).bit_length() - 1
        free ^= 1 << place
        while origin != _EMPTY:
            pieces[place] = pieces[origin]
            place, origin = origin, wanted_from[origin]
        pieces[place] = piece
    return pieces
