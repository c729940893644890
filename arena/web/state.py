"""Computes the figures that all pages share, once for each state of the database."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.classroom.history import latest_gradebook
from arena.records.bots import Entrant
from arena.records.params import spelled_out
from arena.results.kinds import LadderKind
from arena.results.leaderboard import board_of, chosen_run, current_board
from arena.results.ratings import HeadToHead
from arena.results.store import highlights, runs
from arena.results.store.database import snapshot
from arena.results.store.runs import Run
from arena.results.store.versions import list_versions
from arena.runs.field import Field
from arena.web.addresses import bot_path, run_path
from arena.web.names import PublicNames
from arena.web.settings import SiteSettings
from arena.web.summaries import RunLine, RunSummary, Summariser, run_before

RUNS_OF_A_KIND: Final = 50
"""A report, and the history on a bot's page, include only this many latest runs of each kind."""


class BotPage(Struct, frozen=True):
    """A bot that has a page. `label` is its public name, and `name` is its real name.

    `line` is None if the bot is not in the run that the first page shows.
    """

    label: str
    name: str
    line: RunLine | None = None

    @property
    def path(self) -> str:
        return bot_path(self.label)


class SiteState:
    """The rankings and run summaries that all pages of the results site share.

    This object keeps no database connection, so threads can share it.
    """

    def __init__(
        self, db: Database, settings: SiteSettings, earlier: "SiteState | None" = None
    ) -> None:
        """Read the results. Runs that have not changed since the `earlier` state are reused."""
        self.settings = settings
        names = earlier.names if earlier else PublicNames(settings)
        self.names: PublicNames = names
        with snapshot(db):
            field = Field(settings.bots, db)
            left_out = {bot for name in settings.without for bot in field.stored_versions(name)}
            self.summariser = Summariser(names, frozenset(left_out))
            self.fingerprint = highlights.fingerprint(db)
            self.runs = runs.list_runs(db)
            self.games_by_run = runs.games_by_run(db)
            first = self._first_run(db)
            self.shown_runs = {run.id: run for run in self.runs if self._is_shown(run, first)}
            self._inputs: dict[int, object] = {}
            self.summaries: dict[int, RunSummary] = {
                run.id: self._summary(db, run, earlier)
                for run in sorted(self._recent(first), key=lambda run: run.id)
            }
            self.front = self._front(db, self.summaries[first.id])
            self.front_before = self._front_before(db)
            """The first page's table as it was after the earlier run that it is compared with."""
            with_games, versions = highlights.versions_with_games(db), list_versions(db)
            self.tags = {} if settings.pseudonyms else {v.entrant: v.tags for v in versions}
            self.values = {
                v.entrant: spelled_out(v.values) for v in versions if v.values and self.tags
            }
            """Authors write tags and parameters' names, so pseudonyms hide both."""
            self.players = {
                names.of(version.entrant.name): version.entrant.name
                for version in versions
                if version.id in with_games and version.entrant not in left_out
            }
            """The real name of every bot that has games, by its public name."""
        self.bots = list(self._bots())
        self._by_name = {bot.name: bot for bot in reversed(self.bots)}
        self._by_entrant = {bot.line.entrant: bot for bot in self.bots if bot.line}
        self._rendered: dict[str, str] = {}

    @cached_property
    def versus(self) -> HeadToHead:
        """The results between each pair of bots. No order in them follows the real names."""
        board, public = self.front.board, self.names.entrant
        real = {public(bot): bot for bot in board.bots}
        found = board.renamed(public).head_to_head()
        return HeadToHead(
            [real[bot] for bot in found.entrants],
            {(real[bot], real[other]): met for (bot, other), met in found.matchups.items()},
            [tuple(real[bot] for bot in cycle) for cycle in found.cycles],
        )

    def once(self, name: str, caller: Callable[[], str]) -> str:
        """Return the HTML that `caller` renders, and cache it under `name` for all later requests.

        Use it with Jinja's `{% call %}` around a large part that is the same for every visitor."""
        if name not in self._rendered:
            self._rendered[name] = caller()
        return self._rendered[name]

    def page_of(self, bot: Entrant | RunLine) -> BotPage | None:
        """Return the web page of the version `bot`, or else of another version of the same bot."""
        entrant = bot.entrant if isinstance(bot, RunLine) else bot
        return (self._by_entrant.get(entrant) if entrant else None) or self._by_name.get(bot.name)

    def run_path(self, run_id: int) -> str:
        """Return the URL path of a run's page, or else of its row in the list of runs."""
        return run_path(run_id) if run_id in self.summaries else f"runs.html#run-{run_id}"

    def _first_run(self, db: Database) -> Run:
        """Return the run that the site's home page shows.

        Unless --run names one, that is a contest's live ranking, or else the latest tournament, or
        else a class's grading, or else any run.
        """
        chosen = self.settings
        if chosen.run is not None:
            return chosen_run(db, chosen.run, chosen.rules, chosen.players)
        fitting = [run for run in self.runs if run.fits(chosen.rules, chosen.players)]
        if ladder := next((run for run in fitting if isinstance(run.kind, LadderKind)), None):
            return ladder
        if not fitting or any(run.kind.is_rated for run in fitting):
            return runs.latest_tournament(db, chosen.rules, chosen.players)
        return latest_gradebook(fitting) or fitting[-1]

    def _is_shown(self, run: Run, first: Run) -> bool:
        """Return whether `run` gets a page, when the site's first page shows the run `first`.

        With `--run`, only `first` and earlier tournaments with its rules and table size get a page,
        since the user may want other runs, such as grades, to stay private."""
        alike = run.kind.is_rated and run.fits(first.rules, first.players)
        return self.settings.run is None or run.id == first.id or (alike and run.id < first.id)

    def _recent(self, first: Run) -> Iterator[Run]:
        seen = Counter[str]()
        for run in reversed(self.shown_runs.values()):
            seen[run.kind.family] += 1
            if seen[run.kind.family] <= RUNS_OF_A_KIND or run.id == first.id:
                yield run

    def _summary(self, db: Database, run: Run, earlier: "SiteState | None") -> RunSummary:
        # Only runs of one seed share tables, or a gradebook.
        sharing = [(r, self.games_by_run.get(r.id)) for r in self.runs if r.seed == run.seed]
        self._inputs[run.id] = inputs = (
            sharing,
            runs.entries_of(db, run),
            self.summariser.left_out,
        )
        if earlier and earlier._inputs.get(run.id) == inputs:
            return earlier.summaries[run.id]
        return self.summariser.of_run(db, run)

    def _front(self, db: Database, own: RunSummary) -> RunSummary:
        if not own.run.kind.is_rated or own.run.kind.is_contest or self.settings.run is not None:
            return own
        board = current_board(
            db,
            rules=self.settings.rules,
            players=self.settings.players,
            all_versions=self.settings.all_versions,
            without=self.summariser.left_out,
        )
        if board.evidence == own.board.evidence:
            return own
        return self.summariser.of_board(db, board, pools=True)

    def _front_before(self, db: Database) -> RunSummary | None:
        before = run_before(self.summaries.values(), self.front)
        if before is None or self.settings.run is not None or not self.front.run.kind.is_pooled:
            return before
        board = board_of(db, before.run, self.settings.all_versions, with_later_runs=False)
        return self.summariser.of_board(db, board.without(self.summariser.left_out), pools=True)

    def _bots(self) -> Iterator[BotPage]:
        yield from (BotPage(line.label, line.name, line) for line in self.front.lines)
        everyone = {line.name for summary in self.summaries.values() for line in summary.lines}
        absent = everyone - {line.name for line in self.front.lines}
        yield from (BotPage(self.names.of(name), name) for name in sorted(absent))
