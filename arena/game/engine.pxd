# C types for engine.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.native cimport Dice, Numbers
from arena.game.position cimport Position

cdef int CALLED, DREW, FAULTED, LEFT_BEHIND, PENALISED, PLAYED, RESHUFFLED, TOOK_TRICK, TURNED_UP
cdef int JOKER_NUMBER, MAX_PLAYERS, NONE, PILE
cdef uint64_t CLUBS, JOKERS, ONE, ONE_JOKER, PLAIN


cdef class Engine(Position):
    cdef uint64_t[6] cards
    cdef readonly uint64_t choices
    cdef readonly int players, reshuffles, stock_size, turn
    cdef readonly bint can_draw
    cdef bint keep_drawing
    cdef int seats, seats_taken, trick_limit
    cdef unsigned char[6] after
    cdef Numbers events
    cdef readonly object end, rules
    cdef readonly tuple missed_calls
    cdef object reshuffle
    cdef Dice dice
    cdef unsigned char[64] pile

    cdef int prepare(self, rules, int players, reshuffle) except -1
    cdef int empty(self) except -1
    cdef int match(self, Engine other) except -1
    @cython.locals(hand_size=int)
    cdef int deal(self) except -2
    cdef int start(self, int upcard) except -1
    cdef int shuffle(self, Dice dice) except -1
    cdef advance(self, int card, bint announce)
    cdef int draw_by_choice(self) except -1
    cdef int leave(self, int kind) except -1
    cdef void unseat(self, int seat) noexcept
    cdef int sharers(self) except -1
    cdef double share(self, int seat) except -1
    cdef int stack(self, stock) except -1
    cdef int put_on_stock(self, int card) except -1
    cdef int _record(self, int code) except -1
    cdef bint _play_last_cards(self, int seat, int card, bint announce) except -1
    cdef uint64_t _draw_until(self, uint64_t wanted) except 3
    cdef int _top_card(self) except -1
    cdef bint _restock(self) except -1
    cdef bint _collect_trick(self) except -1
    cdef int _finish(self, end) except -1
