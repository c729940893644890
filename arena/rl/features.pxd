# C types for features.py.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.state cimport State
from arena.rl.tracker cimport Tracker

cdef int JOKER_NUMBER, MAX_PLAYERS, NONE, PILE, _STOCK, _SUIT_SIZE, _TABLE_SIZE, _TRAITS
cdef uint64_t CLUBS, ONE, PLAIN

@cython.locals(jokers=int, waiting=int)
cdef int write_features(float *out, Py_ssize_t at, State state, int seat, Tracker tracker) except -1
@cython.locals(rival=int)
cdef int _nearest_to_winning(State state, int seat) except -1
cdef int _write_suit(
    float *out, Py_ssize_t at, State state, int seat, int suit, uint64_t unseen
) except -1
cdef int _write_estimates(
    float *out, Py_ssize_t at, State state, int seat, int suit, int rival, Tracker tracker
) except -1
cdef int _write_holding(float *out, Py_ssize_t at, int seat, int suit, Tracker tracker) except -1
@cython.locals(card=int, rank=int)
cdef int _write_cards(
    float *out, Py_ssize_t at, State state, int seat, int suit, uint64_t unseen, int waiting,
    Tracker tracker
) except -1
cdef int _write_table(float *out, Py_ssize_t at, State state, int seat, int unseen_jokers) except -1
cdef int _write_players(
    float *out, Py_ssize_t at, State state, int seat, int rival, int waiting, Tracker tracker
) except -1
cdef void _write_size(float *out, Py_ssize_t flags_at, Py_ssize_t size_at, int size) noexcept
cdef void _mark_ranks(float *out, Py_ssize_t at, uint64_t cards) noexcept
@cython.locals(steps=int)
cdef double _rounded(double number) noexcept
