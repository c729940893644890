# C types for matching.py. A class here lists every attribute that it has there.
# Sets of places outgrow C's integers, so whatever is shifted into one stays a Python object.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.native cimport Dice, Numbers

cdef int _STEPS_PER_PLACE

@cython.locals(word=uint64_t, before=Py_ssize_t)
cpdef list members(places)


@cython.final
cdef class Matching:
    cdef readonly Numbers pieces
    cdef Numbers _trial, _fits, _fits_of, _is_long_shot
    cdef list _options, _solution, _groups, _is_free
    cdef dict _long_shots
    cdef object _rivals

    @cython.locals(group=Numbers)
    cpdef stir(self, Dice dice, int walks)
    @cython.locals(pieces=cython.p_int, places=cython.p_int, at=int, place=int, other=int)
    cdef _shuffle(self, Dice dice, Numbers group)
    @cython.locals(
        pieces=cython.p_int, fits=cython.p_int, fits_of=cython.p_int, is_long_shot=cython.p_int,
        hole=int, piece=int, at=int, place=int,
    )
    cdef _walk(self, Dice dice, Numbers group)
    @cython.locals(piece=Py_ssize_t)
    cdef _add_group(self, group)
