"""Tries one bot through named steps, and explains the ones that fail. Nothing is stored."""

from collections.abc import Callable, Iterator
from time import monotonic
from typing import Final, Literal

from msgspec import Struct, structs

from arena.game.rules import CLASSIC, FAMILY, MIN_PLAYERS, RULE_SETS, Rules
from arena.records.bots import Entrant
from arena.referee.pool.pool import Pool
from arena.results.store.database import open_if_any
from arena.roster.bundle import MANIFEST, UnusableBot
from arena.roster.manifest import manifest_of
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener
from arena.sandbox.confine import MEGABYTE
from arena.text import clipped, counted
from arena.workbench.guest import Guest, Turn, shows_denial
from arena.workbench.sparring import Bout, play_bouts

STEPS: Final = (
    *("found", "builds", "starts", "answers", "legal"),
    *("calls", "repeatable", "side by side", "resources"),
)
GAMES: Final = 40
"""At each table, unless they take longer than `_SECONDS_A_TABLE`."""
_SECONDS_A_TABLE: Final = 1.5
_FEWEST_GAMES: Final = 2
_PLAYED_AGAIN: Final = ((CLASSIC, 2), (FAMILY, 4))

_DENIED: Final = (
    "The sandbox denied something. A bot reads only its own folder and installed software, writes "
    "only to TMPDIR, and has no network and no other processes. A build may also start processes "
    "and write in the bot's folder."
)
_BENCHED: Final = "Mend that. Until then, a tournament benches the bot."
_FIXES: Final = {
    "crash": "Mend that error: in a tournament it loses the game.",
    "illegal": "Answer with one of the legal cards; draw only when can_draw is true.",
    "timeout": "Answer sooner. A search should stop after a fixed amount of work.",
    "memory": "Keep less, and drop the notes of finished games.",
    "protocol": "Send exactly one reply to each request, as protocol/README.md describes.",
}


class Step(Struct, frozen=True):
    name: str
    status: Literal["ok", "failed", "skipped"]
    summary: str = ""
    cause: str = ""
    fix: str = ""
    turn: Turn | None = None  # where it went wrong
    warning: str = ""
    denied: bool = False


class _Failed(Exception):
    def __init__(self, cause: str, fix: str, turn: Turn | None = None) -> None:
        self.cause, self.fix, self.turn = cause, fix, turn


def check_bot(
    conditions: Conditions, name: str, listener: Listener, games: int | None = None
) -> Iterator[Step]:
    """Every step of `STEPS`, as each is done. With `games`, a table gets just so many."""
    conditions.check()
    with open_if_any(conditions.db) as db:
        field = Field(conditions.bots, db)
        field.add_all([name])
        setup = local_setup(conditions, field, listener)
    if field.unreadable:
        fix = "A bot is NAME.py, or a folder with bot.py or bot.toml. `arena new NAME` starts one."
        yield Step(STEPS[0], "failed", cause=field.unreadable[name].detail, fix=fix)
        yield from (Step(step, "skipped") for step in STEPS[1:])
        return
    with Pool(structs.replace(setup, workers=1)) as pool:
        yield from _Check(pool, next(iter(field.bundles)), games).steps()


