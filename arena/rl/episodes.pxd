# C types for episodes.py. A class here lists every attribute that it has there.

cimport cython

from arena.game cimport native
from arena.game.native cimport Dice
from arena.game.state cimport State
from arena.search cimport policies

cdef int MAX_PLAYERS, NONE, _DRAW


@cython.final
cdef class Episodes:
    cdef readonly list states, seats, lineups
    cdef list _built_in, _trackers
    cdef State _deck

    @cython.locals(state=State)
    cpdef seed(self, row, seed)
    @cython.locals(state=State)
    cpdef seed_of(self, row)
    @cython.locals(state=State)
    cpdef deal(self, list rows)
    @cython.locals(state=State, action=int)
    cpdef play(self, list rows, list actions)
    @cython.locals(state=State, row=Py_ssize_t, seat=int, opponent=int, policy=int)
    cpdef list play_built_in(self, list rows)
    @cython.locals(state=State)
    cpdef list over(self, list rows, int tricks)
    @cython.locals(state=State)
    cpdef tuple results(self, list rows)
