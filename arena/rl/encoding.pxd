# C types for encoding.py.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.state cimport State
from arena.rl cimport features
from arena.rl.tracker cimport Tracker

cdef int JOKER_NUMBER, NONE, _ACTIONS, _CARDS, _SHORT, _SIZE, _SIZE_2, _SUITS
cdef int _HAND, _TRICK, _TO_BEAT, _DISCARDS, _UNSEEN, _SUIT, _LEADING, _CAN_DRAW
cdef int _SEATED, _PLAYED, _WINNING, _HAND_SIZES, _SHORT_HANDS, _VOIDS
cdef int _STOCK_SIZE, _TRICKS, _JOKERS, _KEEP_DRAWING
cdef uint64_t ONE, ONE_JOKER, PLAIN

@cython.locals(tracker=Tracker)
cdef Tracker _tracker_of(view)
@cython.locals(size=Py_ssize_t, tracker=Tracker)
cpdef dict observe_all(list states, list seats, list trackers)
cdef int _write_mask(signed char *out, Py_ssize_t at, State state, int seat) except -1
@cython.locals(jokers=int, seen=int, table=uint64_t)
cdef int _write_vector(float *out, Py_ssize_t at, State state, int seat) except -1
cdef int _clockwise(State state, int viewer, int seat) noexcept
cdef void _mark(float *out, Py_ssize_t at, uint64_t cards) noexcept
cdef void _mark_jokers(float *out, Py_ssize_t at, int jokers) noexcept
