# C types for position.py. A class here lists every attribute that it has there.

from libc.stdint cimport uint64_t

from arena.game cimport native

cdef int CALLED, DREW, FAULTED, LEFT_BEHIND, PENALISED, PLAYED, RESHUFFLED, TOOK_TRICK, TURNED_UP
cdef int JOKER_NUMBER, MAX_PLAYERS, NONE, PILE
cdef uint64_t ONE


cdef class Position:
    cdef uint64_t discarded
    cdef int[6] counts
    cdef short[6] plays
    cdef signed char[6] voids
    cdef int best, leader, led, penalised, played, spent_size, turned
    cdef readonly int tricks
    cdef readonly bint drawing
    cdef unsigned char[64] spent

    cdef int clear(self) except -1
    cdef void clear_table(self) noexcept
    cpdef int follow(self, int code) except -1
    cdef void turn_up(self, int card) noexcept
    cdef int lay(self, int seat, int card) except -1
    cdef void take(self, int seat) noexcept
    cdef int collect(self) except -1
    cdef int discard(self, int card) except -1
    cdef void gather(self) noexcept
    cpdef list discard_numbers(self)
    cdef int match_position(self, Position other) except -1
    cdef tuple position_values(self)
    cdef restore_position(self, tuple values)
