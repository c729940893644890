# C types for tracker.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.position cimport Position
from arena.game.state cimport State

cdef int CALLED, DREW, LEFT_BEHIND, PLAYED, RESHUFFLED, TURNED_UP
cdef int JOKER_NUMBER, MAX_PLAYERS, NONE, PILE, STOCK, _ROUNDS
cdef uint64_t CLUBS, ONE, ONE_JOKER, PLAIN


@cython.final
cdef class Tracker:
    cdef int[6] sizes
    cdef uint64_t[384] candidates
    cdef double[448] holds
    cdef double[28] lacks
    cdef double[64] _scales
    cdef uint64_t[128] _group_sets
    cdef int[128] _group_sizes, _group_places
    cdef Position position
    cdef int events_read, _groups, _hidden_jokers
    cdef bint reshuffled
    cdef uint64_t _in_stock

    @cython.locals(twin=Tracker)
    cdef Tracker copy(self)
    cdef int catch_up(self, State state) except -1
    cpdef int follow(self, int code) except -1
    cdef int _draw(self, int seat) except -1
    cdef void _give_up(self, int seat, int card) noexcept
    cdef void _reveal(self, int card) noexcept
    cdef int estimate(self, State state, int viewer, uint64_t unseen, int jokers) except -1
    cdef int _form_groups(self, State state, int viewer, uint64_t unseen) except -1
    cdef void _add_to_group(self, int place, uint64_t cards, int size) noexcept
    cdef int _spread(self, int players) except -1
    cdef int _estimate_lacks(self, int players) except -1
    cdef double _weight_of(self, uint64_t cards) noexcept
