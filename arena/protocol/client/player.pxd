# C types for player.py. A class here lists every attribute that it has there.

cimport cython

from arena.game.view cimport Memory

cdef object Answer, Card, perf_counter
cdef Py_ssize_t _TEXT_PER_MESSAGE


cdef class Player:
    cdef object _bot, _start, _folder, _send, _chance, _capture, _stopwatch
    cdef bint _in_batches
    cdef object _watch, _shared_notes
    cdef dict _memories
    cdef list _times
    cdef Py_ssize_t _unsent_text

    @cython.locals(memory=Memory)
    cpdef answer(self, request)
    @cython.locals(
        memory=Memory, moves=list, banked=bint,
        notable=double, hold=double, slowest=double, opened=double, began=double, ended=double,
        took=double, unwatched=double, interval=double,
    )
    cdef _play_each(self, request, views)
    @cython.locals(no_game=Memory)
    cdef _play_together(self, request, list views)
