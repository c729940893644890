# The C side of native.py: what other compiled modules inline or call directly.

cimport cython
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport uint64_t

cdef extern from *:
    """
    /* Without a flag that older CPUs lack, a compiler's own popcount is a slower call. */
    static CYTHON_INLINE int arena_count(uint64_t x) {
        x -= (x >> 1) & 0x5555555555555555ULL;
        x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL);
        return (int)((((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56);
    }
    #if defined(__GNUC__)
    #define arena_lowest(x) __builtin_ctzll((x) | 1ULL << 63)
    #define arena_highest(x) (63 - __builtin_clzll((x) | 1))
    #define arena_prefetch(address) __builtin_prefetch(address)
    #else
    static CYTHON_INLINE int arena_lowest(uint64_t x) { return arena_count(~x & (x - 1)) & 63; }
    static CYTHON_INLINE int arena_highest(uint64_t x) {
        int shift;
        for (shift = 1; shift < 64; shift *= 2) x |= x >> shift;
        return arena_count(x >> 1);
    }
    #define arena_prefetch(address) ((void)0)
    #endif
    """
    int count "arena_count"(uint64_t bits) noexcept
    int lowest "arena_lowest"(uint64_t bits) noexcept
    int highest "arena_highest"(uint64_t bits) noexcept
    void prefetch_line "arena_prefetch"(const void *address) noexcept

cdef extern from "Python.h":
    int check_signals "PyErr_CheckSignals"() except -1

cdef enum:
    COMPILED = 1
    TOKEN_ROOM = 11  # the longest token, f0protocol, and a space


cdef inline int below(Py_ssize_t limit, Py_ssize_t index) except -1:
    if not 0 <= index < limit:
        raise IndexError(f"{index} is not from 0 to {limit - 1}")
    return <int>index


cdef inline void prefetch(thing, Py_ssize_t size) noexcept:
    cdef Py_ssize_t at
    for at in range(0, size, 64):
        prefetch_line(<char *><void *>thing + at)


cdef inline list row(int size, int value):
    return [value] * size


cdef inline void *memory_of(array, Py_ssize_t size) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    cdef void *start = view.buf
    cdef Py_ssize_t found = view.len
    PyBuffer_Release(&view)
    if found != size or not size:
        raise TypeError(f"the array has {found} bytes, not {size}")
    return start


cdef inline float *floats(array, Py_ssize_t size) except NULL:
    return <float *>memory_of(array, size * sizeof(float))


cdef inline signed char *flags(array, Py_ssize_t size) except NULL:
    return <signed char *>memory_of(array, size)


@cython.final
cdef class Numbers:
    cdef int *items
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t room

    cdef int reserve(self, Py_ssize_t room) except -1
    cdef int assign(self, Numbers other) except -1
    cpdef list tolist(self)
    cpdef bytes packed(self)

    cdef inline int append(self, int number) except -1:
        if self.size == self.room:
            self.reserve(self.size + 1)
        self.items[self.size] = number
        self.size += 1
        return 0

    cdef inline void clear(self) noexcept:
        self.size = 0


@cython.final
cdef class Dice:
    cdef uint64_t state
    cdef object random

    cdef double fraction(self) except -1

    cdef inline uint64_t bits(self) noexcept:
        self.state += 0x9E3779B97F4A7C15ULL
        cdef uint64_t mixed = (self.state ^ self.state >> 30) * 0xBF58476D1CE4E5B9ULL
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBULL
        return mixed ^ mixed >> 31

    cdef inline int below(self, unsigned int limit) except -1:
        if self.random is not None:
            return <int>(self.fraction() * limit)
        return (self.bits() >> 32) * limit >> 32


cdef inline void prefetch_end(Numbers numbers) noexcept:
    prefetch_line(numbers.items + numbers.size)


cdef char *write_tokens(char *out, Numbers log, Py_ssize_t start, int seat) noexcept
cpdef str tokens_for(Numbers log, Py_ssize_t start, int seat)
cpdef tuple cards_in(uint64_t cards)
