# C types for deal.py. A class here lists every attribute that it has there.

cdef class Deal:
    cdef public object rules, key, upcard
    cdef public list held, seeds
    cdef public bytearray undrawn

    cpdef start(self)
