"""The steps of `arena check`, which tests one bot and explains its errors. Nothing is stored."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from time import monotonic
from typing import Any, Final, Literal

from msgspec import Struct, structs

from arena.game.rules import CLASSIC, FAMILY, MIN_PLAYERS, RULE_SETS, Rules
from arena.protocol.client import advice
from arena.records.bots import Entrant
from arena.records.causes import shared_notes_advice
from arena.records.limits import TimeUsed
from arena.records.narration import position
from arena.referee.failure import GamesMixedUp
from arena.referee.instance import Instance
from arena.referee.pool.pool import Pool
from arena.referee.practice import Record, first_difference, practise
from arena.referee.watched import CannotPlay, Turn, WatchedReferee
from arena.roster.bundle import UnusableBot
from arena.roster.manifest import manifest_of
from arena.sandbox.confine import MEGABYTE
from arena.sandbox.layers import confines
from arena.text import clipped, counted

STEPS: Final = (
    *("found", "builds", "starts", "answers", "legal"),
    *("calls", "repeatable", "side by side", "resources"),
)
GAMES: Final = 40
"""The number of test games for each table size, unless they take over `_SECONDS_A_TABLE`."""
LONG_GAME: Final = 300
"""The number of moves that a bot makes in a long game, such as against an opponent that stalls."""
_SECONDS_A_TABLE: Final = 1.5
_FEWEST_GAMES: Final = 2
_SLOW_LOAD: Final = 1.0  # a bot that takes more seconds to load is tested at fewer table sizes

TableKind = tuple[Rules, int]
_FIRST: Final = (CLASSIC, MIN_PLAYERS)
_TABLES: Final = [
    (rules, players)
    for rules in RULE_SETS.values()
    for players in range(MIN_PLAYERS, rules.max_players + 1)
]
_FEW_TABLES: Final = [_FIRST, (FAMILY, FAMILY.max_players)]
_PLAYED_AGAIN: Final = [_FIRST, (FAMILY, 4)]

# The kernel does not tell us when it blocks something, so look for it in the bot's output.
_DENIAL: Final = re.compile(
    r"PermissionError|Permission denied|Operation not permitted|\bEACCES\b|\bEPERM\b|Cannot fork"
    r"|AccessDenied|failure in name resolution|EAI_AGAIN|the sandbox denies",
    re.IGNORECASE,
)
_ALLOWED: Final = (
    "A bot may read only its own folder and installed software, and write only to the temporary "
    "folder (TMPDIR). It cannot use the network or start other processes."
)
_DENIED: Final = (
    f"The sandbox blocked something that the bot tried to do. {_ALLOWED} A build may also start "
    "processes and write in the bot's folder."
)
_MOST_ADVICE: Final = 10
_FIX_FIRST: Final = "Fix this error. Until you do, the bot cannot play."


class Step(Struct, frozen=True):
    """The result of one step of `arena check`, with the cause and the fix if it failed."""

    name: str
    status: Literal["ok", "failed", "skipped"]
    summary: str = ""
    cause: str = ""
    fix: str = ""
    turn: Turn | None = None  # where it went wrong
    warning: str = ""
    denied: bool = False

    def row(self) -> dict[str, Any]:
        """Return the step as `arena check --format json` prints it."""
        return {
            "step": self.name,
            "status": self.status,
            "summary": self.summary,
            "position": "\n".join(position(self.turn.view)) if self.turn else "",
            "printed": self.turn.output if self.turn else "",
            "cause": self.cause,
            "fix": self.fix,
            "warning": self.warning,
            "denied": self.denied,
        }


class _Failed(Exception):
    def __init__(self, cause: str, fix: str, turn: Turn | None = None) -> None:
        self.cause, self.fix, self.turn = cause, fix, turn


def check_in_pool(
    pool: Pool,
    bot: Entrant,
    *,
    games: int | None = None,
    only: TableKind | None = None,
    shared_notes: str = "",
) -> Iterator[Step]:
    """Test a bot in the given process pool, and yield the result of each step as it finishes.

    `games` sets the number of games at each table size. `only` limits the test to one rule set and
    table size. `shared_notes` names data that earlier runs found this version to share between
    games.
    """
    return _Check(pool, bot, games, only, shared_notes).steps()


class _Check:
    def __init__(
        self, pool: Pool, bot: Entrant, games: int | None, only: TableKind | None, notes: str
    ) -> None:
        self._known_notes = notes
        self._pool = pool
        self._only = only
        self._first_table = only or _FIRST
        self._bot = bot
        self._games = games
        self._layers = pool.setup.policy.layers
        self._referees: list[WatchedReferee] = []
        self._records: dict[TableKind, Record] = {}
        self._loads_slowly = False
        self._warning = ""
        self._denial = ""  # the first line of its output that mentions a blocked action
        self._denial_told = False
        # Actions a sandbox would block, and whether each was reported.
        self._advice: dict[str, bool] = {}

    def steps(self) -> Iterator[Step]:
        methods = (
            *(self._found, self._builds, self._starts, self._answers, self._legal),
            *(self._calls, self._repeatable, self._side_by_side, self._resources),
        )
        can_go_on, repeatable = True, True
        for name, method in zip(STEPS, methods, strict=True):
            if not can_go_on or (name == "side by side" and not repeatable):
                yield Step(name, "skipped")
                continue
            step = self._run(name, method)
            yield step
            if step.status == "failed":
                can_go_on = STEPS.index(name) > STEPS.index("legal")
                repeatable = name != "repeatable"

    def _run(self, name: str, method: Callable[[], str]) -> Step:
        self._warning = ""
        try:
            step = Step(name, "ok", method(), warning=self._warning)
        except UnusableBot as error:
            step = Step(name, "failed", cause=str(error), fix=_FIX_FIRST)
        except CannotPlay as error:
            step = Step(name, "failed", cause=error.cause.detail, fix=_FIX_FIRST)
        except _Failed as failure:
            step = Step(name, "failed", cause=failure.cause, fix=failure.fix, turn=failure.turn)
        if untold := [line for line, told in self._advice.items() if not told]:
            self._advice = dict.fromkeys(self._advice, True)
            warning = "\n".join(filter(None, (step.warning, *untold, _ALLOWED)))
            return structs.replace(step, denied=True, warning=warning)
        if not {"landlock", "seccomp"} & {*self._layers}:
            return step
        if _DENIAL.search(step.cause):
            return structs.replace(step, denied=True, fix=_DENIED)
        if self._denial and not self._denial_told:
            self._denial_told = True
            return structs.replace(step, denied=True, warning=f"{self._denial}\n{_DENIED}")
        return step

    def _found(self) -> str:
        bundle = self._pool.setup.bundles[self._bot]
        manifest = manifest_of(bundle)
        kind = "Python"
        if manifest and manifest.command:
            kind = f"run by {manifest.command[0]} over {manifest.transport}"
        return f"{self._bot}: {counted(len(bundle.files), 'file')}, {kind}"

    def _builds(self) -> str:
        began = monotonic()
        self._warning = self._pool.programs.program(self._bot).unmet
        manifest = manifest_of(self._pool.setup.bundles[self._bot])
        if manifest and manifest.build:
            return f"with {manifest.build[0]}, ready in {monotonic() - began:.1f} s"
        return "nothing to build"

    def _starts(self) -> str:
        began = monotonic()
        self._first = referee, instance = self._seat(self._first_table)
        try:
            referee.turns(instance)
        except CannotPlay as error:
            raise _Failed(f"The bot did not start.\n{error.cause}", _FIX_FIRST) from None
        assert instance.ready is not None
        self._hear(instance.ready.output)
        self._loads_slowly = instance.start_seconds > _SLOW_LOAD
        sandbox = (
            f"the sandbox ({', '.join(self._layers)})" if confines(self._layers) else "no sandbox"
        )
        return f"ready in {monotonic() - began:.2f} s, in {sandbox}"

    def _answers(self) -> str:
        record = self._records.setdefault(self._first_table, {})
        self._remaining_turns = self._one_by_one(*self._first, record)
        turn = self._first_turn = next(self._remaining_turns)
        if turn.action.kind != "illegal":
            self._judge(turn)
        return "the bot answered its first request for a move"

    def _legal(self) -> str:
        with self._first[0]:
            for turn in chain([self._first_turn], self._remaining_turns):
                self._judge(turn)
        tables = [self._only] if self._only else _FEW_TABLES if self._loads_slowly else _TABLES
        for table in tables[1:]:
            self._records[table] = self._played(table)
        sizes = [f"{name} {MIN_PLAYERS} to {r.max_players}" for name, r in RULE_SETS.items()]
        if tables != _TABLES:
            sizes = [f"{rules.name} {players}" for rules, players in tables]
        games = counted(sum(map(len, self._records.values())), "game")
        decisions = counted(sum(1 for _ in self._turns()), "decision")
        why = ", since it loads slowly" if tables == _FEW_TABLES else ""
        return f"{decisions} in {games}; {' and '.join(sizes)} seats{why}"

    def _calls(self) -> str:
        due = [t for t in self._turns() if t.action.type == "play" and t.call_due]
        if missed := [turn for turn in due if not turn.action.announce]:
            rules = self._first_table[0]
            cost = counted(rules.penalty, "card")
            raise _Failed(
                f'The bot did not call "Page One" in {len(missed)} of {counted(len(due), "play")} '
                f"that left it one card. Under the {rules.name} rules, each missed call costs a "
                f"penalty of {cost}.",
                "Return just the card, which makes the call automatically, or set announce to "
                "true.",
                missed[0],
            )
        plays = counted(len(due), "play")
        return f'called "Page One" in {len(due)} of {plays} that left it one card'

    def _repeatable(self) -> str:
        for table in self._played_again:
            again = self._played(table, len(self._records[table]))
            if turns := first_difference(self._records[table], again):
                old, new = (turn.action.card or "DRAW" for turn in turns)
                raise _Failed(
                    f"In this position the bot first chose {old}, and then {new} when it "
                    "was restarted.",
                    "To repeat its games, a bot must take random numbers only from view.rng or the "
                    "random module (in other languages, from the decision's seed), and no choice "
                    "may depend on the clock.",
                    turns[1],
                )
        return f"made the same {self._choices_again} after a restart"

    def _side_by_side(self) -> str:
        ready = self._first[1].ready
        if ready and not ready.takes_many_games:
            return "it gets one game at a time"
        with suppress(GamesMixedUp):
            for table in () if self._shared_notes() else self._played_again:
                self._play_side_by_side(table)
        if place := self._shared_notes():
            self._warning = f"The bot {shared_notes_advice(place)}"
            return "it gets one game at a time"
        return f"made the same {self._choices_again} with many games at once"

    def _shared_notes(self) -> str:
        found = (referee.bot_states[self._bot].shared_notes for referee in self._referees)
        return next(filter(None, found), self._known_notes)

    def _play_side_by_side(self, table: TableKind) -> None:
        first, again = self._records[table], Record()
        referee, instance = self._seat(table, batches=True)
        with referee:
            for _ in practise(referee, instance, dict.fromkeys(first, math.inf), again):
                if instance.failure:
                    break
        if failure := instance.failure:
            raise _Failed(
                f"The bot failed ({failure.kind}) when it played many games at once: "
                f"{failure.cause}",
                failure.cause.fix,
            )
        if turns := first_difference(first, again):
            raise _Failed(
                "The bot chose other cards when it played many games at once, so it mixes up "
                "its games.",
                "Store the data of each game separately, under that game's number (view.game). A "
                'bot that is not written in Python can instead send "side_by_side": false in its '
                "`ready` message.",
                turns[1],
            )

    def _resources(self) -> str:
        usage, limits = self._pool.usage[self._bot], self._pool.setup.limits
        time, megabytes = TimeUsed(), usage.memory / MEGABYTE
        for referee in self._referees:
            time.add(referee.bot_states[self._bot].time)
        warnings = {
            "The slowest move took over half the limit, which is risky on a slower computer.": (
                time.slowest > limits.move_time / 2
            ),
            self._about_long_games(time): self._moves_in_bank(time) < LONG_GAME,
            "The bot is near the memory limit.": megabytes > 0.8 * limits.memory,
            "The bot uses the CPU out of turn, so it is paused between turns.": usage.frozen,
        }
        memory = (
            f"{megabytes:.0f} of {limits.memory:,} MB" if megabytes else "memory not known here"
        )
        self._warning = " ".join(warning for warning, holds in warnings.items() if holds)
        return (
            f"{time.mean * 1000:.2f} ms per move, slowest {time.slowest * 1000:.1f} of "
            f"{limits.move_time * 1000:,.0f} ms; {memory}"
            + "; fast enough for any game"
            * bool(limits.game_time and self._moves_in_bank(time) == math.inf)
        )

    def _moves_in_bank(self, time: TimeUsed) -> float:
        """Return after how many moves the bot's time for a whole game would run out.

        The bot is assumed to keep the average pace that `time` records.
        """
        limits = self._pool.setup.limits
        drain = time.mean - limits.increment
        return limits.game_time / drain if limits.game_time and drain > 0 else math.inf

    def _about_long_games(self, time: TimeUsed) -> str:
        return (
            "At this speed, the bot's time bank runs out after about "
            f"{self._moves_in_bank(time):,.0f} moves. A long game has {LONG_GAME} moves or more, "
            "and the bot would lose such a game unless it thinks less when view.time_left is low."
        )

    @property
    def _played_again(self) -> list[TableKind]:
        return [self._first_table] if self._loads_slowly or self._only else _PLAYED_AGAIN

    @property
    def _choices_again(self) -> str:
        games = (turns for table in self._played_again for turns in self._records[table].values())
        return counted(sum(map(len, games)), "choice")

    def _seat(self, table: TableKind, *, batches: bool = False) -> tuple[WatchedReferee, Instance]:
        setup = structs.replace(self._pool.setup, rules=table[0], players=table[1])
        self._referees.append(referee := WatchedReferee(self._pool, setup))
        return referee, referee.seat(self._bot, batches=batches)

    def _played(self, table: TableKind, games: int | None = None) -> Record:
        record: Record = {}
        referee, instance = self._seat(table)
        with referee:
            for turn in self._one_by_one(referee, instance, record, games):
                self._judge(turn)
        return record

    def _one_by_one(
        self, referee: WatchedReferee, instance: Instance, record: Record, games: int | None = None
    ) -> Iterator[Turn]:
        games = games or self._games
        referee.turns(instance)
        deadline = monotonic() + _SECONDS_A_TABLE
        for number in range(games or GAMES):
            if games is None and number >= _FEWEST_GAMES and monotonic() > deadline:
                break
            yield from practise(referee, instance, {number: math.inf}, record)

    def _judge(self, turn: Turn) -> None:
        self._hear(turn.output)
        # A long game can use up a time bank. The last step warns of that.
        if turn.cause and turn.cause.kind != "game_time":
            raise _Failed(f"{turn.action.kind}: {turn.cause}", turn.cause.fix, turn)

    def _hear(self, output: str) -> None:
        if self._pool.setup.policy.advise:
            for said in output.splitlines():
                if said.startswith(advice.PREFIX) and len(self._advice) < _MOST_ADVICE:
                    self._advice.setdefault(clipped(said, 300), False)
        elif output and not self._denial:
            line = next(filter(_DENIAL.search, output.splitlines()), None)
            self._denial = f"The bot printed: {clipped(line, 200)}" if line else ""

    def _turns(self) -> Iterator[Turn]:
        return (turn for record in self._records.values() for turn in chain(*record.values()))
