"""Chooses which stored games a table of figures rests on, and rates them."""

from collections import Counter
from collections.abc import Collection

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.bots import Entrant, Lineup, labels
from arena.records.tally import Tally
from arena.results.basis import Basis
from arena.results.ratings import (
    DEFAULT_MARGIN,
    HeadToHead,
    Profile,
    Standings,
    head_to_head,
    profile,
    standings,
)
from arena.results.store import runs
from arena.results.store.database import NoResults, snapshot, writing
from arena.results.store.evidence import Sample, pooled, samples_of, save_ratings
from arena.results.store.runs import Run
from arena.results.store.versions import names_by_values


class Board(Struct, frozen=True):
    """Evidence to rate, and the run whose rules, table size and bots it has."""

    run: Run
    evidence: dict[Lineup, Tally]
    samples: dict[int, Sample] = {}  # the same games, by table id
    entrants: frozenset[Entrant] = frozenset()  # the bots that ought to have games
    pool: list[Run] = []  # the runs whose tables it may hold
    named: dict[Entrant, str] = {}  # the versions that go by their values, as in mybot:void=3

    @property
    def games(self) -> int:
        return sum(tally.games for tally in self.evidence.values())

    @property
    def bots(self) -> set[Entrant]:
        return {bot for lineup in self.evidence for bot in lineup}

    @property
    def progress(self) -> tuple[int, int]:
        """At the run's own tables: the games that count, and those scheduled."""
        own = [(s.tally.deals, s.depths.get(self.run.id, 0)) for s in self.samples.values()]
        return sum(map(min, own)) * self.run.players, sum(d for _, d in own) * self.run.players

    @property
    def basis(self) -> Basis:
        samples = self.samples.values()
        played: Counter[int] = Counter()
        short = {self.run.id}
        for sample in samples:
            played.update(sample.played_by)
            short.update(id for id, depth in sample.depths.items() if depth > sample.tally.deals)
        bots = self.bots
        label = labels(self.entrants | bots)
        return Basis(
            run=self.run.id,
            runs=dict(sorted(played.items())),
            beyond_run=played.total() > self.progress[0],
            unfinished=[
                run.id
                for run in self.pool
                if run.id in short and run.finished is None and not run.is_ladder
            ],
            waiting=sum(sample.waiting for sample in samples),
            without_games={bot: label[bot] for bot in sorted(self.entrants - bots)},
        )

    def standings(self, margin: float | None = None) -> Standings:
        """Its notes begin with those of `basis`."""
        table = standings(
            self.evidence,
            margin=margin or self.run.options.get("margin", DEFAULT_MARGIN),
            sequential=self._sequential,
            top=self.run.options.get("top"),
            steered=self._steered,
        )
        return structs.replace(table, notes=self.basis.notes + table.notes)

    def head_to_head(self) -> HeadToHead:
        return head_to_head(self.evidence, sequential=self._sequential)

    def profile(self, bot: Entrant) -> Profile:
        return profile(self.evidence, bot, sequential=self._sequential)

    def among(self, bots: Collection[Entrant]) -> "Board":
        wanted = frozenset(bots)
        return structs.replace(
            self,
            evidence={k: v for k, v in self.evidence.items() if wanted.issuperset(k)},
            samples={id: s for id, s in self.samples.items() if wanted.issuperset(s.lineup)},
            entrants=self.entrants & wanted,
        )

    def without(self, bots: Collection[Entrant]) -> "Board":
        return self.among((self.bots | self.entrants).difference(bots)) if bots else self

    @property
    def _steered(self) -> bool:
        """Whether some of its tables were played deeper than others for what their games showed."""
        steering = {run.id for run in self.pool if run.options.get("top") or run.is_ladder}
        return any(not steering.isdisjoint(sample.depths) for sample in self.samples.values())

    @property
    def _sequential(self) -> bool:
        """A run that chose when to stop keeps the wider ranges that this calls for."""
        chose = self.run.kind in ("compare", "tune") or self.run.options.get("until_settled")
        return bool(chose) or self._steered


def current_board(
    db: Database,
    *,
    run: str | None = None,
    rules: Rules | None = None,
    players: int | None = None,
    all_versions: bool = False,
    without: Collection[Entrant] = (),
) -> Board:
    """The latest tournament's bots with all their rated games, or one tournament's own games."""
    with snapshot(db):
        if run is None:
            latest = runs.latest_tournament(db, rules, players)
            return board_of(db, latest, all_versions).without(without)
        chosen = chosen_run(db, run, rules, players)
        if chosen.kind != "tournament":
            raise ArenaError(
                f"Run {chosen.id} is a {chosen.kind} run, and only tournaments are rated. "
                f"`arena versus --run {chosen.id}` shows its results."
            )
        return run_board(db, chosen).without(without)


def chosen_run(db: Database, id_or_label: str, rules: Rules | None, players: int | None) -> Run:
    run = runs.find_run(db, id_or_label)
    if not run.fits(rules, players):
        raise ArenaError(
            f"Run {run.id} was played under {run.rules.name} rules at {run.players} seats. "
            "Leave out --rules and --players."
        )
    return run


def board_of(db: Database, run: Run, all_versions: bool = False) -> Board:
    """Every rated game among a tournament's bots, whichever run played it.

    A run that stands alone has only its own. With `all_versions` it gives way to those that pool.
    """
    with snapshot(db):
        pool = [r for r in runs.list_runs(db) if r.fits(run.rules, run.players) and not r.alone]
        if run.alone and not (all_versions and pool):
            return run_board(db, run)
        board = _board(db, pool[-1] if run.alone else run, pool)
    return board if all_versions else board.among(board.entrants)


def run_board(db: Database, run: Run) -> Board:
    """The games on one run's schedule, less those of bots that it benched or dismissed."""
    with snapshot(db):
        board = _board(db, run, [run])
    return board.among(board.entrants)


def refresh_ratings(db: Database, rules: Rules, players: int) -> tuple[Board, Standings] | None:
    """Bring the database's `ratings` table up to date. None if there is nothing left to rate."""
    try:
        board = current_board(db, rules=rules, players=players)
    except NoResults:
        save_ratings(db, rules, players, [])
        return None
    table = board.standings()
    save_ratings(db, rules, players, map(structs.asdict, table.rows))
    return board, table


def drop_run(db: Database, run_id: int) -> None:
    """Forget a run and rate what is left, both or neither."""
    with writing(db):
        run = runs.find_run(db, str(run_id))
        runs.forget_run(db, run)
        refresh_ratings(db, run.rules, run.players)


def _board(db: Database, run: Run, pool: list[Run]) -> Board:
    """A table's games are not rated if the last run to schedule it benched one of its bots.

    In a contest they wait for `fewest_deals`, or a slow bot's first would widen everyone's range.
    """
    benched, fewest = runs.benched_by_run(db), run.options.get("fewest_deals", 0)
    samples = {
        id: sample
        for id, sample in samples_of(db, pool).items()
        if benched.get(max(sample.depths), set()).isdisjoint(sample.lineup)
        and sample.tally.deals >= fewest
    }
    entrants = frozenset(e.entrant for e in runs.entries_of(db, run) if e.entrant and e.plays)
    return Board(run, pooled(samples.values()), samples, entrants, pool, names_by_values(db))
