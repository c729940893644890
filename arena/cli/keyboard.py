"""Lets a person play in the terminal with `arena play`: shows the game and reads their moves."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Final, NamedTuple

from arena import system
from arena.game.cards import DRAW, JOKER_TEXT, ORDER
from arena.game.cut import Cut
from arena.game.events import Event
from arena.game.rules import Rules
from arena.game.state import State
from arena.game.view import View
from arena.records.bots import Entrant
from arena.records.narration import Narrator, card_text, cards_text, options_text, seat_names
from arena.text import clipped, printable
from arena.workbench.casual import Choice

HELP: Final = (
    "Type a card, such as QS (queen of spades), TH (ten of hearts) or JK (a joker).\n"
    "You can also type draw, help or quit.\n"
    "When a move leaves you one card, type `page one` (or `p`) before the next card is played.\n"
    "You can put both on one line: `QS page one`."
)
_CALL: Final = re.compile(r"\b(?:page[ -]?(?:one|1)|p[1o]?)\b")
_SPELLINGS: Final = {"♣": "c", "♦": "d", "♥": "h", "♠": "s", "10": "t", "joker": JOKER_TEXT}
_LONGEST_LINE: Final = 1000
_IDLE_LOOK: Final = 0.2  # seconds


class Left(Exception):
    """Raised when the human player types quit, or standard input has ended."""


class Typed(NamedTuple):
    word: str  # the card or command, in capitals
    called: bool


def understand(line: str) -> Typed:
    """Parse a human player's typed `line`: the card or command, and any "Page One" call."""
    text, calls = _CALL.subn("", line.lower())
    for spelling, meaning in _SPELLINGS.items():
        text = text.replace(spelling, meaning)
    return Typed(re.sub(r"""[\s!,.'"`\ufe0f]""", "", text).upper(), bool(calls))


class Keyboard:
    """Reads lines from standard input, with an optional time limit."""

    def __init__(self, idle: Callable[[], None]) -> None:
        self._idle = idle
        self._unread = b""
        self._ended = sys.stdin is None

    def peek(self, seconds: float = float("inf")) -> str | None:
        """Return the next line of standard input, and leave it to be read again.

        Return None if no line arrives within `seconds`, or if the input has ended.
        """
        deadline = time.monotonic() + seconds
        while not (b"\n" in self._unread or self._ended):
            wait = deadline - time.monotonic()
            chunk = system.read_keyboard(_LONGEST_LINE, min(max(wait, 0), _IDLE_LOOK))
            if chunk is not None:
                self._unread = self._unread[:_LONGEST_LINE] + chunk
                self._ended = not chunk
            elif wait <= 0:
                return None
            self._idle()
        return self._unread.partition(b"\n")[0].decode(errors="replace") if self._unread else None

    def take(self) -> str:
        """Wait for the next typed line, and consume and return it. Raise `Left` at end of input."""
        line = self.peek()
        if line is None:
            print()
            raise Left
        self._unread = self._unread.partition(b"\n")[2]
        if not os.isatty(0):
            print(printable(line))
        return line


class TerminalPerson:
    """The human player of a game, who sees it and types moves in the terminal."""

    def __init__(self, keyboard: Keyboard, rules: Rules, pause: float, call_time: float) -> None:
        self._keyboard = keyboard
        self._rules = rules
        self._pause = pause
        self._call_time = call_time

    def begin(
        self, cut: Cut, bots: Sequence[Entrant], hand: Sequence[str], upcard: str | None
    ) -> None:
        players = ["You", *(printable(bot.name) for bot in bots)]
        names = seat_names([players[player] for player in cut.seating])
        name_of = dict(zip(cut.seating, names, strict=True))
        for number, drawn in enumerate(cut.rounds):
            cards = ", ".join(f"{name_of[player]} {card_text(c)}" for player, c in drawn.items())
            heading = "A tie, so they draw again" if number else "Drawing for seats (ace is low)"
            print(f"{heading}: {cards}.")
        print(f"Referee: {names[-1]}. First to play: {names[0]}.")
        self.seat = cut.seating.index(0)
        self._narrator = Narrator(names, {self.seat: hand}, self._rules, reader=self.seat)
        self._show(self._narrator.deal(upcard), pause=0)

    def see(self, events: Sequence[Event]) -> None:
        self._show(self._narrator.tell(events), self._pause)

    def finish(self, state: State) -> None:
        self._show(self._narrator.ending(state.end or "", state.winners), pause=0)

    def choose(self, view: View) -> Choice:
        self._show(self._narrator.open_trick(), pause=0)
        prompt = f"Your hand: {cards_text(view.hand)}. Play {options_text(view)}"
        while True:
            word, called = self._ask(prompt)
            if word in view.legal or (word in ("D", "DRAW") and view.can_draw):
                return Choice(word if word in view.legal else DRAW, called)
            if word:
                print(_why_not(word, view))
            elif called:
                print("You do not need to call Page One now, so the call is ignored.")

    def calls_in_time(self, card: str) -> bool:
        print(f"You lay {card_text(card)} ...", flush=True)
        deadline = time.monotonic() + self._call_time
        while (line := self._keyboard.peek(deadline - time.monotonic())) is not None:
            word, called = understand(line)
            if word in ORDER or word in ("D", "DRAW", "Q", "QUIT", "EXIT"):
                break  # typed ahead, for a later turn
            self._keyboard.take()
            if called:
                return True
        return False

    def calls_before_leading(self, card: str, last: str) -> bool:
        print(f"You lay {card_text(card)}, and it takes the trick.")
        while True:
            word, called = self._ask(f"Your hand: {card_text(last)}. Play {card_text(last)}")
            if called or word == last:
                return called
            if word:
                print(f"Your only card is {card_text(last)}.")

    def _ask(self, prompt: str) -> Typed:
        while True:
            print(f"{prompt} > ", end="", flush=True)
            typed = understand(self._keyboard.take())
            if typed.word in ("Q", "QUIT", "EXIT"):
                raise Left
            if typed.word not in ("?", "H", "HELP"):
                return typed
            print(HELP)

    def _show(self, lines: Iterable[str], pause: float) -> None:
        for line in lines:
            time.sleep(pause if line.startswith(" ") else 0)
            print(line, flush=True)


def _why_not(word: str, view: View) -> str:
    if word in ("D", "DRAW"):
        return f"You may not draw now. Play a card, such as {view.legal[0]}."
    if word not in ORDER:
        return f"{clipped(word, 30)!a} is not a card. Type one such as {view.legal[0]}, or help."
    if word not in view.hand:
        return f"You do not hold {card_text(word)}."
    if word == JOKER_TEXT:
        return "You have to play the card that you just drew."
    return f"{card_text(word)} does not follow suit. You must play the suit that was led."
