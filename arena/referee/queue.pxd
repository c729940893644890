# C types for queue.py. A class here lists every attribute that it has there.

cdef class Queue:
    cdef public list games
    cdef public bytearray lines

    cpdef add(self, game, bytes line)
