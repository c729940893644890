"""Selects the stored games that belong in a rating table, and rates the bots from them."""

from collections import Counter
from collections.abc import Callable, Collection

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.bots import Entrant, Lineup, labels
from arena.records.tally import Tally
from arena.results.basis import Basis
from arena.results.ratings import (
    HeadToHead,
    Profile,
    RatingMethod,
    Standings,
    head_to_head,
    profile,
    standings,
)
from arena.results.ratings.provisional import Depth, provisional_bots
from arena.results.store import runs
from arena.results.store.database import NoResults, snapshot, writing
from arena.results.store.evidence import Sample, pooled, samples_of, save_ratings
from arena.results.store.runs import Run
from arena.results.store.versions import names_by_values


class Board(Struct, frozen=True):
    """The set of games from which one rating table is computed.

    `run` is the run that decides the rules and which bots are listed.
    """

    run: Run
    evidence: dict[Lineup, Tally]
    samples: dict[int, Sample] = {}  # the same games, by table id
    entrants: frozenset[Entrant] = frozenset()  # the bots that ought to have games
    pool: list[Run] = []  # the runs whose games may be included
    named: dict[Entrant, str] = {}  # names for versions with set parameters, such as mybot:void=3

    @property
    def games(self) -> int:
        return sum(tally.games for tally in self.evidence.values())

    @property
    def bots(self) -> set[Entrant]:
        return {bot for lineup in self.evidence for bot in lineup}

    @property
    def progress(self) -> tuple[int, int]:
        """How far the run has got, as (games that count so far, games scheduled)."""
        own = [(s.tally.deals, s.depths.get(self.run.id, 0)) for s in self.samples.values()]
        return sum(map(min, own)) * self.run.players, sum(d for _, d in own) * self.run.players

    @property
    def basis(self) -> Basis:
        """A description of the runs that these games come from, and of what is still missing."""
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
                if run.id in short and run.finished is None and run.kind.has_end
            ],
            waiting=sum(sample.waiting for sample in samples),
            without_games={bot: label[bot] for bot in sorted(self.entrants - bots)},
        )

    @property
    def method(self) -> RatingMethod:
        """The method for rating these games, which is normally the method of `self.run`.

        If any included run gave extra deals to the tables whose results were close, the method
        corrects for the unequal numbers of deals.
        """
        own = self.run.kind.rating_method
        steering = {run.id for run in self.pool if run.kind.rating_method.steered}
        steered = any(not steering.isdisjoint(sample.depths) for sample in self.samples.values())
        return structs.replace(own, sequential=own.sequential or steered, steered=steered)

    def standings(self) -> Standings:
        """Rate the bots from these games. The table's notes first say where the games come from."""
        depths: dict[Lineup, Depth] = {}
        for sample in self.samples.values():
            played, wanted = depths.get(sample.lineup, (0, 0))
            depths[sample.lineup] = Depth(played + sample.tally.deals, wanted + sample.depth)
        method = self.method
        table = standings(self.evidence, method, provisional_bots(depths, steered=method.steered))
        house = self.run.kind.house_bots
        rows = [structs.replace(row, house=row.bot in house) for row in table.rows]
        return structs.replace(table, rows=rows, notes=self.basis.notes + table.notes)

    def head_to_head(self) -> HeadToHead:
        return head_to_head(self.evidence, sequential=self.method.sequential)

    def profile(self, bot: Entrant) -> Profile:
        return profile(self.evidence, bot, sequential=self.method.sequential)

    def renamed(self, rename: Callable[[Entrant], Entrant]) -> "Board":
        """Return a copy of these games with each bot replaced by `rename(bot)`, its new name."""
        new = {bot: rename(bot) for sample in self.samples.values() for bot in sample.lineup}

        def lineup(bots: Lineup) -> Lineup:
            return tuple(new[bot] for bot in bots)

        samples = self.samples.items()
        return structs.replace(
            self,
            evidence={lineup(bots): tally for bots, tally in self.evidence.items()},
            samples={id: structs.replace(one, lineup=lineup(one.lineup)) for id, one in samples},
            entrants=frozenset(map(rename, self.entrants)),
        )

    def among(self, bots: Collection[Entrant]) -> "Board":
        """Return a copy of this set of games with only those in which every player is in `bots`."""
        wanted = frozenset(bots)
        return structs.replace(
            self,
            evidence={k: v for k, v in self.evidence.items() if wanted.issuperset(k)},
            samples={id: s for id, s in self.samples.items() if wanted.issuperset(s.lineup)},
            entrants=self.entrants & wanted,
        )

    def without(self, bots: Collection[Entrant]) -> "Board":
        """Return a copy of this set of games without those in which any of `bots` played."""
        return self.among((self.bots | self.entrants).difference(bots)) if bots else self


