# C types for lane.py. A class here lists every attribute that it has there.

cimport cython

from arena.game.engine cimport Engine
from arena.referee.live cimport LiveGame
from arena.referee.queue cimport Queue

cdef tuple BIT
cdef dict _NUMBERS


cdef class Lane:
    cdef public object key, bot, conduct, process
    cdef public Queue queue
    cdef public set games
    cdef public bint is_slow
    cdef object _pool
    cdef Queue _due, _asked
    cdef list _answered, _catching_up
    cdef set _behind, _excused
    cdef dict _doomed
    cdef bint _start_excused

    cpdef release(self, LiveGame game)

    @cython.locals(game=LiveGame, state=Engine, card=int)
    cpdef settle(self, process)
