# C types for games.py. A class here lists every attribute that it has there.

cimport cython
from libc.stdint cimport uint64_t

from arena.game cimport native
from arena.game.deal cimport Deal
from arena.game.state cimport State
from arena.protocol cimport compact
from arena.referee.built_in cimport BuiltIn

cdef dict ORDER
cdef tuple _WINNERS
cdef object PlayedGame, digits, seating
cdef int MAX_PLAYERS, NONE, _STATE_SIZE


@cython.final
cdef class _Rotations:
    cdef object table, number
    cdef int in_play
    cdef list games, seatings

    cpdef list take_games(self)


@cython.final
cdef class _Game:
    cdef State state
    cdef tuple queues
    cdef uint64_t[6] seeds
    cdef int[6] events_sent
    cdef uint64_t id
    cdef _Rotations of
    cdef Deal deal
    cdef tuple faults, output
    cdef list samples

    @cython.locals(player=BuiltIn)
    cdef BuiltIn built_in(self, int seat, int sample)
    @cython.locals(queue=Queue)
    cdef unseat(self)
    @cython.locals(state=State, card=int)
    cdef respond(self, response)
    @cython.locals(state=State)
    cdef list earlier(self)
    cdef _keep_output(self, int seat, text)


cdef _prefetch(_Game far, _Game nearer, _Game nearest)


@cython.final
cdef class Games:
    cdef readonly Py_ssize_t deals_done
    cdef readonly bint has_faults
    cdef object _rules, _ids
    cdef int _players
    cdef dict _in_play, _deals, _finished

    @cython.locals(rotations=_Rotations)
    cpdef begin_deals(self, table, stream, numbers, queues)
    cdef _Game _find(self, game)
    @cython.locals(queue=Queue)
    cdef _Game _game(self, Deal deal, tuple queues, _Rotations of)
    @cython.locals(state=State, queue=Queue)
    cdef _move_on(self, _Game game)
    @cython.locals(game=_Game, queue=Queue)
    cdef _remove(self, list games)
    @cython.locals(game=_Game, state=State, rotation=int, packed=list)
    cdef _pack(self, _Rotations rotations)


@cython.final
cdef class Queue:
    cdef readonly Py_ssize_t seated
    cdef int _sample
    cdef Games _games
    cdef list _waiting, _ids, _ended
    cdef bytearray _lines

    @cython.locals(game=_Game, count=Py_ssize_t, games=list)
    cpdef apply(self, responses)
    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _end_of(self, Py_ssize_t count) except -1
    @cython.locals(game=_Game)
    cdef _drop_unseated(self)
