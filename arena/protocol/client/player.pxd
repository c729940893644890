# C types for player.py. A class here lists every attribute that it has there.

cimport cython

cdef object Answer, Card, View, cards_in, perf_counter, trick_of


cdef class Player:
    cdef object _bot, _start, _folder, _send, _chance, _capture, _stopwatch, _no_game
    cdef dict _memories, _plays
    cdef Py_ssize_t _unsent_text

    @cython.locals(
        moves=list, printed=bytearray, sent=Py_ssize_t, notable=double, hold=double,
        slowest=double, opened=double, began=double, ended=double, took=double,
    )
    cdef _play_each(self, request, views)
