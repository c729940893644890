# C types for game.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.native cimport Dice
from arena.game.state cimport State
from arena.search cimport policies

cdef dict ORDER
cdef int JOKER_NUMBER
cdef uint64_t ONE, PLAIN


cdef class Game:
    cdef readonly State _state
    cdef readonly object _past
    cdef object _early_discards, _id
    cdef public object rng

    @cython.locals(state=State)
    cpdef play(self, move)


@cython.locals(rest=uint64_t, number=int)
cpdef list cards_besides(rules, placed)
