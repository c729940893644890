from libc.stdint cimport uint64_t

from arena.game.state cimport State

cdef object View
cdef dict CARDS, LAID

cpdef add_decision(bytearray lines, State state, uint64_t game, uint64_t seed, Py_ssize_t first_event)
