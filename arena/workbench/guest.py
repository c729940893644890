"""One bot process outside a match, asked step by step so that each answer can be looked at."""

import re
from collections.abc import Sequence
from typing import Final

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.events import Event, history_of
from arena.game.view import View, view_of
from arena.protocol.messages import Answer
from arena.records.bots import Entrant
from arena.referee.lane import ANSWERED_TWICE
from arena.referee.live import LiveGame
from arena.referee.pool.pool import Pool
from arena.roster.bundle import UnusableBot

_DENIAL: Final = re.compile(
    r"PermissionError|Permission denied|Operation not permitted|\bEACCES\b|\bEPERM\b|Cannot fork"
    r"|AccessDenied|failure in name resolution|EAI_AGAIN|the sandbox denies",
    re.IGNORECASE,
)


class Turn(Struct, frozen=True):
    """One decision: what the bot saw, what came of its answer, and what it printed."""

    view: View
    action: Event
    output: str

    @property
    def call_due(self) -> bool:
        """Whether playing a card here leaves it one."""
        return len(self.view.hand) == 2

    @property
    def left_debugger(self) -> bool:
        return "BdbQuit" in (self.action.detail or "")


class Guest:
    """Raises `UnusableBot` if it cannot start. After `lost` it takes no more turns."""

    def __init__(self, pool: Pool, bot: Entrant, *, batches: bool = False) -> None:
        self._pool = pool
        pool.conduct[bot].one_at_a_time = not batches
        self._process = pool.process(self, bot)
        self._wait()
        if self._process.failure:
            raise UnusableBot(self._process.failure.detail)
        self.greeting = self._process.printed

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.discard(self)

    @property
    def lost(self) -> bool:
        return self._process.failure is not None

    @property
    def batch(self) -> int:
        return self._process.batch

    def leave(self, game: LiveGame) -> None:
        self._process.finished_games.append(game.id)

    def take_turns(self, games: Sequence[LiveGame]) -> list[Turn]:
        """Ask about up to `batch` games and carry out the answers, as far as the process lasts."""
        process = self._process
        answers: list[Answer] = []
        if not process.failure:
            process.ask(b"".join(game.decision(game.state) for game in games))
            self._wait()
            answers = [Answer(one) if isinstance(one, str) else one for one in process.answers]
        if process.repeated:
            process.repeated = 0
            answers = [ANSWERED_TWICE]
        if failure := process.failure:
            told = process.printed.rstrip() in failure.detail
            output = "" if told else process.printed
            answers.append(Answer(fault=failure.kind, detail=failure.detail, output=output))
        return [_carry_out(*pair) for pair in zip(games, answers, strict=False)]

    def _wait(self) -> None:
        for _ in self._pool.wait([self._process]):
            pass


def invite(pool: Pool, bot: Entrant) -> Guest:
    try:
        return Guest(pool, bot)
    except UnusableBot as error:
        raise ArenaError(f"{bot.name} cannot play: {error}") from None


def action_at(log: Sequence[int], index: int) -> Event:
    """The choice that led to the log's entries from `index` on."""
    event = history_of(log[index : index + 1])[0]
    return Event("draw") if event.type in ("draw", "reshuffle") else event


def shows_denial(text: str) -> bool:
    """The kernel refuses without telling us, so only the bot's own words can show it."""
    return _DENIAL.search(text) is not None


def _carry_out(game: LiveGame, answer: Answer) -> Turn:
    view, logged = view_of(game.state, game.state.turn), len(game.state.log)
    game.answer(structs.replace(answer, output=""))
    action = action_at(game.state.log, logged)
    if action.type == "fault":
        action = structs.replace(action, detail=game.faults[-1].detail)
    return Turn(view, action, answer.output)
