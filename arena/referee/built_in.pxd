# C types for built_in.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.engine cimport Engine
from arena.search cimport policies

cdef int APPRENTICE, COUNTER, HIGHEST, LOWEST, STARTER
cdef int CALLED, DREW, JOKER_NUMBER, MAX_PLAYERS, NONE, PLAYED, TOOK_TRICK
cdef uint64_t CLUBS


@cython.final
cdef class BuiltIn:
    cdef int sample, suit
    cdef Py_ssize_t events_read
    cdef signed char[6] voids

    @cython.locals(best=int, at=int)
    cdef int choose(self, Engine game) except -1
    @cython.locals(code=int, letter=int, seat=int, lacking=int)
    cdef int _read_voids(self, Engine game) except -1


cdef int _suit_of(int card) noexcept
@cython.locals(lead=int, longest=int, suit=int, length=int, top=int, held=uint64_t)
cdef int _lead_longest_suit(Engine game) except -1
