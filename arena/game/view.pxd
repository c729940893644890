# C types for view.py. A class here lists every attribute that it has there.

cimport cython

from arena.game cimport native
from arena.game.position cimport Position
from arena.game.state cimport State

cdef dict CODE_OF, ORDER
cdef tuple BY_NUMBER
cdef int JOKER_NUMBER, NONE, PILE


cdef class Memory:
    cdef public object play, seed, spawned
    cdef public str tokens
    cdef public tuple early_discards
    cdef Py_ssize_t _decoded, _followed
    cdef tuple _history
    cdef Position _position
    cdef object _rng

    cpdef rng(self)
    cpdef tuple history(self, Py_ssize_t length)
    cpdef Position position(self, Py_ssize_t length)
    @cython.locals(position=Position)
    cpdef Position first_position(self)
    @cython.locals(memory=Memory)
    cdef Memory copy_with(self, str tokens)


cpdef view_with(Memory memory, State state, int seat, move_time, game)

@cython.locals(memory=Memory)
cpdef tuple memory_of(view)

@cython.locals(memory=Memory, state=State, seat=int)
cpdef State state_of(view)
