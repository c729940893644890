# C types for sampling.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.native cimport Dice, Numbers
from arena.game.state cimport State
from arena.search cimport policies
from arena.search.matching cimport Matching

cdef int NONE, _WALKS
cdef uint64_t ONE


cdef class _Trial:
    cdef readonly double points
    cdef int card
    cdef bint announce


@cython.final
cdef class Sampler:
    cdef readonly State known
    cdef readonly Matching matching
    cdef object _evidence
    cdef Numbers _cards, _owners
    cdef int _first_hidden

    @cython.locals(trial=_Trial, guess=State, game=State, luck=Dice)
    cpdef try_out(self, list trials, int count, int policy, Dice dice, int last_trick)
    cdef int _guess(self, State state, Dice dice) except -1
