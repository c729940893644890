"""What the site shows of a grade run: scores against the baselines.

Who passed, and whose code is whose, stay in the teacher's gradebook.
"""

from collections.abc import Collection

from msgspec import Struct
from sqlite_utils import Database

from arena.classroom.gradebook import setting_of, table_for
from arena.records.bots import Entrant, Lineup, labels
from arena.records.tally import Tally
from arena.results.ratings import score_range
from arena.results.store import runs
from arena.results.store.deals import faults_of, tally_of
from arena.results.store.evidence import run_evidence
from arena.results.store.runs import Run
from arena.web.settings import Settings


class Against(Struct, frozen=True):
    bot: Entrant
    score: float
    low: float
    high: float
    games: int
    faults: int


class Graded(Struct, frozen=True):
    baselines: dict[Entrant, str]  # with their labels
    scores: dict[Entrant, list[Against]]  # by baseline, best first
    evidence: dict[Lineup, Tally]

    @property
    def games(self) -> int:
        return sum(against.games for scores in self.scores.values() for against in scores)

    @property
    def bots(self) -> set[Entrant]:
        return {against.bot for scores in self.scores.values() for against in scores}

    def of(self, bot: Entrant | None) -> dict[Entrant, Against]:
        """By baseline."""
        return {base: a for base, scores in self.scores.items() for a in scores if a.bot == bot}


def grade_run_to_show(db: Database, settings: Settings) -> Run | None:
    """The one asked for, or the latest if there is no tournament to show."""
    if settings.run is not None:
        run = runs.find_run(db, settings.run)
        return run if run.kind == "grade" else None
    fitting = [
        run
        for run in runs.list_runs(db)
        if settings.rules in (None, run.rules) and settings.players in (None, run.players)
    ]
    if any(run.kind == "tournament" for run in fitting):
        return None
    return next((run for run in reversed(fitting) if run.kind == "grade"), None)


def graded(db: Database, run: Run, left_out: Collection[Entrant]) -> Graded:
    setting, played = setting_of(run), run_evidence(db, run)
    out = {*left_out, *(e.entrant for e in runs.entries_of(db, run) if e.benched is not None)}
    baselines = [base for base in setting.baselines if base not in out]
    tables = {(table.lineup, table.stream): table for table in runs.tables_of(db, run)}
    found = Graded(labels(baselines), {base: [] for base in baselines}, {})
    for base, scores in found.scores.items():
        for bot in setting.pupils:
            lineup, stream = table_for(run, bot, base)
            if bot not in out and lineup in played:
                found.evidence[lineup] = tally = played[lineup]
                place = lineup.index(bot)
                faults = tally.faults[place]
                if tally.deals > run.deals:  # other runs or baselines, which its grade leaves out
                    table, deals = tables[lineup, stream], range(run.deals)
                    tally = tally_of(db, table, deals)
                    faults = sum(f.count for f in faults_of(db, table, deals) if f.place == place)
                scores.append(Against(bot, *score_range(tally, place), tally.games, faults))
        scores.sort(key=lambda against: -against.score)
    return found