def current_board(
    db: Database,
    *,
    run: str | None = None,
    rules: Rules | None = None,
    players: int | None = None,
    all_versions: bool = False,
    without: Collection[Entrant] = (),
) -> Board:
    """Return all games among the latest tournament's bots, or only the games of `run` if given.

    `run` is a run's id or label. `rules` and `players`, if given, must match the tournament's.
    `all_versions` adds the games of older bot versions, and applies only without `run`. Games in
    which a bot of `without` played are left out.
    """
    with snapshot(db):
        if run is None:
            latest = runs.latest_tournament(db, rules, players)
            return board_of(db, latest, all_versions).without(without)
        chosen = chosen_run(db, run, rules, players)
        if not chosen.kind.is_rated:
            raise ArenaError(
                f"Run {chosen.id} is not a tournament, so it has no ratings. To see its results, "
                f"run `arena versus --run {chosen.id}`."
            )
        return run_board(db, chosen).without(without)


def chosen_run(db: Database, id_or_label: str, rules: Rules | None, players: int | None) -> Run:
    """Return the stored run, such as a tournament, that has the id or label `id_or_label`.

    Raise `ArenaError` if `rules` or the number of `players` is given and differs from the run's.
    """
    run = runs.find_run(db, id_or_label)
    if not run.fits(rules, players):
        raise ArenaError(
            f"Run {run.id} was played with the {run.rules.name} rules and {run.players} players "
            "per game, which is not what you asked for. Leave out --rules and --players."
        )
    return run


def board_of(
    db: Database, run: Run, all_versions: bool = False, *, with_later_runs: bool = True
) -> Board:
    """Return all rated games among the bots of `run`, including their games in other runs.

    Runs that began after `run` count only if `with_later_runs` is true. `all_versions` adds the
    games of older bot versions.

    If `run` was started with `--alone`, only its own games are returned. But with `all_versions`,
    the latest run without `--alone`, if there is one, is used in its place.
    """
    with snapshot(db):
        alike = (other for other in runs.list_runs(db) if other.fits(run.rules, run.players))
        pool = [
            other
            for other in alike
            if other.kind.is_pooled and (with_later_runs or other.id <= run.id)
        ]
        if not (run.kind.is_pooled or (all_versions and pool)):
            return run_board(db, run)
        board = _board(db, run if run.kind.is_pooled else pool[-1], pool)
    return board if all_versions else board.among(board.entrants)


def run_board(db: Database, run: Run) -> Board:
    """Return the games that one run scheduled, except those of bots that were removed from it."""
    with snapshot(db):
        board = _board(db, run, [run])
    return board.among(board.entrants)


def refresh_ratings(db: Database, rules: Rules, players: int) -> tuple[Board, Standings] | None:
    """Recompute the stored ratings for these `rules` and this number of `players`.

    Return the games used and the rating table, or None if there is nothing left to rate.
    """
    try:
        board = current_board(db, rules=rules, players=players)
    except NoResults:
        save_ratings(db, rules, players, [])
        return None
    return board, rate_and_save(db, board)


def rate_and_save(db: Database, board: Board) -> Standings:
    """Rate the bots from the games in `board`, store that rating table in `db`, and return it."""
    table = board.standings()
    save_ratings(db, board.run.rules, board.run.players, map(structs.asdict, table.rows))
    return table


def drop_run(db: Database, run_id: int) -> None:
    """Delete a run and recompute the stored ratings, in one transaction."""
    with writing(db):
        run = runs.find_run(db, str(run_id))
        runs.forget_run(db, run)
        refresh_ratings(db, run.rules, run.players)


def _board(db: Database, run: Run, pool: list[Run]) -> Board:
    """Return the games from which to rate the bots of `run`, taken from all the runs in `pool`.

    A table is left out if the last run that scheduled it benched (removed) one of its bots.
    """
    benched = runs.benched_by_run(db)
    samples = {
        id: sample
        for id, sample in samples_of(db, pool).items()
        if benched.get(max(sample.depths), set()).isdisjoint(sample.lineup)
    }
    entrants = frozenset(e.entrant for e in runs.entries_of(db, run) if e.entrant and e.plays)
    return Board(run, pooled(samples.values()), samples, entrants, pool, names_by_values(db))
