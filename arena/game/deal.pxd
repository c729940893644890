# C types for deal.py. A class here lists every attribute that it has there.

from arena.game.state cimport State


cdef class Deal:
    cdef readonly object rules, key
    cdef readonly list seeds
    cdef State _dealt
    cdef int _upcard

    cpdef State start(self)
