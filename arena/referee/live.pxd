# C types for live.py. A class here lists every attribute that it has there.

cimport cython

from arena.game.engine cimport Engine
from arena.referee.queue cimport Queue

cdef list SEEN_BY
cdef object encode


cdef class LiveGame:
    cdef public object id, deal, lanes, when_over
    cdef public Engine state
    cdef public list seeds, told
    cdef public tuple faults, output

    @cython.locals(queue=Queue)
    cpdef move_on(self)
    cpdef leave(self)

    @cython.locals(seat=int, code=int, tokens=list)
    cpdef bytes decision(self, Engine state)
