# C types for engine.py. A class here lists every attribute that it has there.

cimport cython

cdef tuple BIT, _SUITS
cdef list PLAYED, CALLED, DREW, TOOK_TRICK
cdef dict FOLLOWING
cdef long long PLAIN, ONE_JOKER, TWO_JOKERS, CARD_OF_PLAY


cdef class Engine:
    cdef public object rules, reshuffle, suit, upcard, end
    cdef public list held, sizes, spent, laid, log
    cdef public bytearray undrawn
    cdef public tuple seated, next_seat, missed_calls, winners
    cdef public long long choices
    cdef public int turn, best, leader, tricks, reshuffles
    cdef public bint can_draw, drawing

    @cython.locals(
        seat=int, left=int, can_draw=bint,
        choices=cython.longlong, following=cython.longlong, plain=cython.longlong,
        several=cython.longlong,
    )
    cpdef advance(self, int card=*, announce=*)

    @cython.locals(
        seat=int, size=int, card=int, drew=list, hand=cython.longlong, found=cython.longlong
    )
    cdef long long _draw_until(self, long long wanted) except -1

    cdef bint _play_last_cards(self, int seat, int card, announce) except -1
    cdef bint _restock(self) except -1
    cdef bint _collect_trick(self) except -1
    cdef _finish(self, end, tuple winners)
