"""Turns a run of any kind into the lines of a table, with the same figures as the terminal."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.classroom.gradebook import gradebook_of
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.results.basis import Basis
from arena.results.comparison import stored_comparison
from arena.results.kinds import ComparisonKind, GradeKind, TournamentKind, TuningKind
from arena.results.leaderboard import Board, run_board
from arena.results.ratings import Row, Standings
from arena.results.ratings.paired import score_range
from arena.results.store import runs
from arena.results.store.deals import faults_of
from arena.results.store.evidence import pooled, samples_of
from arena.results.store.runs import Entry, Run
from arena.web.names import PublicNames
from arena.workbench.tune.verdict import stored_confirmation


class LineScore(Struct, frozen=True):
    """A bot's score with its 95% range, against one opponent or against all."""

    score: float
    low: float
    high: float
    games: int
    faults: int
    against: str | None = None  # the opponent's label, or None for all opponents
    partial: bool = False


class RunLine(Struct, frozen=True):
    """One bot's result in one run. Show only `label`, since `name` and `entrant` are private."""

    label: str
    name: str
    entrant: Entrant | None
    benched: Cause | None = None
    scores: list[LineScore] = []  # none if it is benched, or has not played yet
    row: Row | None = None  # in a tournament

    @property
    def faults(self) -> int:
        return sum(score.faults for score in self.scores)


class RunSummary(Struct, frozen=True, kw_only=True):
    """Everything that the web pages show about the result of one run, such as a tournament."""

    lines: list[RunLine]  # the ranked ones first
    board: Board  # the games behind the figures
    basis: Basis
    pooled: bool = False  # whether other runs' games among the same bots are included
    standings: Standings | None = None
    challenger: RunLine | None = None  # of a gauntlet
    baselines: list[str] = []  # of a grade
    carried: frozenset[str] = frozenset()  # bots that a regrade did not play again
    verdict: tuple[str, ...] = ()  # a comparison's verdict, and a sentence with its figures

    @property
    def run(self) -> Run:
        return self.board.run

    def lines_of(self, name: str) -> list[RunLine]:
        return [line for line in self.lines if line.name == name]

    def against(self, label: str | None = None) -> list[tuple[RunLine, LineScore]]:
        """Return each bot's result line with its score against the bot `label`, the best first.

        If `label` is None, every score is returned, whoever the opponent was.
        """
        found = [(ln, s) for ln in self.lines for s in ln.scores if label in (None, s.against)]
        return sorted(found, key=lambda pair: -pair[1].score)

    def bands(self) -> Iterator[tuple[list[RunLine], bool]]:
        """Yield the ranked bots in groups that are too close to call. A group may be one bot.

        Each group comes with a flag that says whether its bots are shown to be practically equal.
        """
        assert self.standings
        together = {group.start: group for group in self.standings.close_groups}
        equal = {call.index for call in self.standings.close_calls if call.equal}
        start = 0
        while start < len(self.standings.rows):
            group = together.get(start, range(start, start + 1))
            yield self.lines[start : group.stop], equal.issuperset(group[:-1])
            start = group.stop


