# C types for evidence.py. A class here lists every attribute that it has there.
# Sets of places outgrow C's integers, so whatever is shifted into one stays a Python object.

cimport cython

from arena.game.native cimport Numbers
from arena.game.position cimport Position

cdef dict CODE_OF
cdef int CALLED, DREW, FAULTED, JOKER_NUMBER, LEFT_BEHIND, NONE, PLAYED, RESHUFFLED, _NO_SUIT


@cython.final
cdef class Evidence:
    cdef readonly object view, first_hidden
    cdef readonly list owners, cards, options, regions, rivals
    cdef readonly dict long_shots
    cdef list _codes, _may_hold, _stocks, _stock_of
    cdef dict _kept
    cdef object _first_draw

    @cython.locals(since=Position)
    cdef _deal(self)
    @cython.locals(me=int, code=int, letter=int, seat=int, card=int, draws=list)
    cdef _read_history(self, Position position)
    @cython.locals(filled=object)
    cdef _reshuffle(self, list discards)
    cdef _end_drawing(self, int seat, int suit, list draws, bint played_joker)
    cdef _add_places(self, seat, count)
    cdef _add_piece(self, int card, places)


cdef int _suit_of(int card) noexcept
