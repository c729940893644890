"""Has the CPU fetch the next games' memory while it plays the present one.

Thousands of games do not fit its cache, and waiting for one costs more than its move does.
A prefetch is only a hint: whatever the address, it changes nothing and cannot fault.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS

from arena.game.engine cimport Engine
from arena.referee.live cimport LiveGame

cdef extern from *:
    void __builtin_prefetch(void *address, int to_write)


def prefetching(list games):
    """Each step reads addresses from what the step before has fetched."""
    cdef Py_ssize_t at, count
    for at in range(len(games)):
        count = len(games)  # the caller may have shortened it
        if at + 5 < count:
            fetch(PySequence_Fast_ITEMS(games)[at + 5], 2)
        if at + 4 < count:
            fetch_parts_of_game(games[at + 4])
        if at + 3 < count:
            fetch_parts_of_state(games[at + 3])
        if at + 2 < count:
            fetch_contents(games[at + 2])
        if at + 1 < count:
            fetch_numbers(games[at + 1])
        yield games[at]


cdef inline void fetch(void *start, int cache_lines) noexcept:
    cdef int line
    for line in range(cache_lines):
        __builtin_prefetch(<char *>start + 64 * line, 1)


cdef inline void fetch_last(list items) noexcept:
    fetch(PySequence_Fast_ITEMS(items) + len(items) - 1, 1)


cdef inline fetch_parts_of_game(LiveGame game):
    fetch(<void *>game.state, 3)
    fetch(<void *>game.told, 1)
    fetch(<void *>game.seeds, 1)
    fetch(<void *>game.lanes, 1)
    fetch(<void *>game.id, 1)


cdef inline fetch_parts_of_state(LiveGame game):
    cdef Engine state = game.state
    fetch_last(game.told)
    fetch_last(game.seeds)
    fetch(<void *>state.held, 1)
    fetch(<void *>state.sizes, 1)
    fetch(<void *>state.laid, 1)
    fetch(<void *>state.log, 1)
    fetch(<void *>state.spent, 1)
    fetch(<void *>state.undrawn, 2)


cdef inline fetch_contents(LiveGame game):
    cdef Engine state = game.state
    fetch_last(state.held)
    fetch_last(state.sizes)
    fetch_last(state.laid)
    fetch_last(state.log)
    fetch_last(state.spent)
    fetch(PyByteArray_AS_STRING(state.undrawn) + len(state.undrawn), 1)


cdef inline fetch_numbers(LiveGame game):
    fetch_each(game.state.held)
    fetch_each(game.seeds)


cdef inline void fetch_each(list items) noexcept:
    cdef Py_ssize_t at
    for at in range(len(items)):
        fetch(PySequence_Fast_ITEMS(items)[at], 1)
