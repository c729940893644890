# C types for state.py.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.engine cimport Engine
from arena.game.native cimport Numbers
from arena.game.position cimport Position

cdef dict ORDER
cdef tuple BY_NUMBER
cdef int JOKER_NUMBER, NONE
cdef uint64_t ONE


cdef class State(Engine):
    cpdef resume(self, Position position, hands, int turn)
    cpdef offer(self, legal, bint can_draw)
    cdef hold(self, hands)
    cdef unseat_the_empty(self)
    @cython.locals(twin=State)
    cpdef State copy(self)
    @cython.locals(number=int)
    cpdef play(self, card, bint announce=*)
    cdef bint allows(self, int number) noexcept
    cpdef draw(self)
    cpdef tuple hand_of(self, int seat)
    cpdef str tokens_for(self, int seat, Py_ssize_t start=*)
    cdef tuple _seats_in(self, int seats)
