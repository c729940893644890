"""The compiled form of native.py."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_DATA
from libc.string cimport memcpy, memset

from arena.game import events
from arena.game.cards import CARDS, JOKER, ORDER, Card

cdef enum:
    MOST_CARDS = 64  # more than any deck
    CODES = 8192  # a power of two, and more than there are
    FIRST_ROOM = 48  # enough for the log of most games

cdef struct Token:
    char[TOKEN_ROOM] text  # with its space
    char length

cdef tuple CARD_OF_BIT = (*CARDS.values(), JOKER)
cdef uint64_t ONE_JOKER = 1ULL << (len(CARDS) - 1)
cdef int DREW = events.DREW, HIDDEN = events.HIDDEN
cdef Token[CODES] TOKENS


cdef fill_tokens():
    cdef bytes text
    cdef int code
    for token, code in events.CODE_OF.items():
        text = f"{token} ".encode()
        TOKENS[code].length = below(TOKEN_ROOM + 1, len(text))
        memcpy(TOKENS[code].text, <char *>text, len(text))


fill_tokens()


# Bots compare cards all the time, and Python takes several calls to reach `Card.__lt__` or even
# `str.__eq__`. So two cards are compared here, and `Card`'s own methods handle everything else.

cdef PyTypeObject *CARD_TYPE = <PyTypeObject *>Card
cdef PyTypeObject PYTHON_CARD = CARD_TYPE[0]
cdef signed char[128][128] ORDER_BY_LETTERS


cdef inline int order_of(card) noexcept:
    cdef const char *letters = <const char *>PyUnicode_DATA(card)
    return ORDER_BY_LETTERS[letters[0] & 127][letters[1] & 127]


cdef compare_cards(card, other, int operator):
    if type(card) is not <type>CARD_TYPE or type(other) is not <type>CARD_TYPE:
        if operator == Py_EQ or operator == Py_NE:
            return (<PyTypeObject *>str).tp_richcompare(card, other, operator)
        return PYTHON_CARD.tp_richcompare(card, other, operator)
    cdef int lead = order_of(card) - order_of(other)
    if lead < 0:
        return operator in (Py_LT, Py_LE, Py_NE)
    if lead > 0:
        return operator in (Py_GT, Py_GE, Py_NE)
    return operator in (Py_EQ, Py_LE, Py_GE)


for letters, place in ORDER.items():
    ORDER_BY_LETTERS[ord(letters[0])][ord(letters[1])] = place
CARD_TYPE.tp_richcompare = compare_cards


@cython.final
cdef class Numbers:
    def __init__(self, numbers=()):
        for number in numbers:
            self.append(number)

    def __dealloc__(self):
        PyMem_Free(self.items)

    def __reduce__(self):
        return Numbers, (self.tolist(),)

    cdef int reserve(self, Py_ssize_t room) except -1:
        room = max(room, 2 * self.room, FIRST_ROOM)
        cdef int *items = <int *>PyMem_Realloc(self.items, room * sizeof(int))
        if not items:
            raise MemoryError
        self.items, self.room = items, room
        return 0

    cdef int assign(self, Numbers other) except -1:
        if other.size > self.room:
            self.reserve(other.size)
        if other.size and other is not self:
            memcpy(self.items, other.items, other.size * sizeof(int))
        self.size = other.size
        return 0

    cpdef list tolist(self):
        return [self.items[at] for at in range(self.size)]

    cpdef bytes packed(self):
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, 2 * self.size)
        cdef unsigned char *out = <unsigned char *>PyBytes_AS_STRING(packed)
        cdef Py_ssize_t at
        for at in range(self.size):
            out[2 * at] = self.items[at] & 255
            out[2 * at + 1] = self.items[at] >> 8 & 255
        return packed


@cython.final
cdef class Dice:
    def __init__(self, uint64_t seed, random=None):
        self.state = seed
        self.random = random

    def __reduce__(self):
        return Dice, (self.state, self.random)

    cdef double fraction(self) except -1:
        if self.random is None:
            return (self.bits() >> 11) / 9007199254740992.0
        cdef double fraction = self.random()
        if not 0 <= fraction < 1:
            raise IndexError(f"random() must give a number from 0 to below 1, not {fraction}")
        return fraction


cdef char *write_tokens(char *out, Numbers log, Py_ssize_t start, int seat) noexcept:
    """Needs `TOKEN_ROOM` bytes for each event. Gives the end of what it wrote."""
    cdef char *begin = out
    cdef Py_ssize_t at
    cdef int code
    for at in range(start, log.size):
        code = log.items[at] & (CODES - 1)
        if code >> 9 == DREW >> 9 and code >> 6 & 7 != seat:
            code |= HIDDEN
        memcpy(out, TOKENS[code].text, TOKEN_ROOM)
        out += TOKENS[code].length
    return out - (out > begin)


cpdef str tokens_for(Numbers log, Py_ssize_t start, int seat):
    below(log.size + 1, start)
    cdef bytes room = PyBytes_FromStringAndSize(NULL, TOKEN_ROOM * (log.size - start))
    cdef char *out = PyBytes_AS_STRING(room)
    return out[: write_tokens(out, log, start, seat) - out].decode("ascii")


cpdef tuple cards_in(uint64_t cards):
    if cards >= 2 * ONE_JOKER:
        cards |= ONE_JOKER  # a bit for each of the two
    cdef tuple found = PyTuple_New(count(cards))
    cdef Py_ssize_t place
    for place in range(len(found)):
        card = CARD_OF_BIT[lowest(cards)]
        Py_INCREF(card)  # the tuple takes this reference
        PyTuple_SET_ITEM(found, place, card)
        cards &= cards - 1
    return found


def by_lot(cards, bytes lots not None):
    cdef Py_ssize_t this, place, byte, size = len(cards)
    if size > MOST_CARDS or len(lots) != 8 * size:
        raise ValueError(f"{len(lots)} bytes are no lots for {size} cards")
    cdef const unsigned char *raw = lots
    cdef uint64_t[MOST_CARDS] drawn
    cdef unsigned char[MOST_CARDS] order
    cdef unsigned char[MOST_CARDS + 1] starts
    memset(starts, 0, sizeof(starts))
    # Lots are even, so counting by their top six bits leaves the insertion sort little to do.
    for this in range(size):
        drawn[this] = 0
        for byte in range(8):
            drawn[this] |= <uint64_t>raw[8 * this + byte] << 8 * byte
        starts[(drawn[this] >> 58) + 1] += 1
    for place in range(MOST_CARDS):
        starts[place + 1] += starts[place]
    for this in range(size):
        order[starts[drawn[this] >> 58]] = this
        starts[drawn[this] >> 58] += 1
    for place in range(1, size):
        this = order[place]
        while place and drawn[order[place - 1]] > drawn[this]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = this
    return [cards[order[place]] for place in range(size)]