class _Check:
    def __init__(self, pool: Pool, bot: Entrant, games: int | None) -> None:
        self._pool = pool
        self._bot = bot
        self._games = games
        self._layers = pool.setup.policy.layers
        self._bouts: dict[tuple[Rules, int], list[Bout]] = {}
        self._warning = ""
        self._denial = ""  # the first line that it printed of one
        self._denial_told = False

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
            step = Step(name, "failed", cause=str(error), fix=_BENCHED)
        except _Failed as failure:
            step = Step(name, "failed", cause=failure.cause, fix=failure.fix, turn=failure.turn)
        if not {"landlock", "seccomp"} & {*self._layers}:
            return step
        if shows_denial(step.cause):
            return structs.replace(step, denied=True, fix=_DENIED)
        if self._denial and not self._denial_told:
            self._denial_told = True
            return structs.replace(step, denied=True, warning=f"{self._denial}\n{_DENIED}")
        return step

    def _found(self) -> str:
        bundle = self._pool.setup.bundles[self._bot]
        manifest = manifest_of(bundle)
        kind = f"run by {manifest.command[0]} over {manifest.transport}" if manifest else "Python"
        return f"{self._bot}: {counted(len(bundle.files), 'file')}, {kind}"

    def _builds(self) -> str:
        began = monotonic()
        self._pool.programs.program(self._bot)
        manifest = manifest_of(self._pool.setup.bundles[self._bot])
        if manifest and manifest.build:
            return f"with {manifest.build[0]}, ready in {monotonic() - began:.1f} s"
        return "nothing to build"

    def _starts(self) -> str:
        began = monotonic()
        try:
            with self._guest(CLASSIC, 2) as guest:
                self._hear(guest.greeting)
        except UnusableBot as error:
            program, fix = self._pool.programs.program(self._bot), _BENCHED
            if program.profile != "python" and program.transport == "zmq":
                fix += f' If it talks on standard input, add transport = "stdio" to {MANIFEST}.'
            raise _Failed(f"It did not get ready.\n{error}", fix) from None
        sandbox = f"the sandbox ({', '.join(self._layers)})" if self._layers else "no sandbox"
        return f"ready in {monotonic() - began:.2f} s, in {sandbox}"

    def _answers(self) -> str:
        with self._guest(CLASSIC, 2) as guest:
            turn = next(play_bouts(guest, [Bout(CLASSIC, 2, 0)]))
        if turn.action.kind != "illegal":
            self._judge(turn)
        return "its first decision"

    def _legal(self) -> str:
        tables = [
            (rules, players)
            for rules in RULE_SETS.values()
            for players in range(MIN_PLAYERS, rules.max_players + 1)
        ]
        for rules, players in tables:
            self._bouts[rules, players] = self._one_by_one(rules, players, self._games)
        games = sum(map(len, self._bouts.values()))
        sizes = [f"{name} {MIN_PLAYERS} to {r.max_players}" for name, r in RULE_SETS.items()]
        decisions = counted(sum(1 for _ in self._turns()), "decision")
        return f"{decisions} in {counted(games, 'game')}; {' and '.join(sizes)} seats"

    def _calls(self) -> str:
        due = [t for t in self._turns() if t.action.type == "play" and t.call_due]
        if missed := [turn for turn in due if not turn.action.announce]:
            raise _Failed(
                f'It did not call "Page One" in {len(missed)} of {counted(len(due), "play")} that '
                f"left it one card. Under classic rules each costs {CLASSIC.penalty} cards.",
                "Answer with the bare card, which calls when it is due, or set announce to true.",
                missed[0],
            )
        return f'"Page One" in {len(due)} of {counted(len(due), "play")} that left it one card'

    def _repeatable(self) -> str:
        return self._the_same(
            self._one_by_one,
            "in a new process",
            "Take chance only from view.rng or the random module (in other languages, from the "
            "decision's seed), and let no choice depend on the clock.",
        )

    def _side_by_side(self) -> str:
        return self._the_same(
            self._together,
            "with many games at once",
            "A tournament gives one process many games at once, so notes and chance must be kept "
            "for each game: on self in a class Bot (in other languages, by the decision's game).",
        )

    def _resources(self) -> str:
        conduct, limits = self._pool.conduct[self._bot], self._pool.setup.limits
        time, megabytes = conduct.time, conduct.peak_memory / MEGABYTE
        warnings = {
            "Its slowest move took over half the limit: on a slower host it may lose games.": (
                time.slowest > limits.move_time / 2
            ),
            "It is near the memory limit.": megabytes > 0.8 * limits.memory,
            "It computes off its turn, so it is stopped between turns.": conduct.leashed,
        }
        self._warning = " ".join(warning for warning, holds in warnings.items() if holds)
        return (
            f"{time.mean * 1000:.2f} ms a move, slowest {time.slowest * 1000:.1f} of "
            f"{limits.move_time * 1000:,.0f} ms; {megabytes:.0f} of {limits.memory:,} MB"
        )

    def _the_same(self, play: Callable[[Rules, int, int], list[Bout]], how: str, fix: str) -> str:
        decisions = 0
        for table in _PLAYED_AGAIN:
            first = self._bouts[table]
            for bout, again in zip(first, play(*table, len(first)), strict=True):
                for before, now in zip(bout.turns, again.turns, strict=False):
                    if now.action != before.action:
                        old, new = (turn.action.card or "DRAW" for turn in (before, now))
                        raise _Failed(f"Here it first chose {old}, but {new} {how}.", fix, now)
                decisions += len(bout.turns)
        return f"the same {counted(decisions, 'choice')} {how}"

    def _one_by_one(self, rules: Rules, players: int, games: int | None) -> list[Bout]:
        bouts: list[Bout] = []
        with self._guest(rules, players) as guest:
            deadline = monotonic() + _SECONDS_A_TABLE
            for number in range(games or GAMES):
                if games is None and number >= _FEWEST_GAMES and monotonic() > deadline:
                    break
                bouts.append(Bout(rules, players, number))
                for turn in play_bouts(guest, bouts[-1:]):
                    self._judge(turn)
        return bouts

    def _together(self, rules: Rules, players: int, games: int) -> list[Bout]:
        with self._guest(rules, players, batches=True) as guest:
            bouts = [Bout(rules, players, number) for number in range(games)]
            for turn in play_bouts(guest, bouts):
                if turn.action.type == "fault":
                    raise _Failed(
                        f"{turn.action.kind}, with many games at once: {turn.action.detail}",
                        "Keep notes for each game apart: on self in a class Bot (in other "
                        "languages, by the decision's game).",
                        None if guest.lost and guest.batch > 1 else turn,
                    )
        return bouts

    def _guest(self, rules: Rules, players: int, *, batches: bool = False) -> Guest:
        """Each guest is a new process, so one pool can serve every table in turn."""
        self._pool.setup = structs.replace(self._pool.setup, rules=rules, players=players)
        return Guest(self._pool, self._bot, batches=batches)

    def _judge(self, turn: Turn) -> None:
        self._hear(turn.output)
        if kind := turn.action.kind:
            raise _Failed(f"{kind}: {turn.action.detail}", _FIXES[kind], turn)

    def _hear(self, output: str) -> None:
        if output and not self._denial:
            line = next(filter(shows_denial, output.splitlines()), None)
            self._denial = f"It printed: {clipped(line, 200)}" if line else ""

    def _turns(self) -> Iterator[Turn]:
        return (turn for bouts in self._bouts.values() for bout in bouts for turn in bout.turns)