class Summariser(Struct, frozen=True):
    """Summarises stored runs for the web site, with the bots' public names.

    The bots in `left_out` do not appear in the summaries.
    """

    names: PublicNames
    left_out: frozenset[Entrant]

    def of_run(self, db: Database, run: Run) -> RunSummary:
        if isinstance(run.kind, GradeKind):
            return self._of_grade(db, run)
        board = run_board(db, run).without(self.left_out)
        if isinstance(run.kind, ComparisonKind):
            return self._of_comparison(db, board)
        if isinstance(run.kind, TuningKind):
            return self._of_tuning(db, board)
        return self.of_board(db, board)

    def of_board(self, db: Database, board: Board, *, pools: bool = False) -> RunSummary:
        renamed = board.renamed(self.names.entrant)  # because the notes name bots
        standings, said = renamed.standings(), renamed.basis.notes
        real = {self.names.entrant(bot): bot for bot in board.bots}
        rows = {real[row.entrant]: row for row in standings.rows}
        entries = runs.entries_of(db, board.run)
        others = [e for e in entries if e.entrant not in rows and not e.dismissed]
        label = self.names.labels([*rows, *(e.entrant for e in others if e.entrant)])
        lines = [
            RunLine(label[bot], bot.name, bot, None, [_score_in(row)], row)
            for bot, row in rows.items()
        ]
        gauntlet = board.run.kind.is_gauntlet and not pools
        everywhere = (ln for ln in lines if all(ln.entrant in seated for seated in board.evidence))
        return RunSummary(
            lines=lines + self._lines(((entry, []) for entry in others), label),
            board=board,
            basis=board.basis,
            pooled=pools,
            # Drop the notes on which runs are counted. A page says that itself, with links.
            standings=structs.replace(
                standings, notes=[note for note in standings.notes if note not in said]
            ),
            challenger=next(everywhere, None) if gauntlet else None,
        )

    def _of_grade(self, db: Database, run: Run) -> RunSummary:
        """Return the public summary of a run that graded students' bots.

        Who passed, and who wrote which bot, stay private to the teacher.
        """
        book = gradebook_of(db, run)
        grades = [grade for grade in book.grades if grade.status != "missing"]
        entries = [grade.entry for grade in grades]
        label = self.names.labels(
            [*book.baselines.values(), *(e.entrant for e in entries if e.entrant)]
        )
        baselines = {key: label[b] for key, b in book.baselines.items() if b not in self.left_out}
        scores = [
            [
                LineScore(r.score, r.low, r.high, r.games, r.faults, shown, r.passed is None)
                for key, shown in baselines.items()
                if (r := grade.results.get(key))
            ]
            for grade in grades
        ]
        playing = {*book.baselines.values(), *(e.entrant for e in entries if e.entrant and e.plays)}
        samples = samples_of(db, book.runs)
        whole = Board(run, pooled(samples.values()), samples, pool=book.runs)
        board = whole.among(playing - self.left_out)
        lines = self._lines(zip(entries, scores, strict=True), label)
        return RunSummary(
            lines=lines,
            board=board,
            basis=board.basis,
            baselines=[*baselines.values()],
            carried=frozenset(g.entry.name for g in grades if g.run.id != run.id),
        )

    def _of_comparison(self, db: Database, board: Board) -> RunSummary:
        duel, entries = stored_comparison(db, board.run), runs.entries_of(db, board.run)
        if not self.left_out.isdisjoint((duel.new.bot, duel.old.bot)):
            return RunSummary(lines=[], board=board, basis=board.basis)
        label = self.names.labels((duel.new.bot, duel.old.bot))
        new, old = (structs.replace(side, label=label[side.bot]) for side in (duel.new, duel.old))
        duel, result = structs.replace(duel, new=new, old=old), duel.result
        seats = board.run.players
        score, low, high = (1 / seats + gap for gap in (result.difference, result.low, result.high))
        rest, rest_low, rest_high = ((1 - share) / (seats - 1) for share in (score, high, low))
        scores = {
            old.bot: LineScore(rest, rest_low, rest_high, old.games, old.fault_count, new.label),
            new.bot: LineScore(score, low, high, new.games, new.fault_count, old.label),
        }
        played = scores if result.games and board.evidence else {}
        lines = ((e, [played[e.entrant]] if e.entrant in played else []) for e in entries)
        return RunSummary(
            lines=sorted(self._lines(lines, label), key=lambda line: line.entrant != new.bot),
            board=board,
            basis=board.basis,
            verdict=(duel.verdict_text(), duel.figures_text()) if played else (),
        )

    def _of_tuning(self, db: Database, board: Board) -> RunSummary:
        """Return the summary of a run of `arena tune`, whose stored results are in `board`.

        It has one line for the tuned version of the bot, and one for the starting version.
        """
        found, entries = stored_confirmation(db, board.run), runs.entries_of(db, board.run)
        if any(entry.entrant in self.left_out for entry in entries):
            return RunSummary(lines=[], board=board, basis=board.basis)
        label = self.names.labels(entry.entrant for entry in entries if entry.entrant)
        against = ", ".join(label[bot] for bot in board.run.kind_as(TuningKind).search.opponents)
        lines = []
        for side, role in zip(found.sides, ("tuned", "start"), strict=False):
            faults = sum(
                fault.count
                for table in side.tables
                for fault in faults_of(db, table, range(found.deals))
                if fault.place == table.lineup.index(side.bot)
            )
            score = LineScore(*score_range(side.scores), found.result.games // 2, faults, against)
            lines.append(
                RunLine(f"{label[side.bot]} ({role})", side.bot.name, side.bot, None, [score])
            )
        return RunSummary(lines=lines, board=board, basis=board.basis, verdict=found.sentences())

    def _lines(
        self, scored: Iterable[tuple[Entry, list[LineScore]]], label: dict[Entrant, str]
    ) -> list[RunLine]:
        """Return a result line for each pair of a bot and its scores in `scored`.

        `label` gives each bot's public name. The lines are sorted by that name, so that their order
        reveals no real name.
        """
        lines = (
            RunLine(
                label[entry.entrant] if entry.entrant else self.names.of(entry.name),
                entry.name,
                entry.entrant,
                entry.benched,
                scores,
            )
            for entry, scores in scored
            if entry.entrant not in self.left_out
        )
        return sorted(lines, key=lambda line: line.label)


def _score_in(row: Row) -> LineScore:
    return LineScore(row.score, row.score_low, row.score_high, row.games, row.faults)


def comparable(summaries: Iterable[RunSummary], like: RunSummary) -> list[RunSummary]:
    """Return the tournaments in `summaries` with the same game rules and table size as `like`.

    Gauntlets, in which one bot meets all others, are left out.
    """
    return [
        summary
        for summary in summaries
        if isinstance(summary.run.kind, TournamentKind)
        and not summary.run.kind.is_gauntlet
        and summary.run.fits(like.run.rules, like.run.players)
    ]


def run_before(summaries: Iterable[RunSummary], summary: RunSummary) -> RunSummary | None:
    """Return the earlier, finished tournament that this summary's ranks are compared with.

    The latest tournament that had at least half of the same bots is chosen, so that a small side
    tournament is skipped. If no tournament had that many, the latest tournament is chosen.
    """
    if not isinstance(summary.run.kind, TournamentKind) or summary.challenger:
        return None
    names = {line.name for line in summary.lines}
    earlier = [
        s for s in comparable(summaries, summary) if s.run.id < summary.run.id and s.run.finished
    ]
    alike = [s for s in earlier if 2 * len(names & {line.name for line in s.lines}) >= len(names)]
    return (alike or earlier)[-1] if earlier else None
