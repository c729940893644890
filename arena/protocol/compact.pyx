"""The compiled form of compact.py."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_CopyCharacters, PyUnicode_DATA, PyUnicode_New
from libc.string cimport memcpy, strlen

from arena.game cimport native
from arena.game.view cimport Memory

from arena.game.cards import CARDS, SUITS, TEXTS
from arena.game.cardsets import LAID
from arena.game.view import View

cdef enum:
    MOST_SEATS = 6
    NUMBER_ROOM = 21  # the digits of 64 bits, and a comma
    LINE_ROOM = 32 * NUMBER_ROOM  # a line has at most 23 values besides its events

cdef bytes SUIT_LETTERS = SUITS.encode(), CARD_LETTERS = "".join(TEXTS).encode()


cpdef add_decision(bytearray lines, State state, uint64_t game, uint64_t seed, Py_ssize_t first_event):
    cdef int at, seat = native.below(state.players, state.turn)
    cdef Py_ssize_t start = len(lines), events = state.events.size
    native.below(events + 1, first_event)
    PyByteArray_Resize(lines, start + LINE_ROOM + native.TOKEN_ROOM * (events - first_event))
    cdef char *first = PyByteArray_AS_STRING(lines)
    cdef char *out = text(first + start, "[")
    out = number(number(number(number(out, game), seat), state.cards[seat]), state.choices)
    out = text(out, "true,") if state.can_draw else text(out, "false,")
    out = text(name(out, SUIT_LETTERS, 1, state.led), "[")
    for at in range(state.played):
        out = number(out, state.plays[at])
    out = text(out - (state.played > 0), "],")
    out = text(name(out, CARD_LETTERS, 2, state.turned), "[")
    for at in range(state.players):
        out = number(out, state.counts[at])
    out = text(number(number(text(out - 1, "],"), state.stock_size), seed), '"')
    out = text(native.write_tokens(out, state.events, first_event, seat), '"]\n')
    PyByteArray_Resize(lines, out - first)


# Each of these writes at `out`, and gives the end of what it wrote.


cdef inline char *text(char *out, const char *letters) noexcept:
    memcpy(out, letters, strlen(letters))
    return out + strlen(letters)


cdef inline char *number(char *out, uint64_t value) noexcept:
    """With a comma."""
    cdef char[NUMBER_ROOM] backwards
    cdef int digits = 0
    while value or not digits:
        backwards[digits] = c'0' + value % 10
        value //= 10
        digits += 1
    while digits:
        digits -= 1
        out[0] = backwards[digits]
        out += 1
    return text(out, ",")


cdef inline char *name(char *out, bytes names, int length, int index) noexcept:
    """One of a row of names that have one length, or null. With a comma."""
    if not 0 <= index * length < len(names):
        return text(out, "null,")
    memcpy(text(out, '"'), <char *>names + index * length, length)
    return text(out + 1 + length, '",')


def views(start, dict memories not None, decisions):
    players, rules, move_time = start.players, start.rules, start.move_time
    increment = start.increment
    # The games have left the CPU's cache. Looked up together, their waits for memory overlap.
    cdef list lines = list(decisions)
    cdef list games = [game_of(unread(line)) for line in lines]
    cdef list found = [memories.get(game) for game in games]
    cdef Py_ssize_t at
    cdef Memory ahead
    for at in range(len(lines)):
        if at + 2 < len(lines) and (ahead := found[at + 2]) is not None:
            native.prefetch(ahead.tokens, 256)
            native.prefetch(ahead._rng, 64)
        yield read_view(
            unread(lines[at]), found[at], memories, players, rules, move_time, increment
        )


cdef struct Unread:
    const char *start
    const char *end


cdef Unread unread(decision) except *:
    """For as long as the decision is held."""
    cdef Py_buffer line
    PyObject_GetBuffer(decision, &line, PyBUF_SIMPLE)
    cdef Unread whole = Unread(<char *>line.buf, <char *>line.buf + line.len)
    PyBuffer_Release(&line)
    return whole


cdef game_of(Unread line):
    skip(&line, 1)
    return read_number(&line)


cdef read_view(Unread line, Memory memory, dict memories, players, rules, move_time, increment):
    """It is no general parser: it reads the referee's JSON, with or without spaces after commas."""
    cdef uint64_t[MOST_SEATS] row
    cdef int at, count
    skip(&line, 1)
    game = <object>read_number(&line)
    seat = <object>read_number(&line)
    cdef uint64_t held = read_number(&line), choices = read_number(&line)
    can_draw = first_letter(&line) == c't'
    skip(&line, 4 if can_draw else 5)
    suit = read_name(&line, 1)

    count = read_row(&line, row)
    trick = ()
    for at in range(count):
        trick += LAID[row[at]]
    upcard = read_name(&line, 2)
    count = read_row(&line, row)
    sizes = PyTuple_New(count)
    for at in range(count):
        size = <object>row[at]
        Py_INCREF(size)  # the tuple takes this reference
        PyTuple_SET_ITEM(sizes, at, size)
    stock_size = <object>read_number(&line)
    cdef uint64_t seed = read_number(&line)

    if memory is None:
        memory = memories[game] = Memory(seed)
    first_letter(&line)
    cdef const char *events = line.start
    while skip(&line, 1)[0] != c'"':
        pass
    memory.tokens = with_tokens(memory.tokens, events, line.start - 1 - events)
    time_left = None
    if skip(&line, 1)[0] == c',' and first_letter(&line) != c'n':
        time_left = float((line.start - 1)[: line.end - line.start])

    legal = native.cards_in(choices)
    hand = legal if held == choices else native.cards_in(held)
    return View(
        seat, players, hand, legal, can_draw, suit, trick, upcard and CARDS[upcard], sizes,
        stock_size, rules, move_time, memory, len(memory.tokens), game, time_left, increment,
    )


cdef str with_tokens(str earlier, const char *tokens, Py_ssize_t length):
    """And a space. One allocation, where joining strings would take three."""
    cdef Py_ssize_t at, before = len(earlier)
    longer = PyUnicode_New(before + length + 1, 127)
    PyUnicode_CopyCharacters(longer, 0, earlier, 0, before)
    cdef char *out = <char *>PyUnicode_DATA(longer) + before
    for at in range(length):
        out[at] = tokens[at] & 127
    out[length] = c' '
    return longer


cdef inline const char *skip(Unread *line, int count) except NULL:
    """Gives the start of what it skipped."""
    if line.end - line.start < count:
        raise ValueError("the decision is cut short")
    line.start += count
    return line.start - count


cdef inline char first_letter(Unread *line) except 0:
    """Reads the first letter of the next value."""
    while skip(line, 1)[0] == c' ':
        pass
    return line.start[-1] or c' '


# Each of these reads a value and the comma after it.


cdef inline uint64_t read_number(Unread *line) except? 0xFFFF:
    cdef uint64_t value = 0
    cdef char digit = first_letter(line)
    while c'0' <= digit <= c'9':
        value = 10 * value + digit - c'0'
        digit = skip(line, 1)[0]
    return value


cdef inline str read_name(Unread *line, int length):
    if first_letter(line) == c'n':
        skip(line, 4)
        return None
    return skip(line, length + 2)[:length].decode("ascii")


cdef inline int read_row(Unread *line, uint64_t *row) except -1:
    cdef int count = 0
    first_letter(line)
    if skip(line, 1)[0] != c']':
        line.start -= 1
        while line.start[-1] != c']':
            row[native.below(MOST_SEATS, count)] = read_number(line)
            count += 1
    skip(line, 1)
    return count
