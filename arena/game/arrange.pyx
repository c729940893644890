"""The compiled form of arrange.py."""

from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport uint64_t

from arena.game.cards import CARDS, JOKER

cdef extern from *:
    int count_bits "__builtin_popcountll"(uint64_t)
    int lowest_bit "__builtin_ctzll"(uint64_t)

cdef enum:
    MOST_CARDS = 64  # more than any deck

cdef tuple CARD_OF_BIT = (*CARDS.values(), JOKER)
cdef uint64_t ONE_JOKER = 1ULL << (len(CARDS) - 1)


def cards_in(uint64_t cards):
    if cards >= 2 * ONE_JOKER:
        cards |= ONE_JOKER  # a bit for each of the two
    cdef tuple found = PyTuple_New(count_bits(cards))
    cdef Py_ssize_t place
    for place in range(len(found)):
        card = CARD_OF_BIT[lowest_bit(cards)]
        Py_INCREF(card)  # the tuple takes this reference
        PyTuple_SET_ITEM(found, place, card)
        cards &= cards - 1
    return found


def by_lot(cards, bytes lots not None):
    cdef Py_ssize_t this, other, place, byte, count = len(cards)
    if count > MOST_CARDS or len(lots) != 8 * count:
        raise ValueError(f"{len(lots)} bytes are no lots for {count} cards")
    cdef const unsigned char *raw = lots
    cdef uint64_t[MOST_CARDS] drawn
    for this in range(count):
        drawn[this] = 0
        for byte in range(8):
            drawn[this] |= <uint64_t>raw[8 * this + byte] << 8 * byte
    cdef list ordered = [None] * count
    for this in range(count):
        place = 0  # counting those that come before leaves no branch for the CPU to guess
        for other in range(this):
            place += drawn[other] <= drawn[this]
        for other in range(this + 1, count):
            place += drawn[other] < drawn[this]
        ordered[place] = cards[this]
    return ordered
