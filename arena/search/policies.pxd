# C types for policies.py.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.native cimport Dice
from arena.game.engine cimport Engine

cdef int COUNTER, HIGHEST, JOKER_NUMBER, LOWEST, NONE, RANDOM
cdef uint64_t CLUBS, ONE, ONE_JOKER, PLAIN

cdef int play_out(Engine game, int policy, Dice dice, int last_trick) except -1
@cython.locals(lacking=int, seat=int)
cdef int choose(Engine game, int policy, Dice dice) except -1
cdef int as_counter(Engine game, int lacking) except -1
cdef int _most_promising_lead(Engine game, uint64_t cards, int lacking) except -1
