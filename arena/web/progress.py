"""How bots fared from run to run."""

from collections.abc import Iterator
from typing import Final

from msgspec import Struct

from arena.results.ratings import Row
from arena.web.state import SiteState
from arena.web.summaries import LineScore, RunLine, RunSummary

CHARTED_RUNS: Final = 20


class Track(Struct, frozen=True):
    """One bot's line in each charted run; None where it did not enter."""

    label: str
    lines: list[RunLine | None]

    @property
    def rows(self) -> list[Row | None]:
        return [line.row if line else None for line in self.lines]

    @property
    def latest(self) -> RunLine:
        return next(line for line in reversed(self.lines) if line)


class Appearance(Struct, frozen=True):
    summary: RunSummary
    line: RunLine
    change: str  # how its version relates to those before it, or nothing

    @property
    def scores(self) -> list[LineScore]:
        """Those that compare with its others: not one against a gauntlet's challenger alone."""
        return self.line.scores if self.summary.challenger in (None, self.line) else []


class RankChange(Struct, frozen=True):
    places: int  # gained
    sure: bool  # the ranks that it could have then and now do not overlap


def charted_runs(site: SiteState) -> list[RunSummary]:
    """Tournaments like the first page's, oldest first."""
    return _comparable(site, site.front)[-CHARTED_RUNS:]


def track(runs: list[RunSummary], name: str, label: str) -> Track:
    """Of two versions in one run, the better placed."""
    return Track(label, [next(iter(run.lines_of(name)), None) for run in runs])


def field_tracks(site: SiteState, runs: list[RunSummary]) -> list[Track]:
    """In the order of the latest table."""
    names = dict.fromkeys(line.name for run in reversed(runs) for line in run.lines)
    return [track(runs, name, site.names.of(name)) for name in names]


def appearances(site: SiteState, name: str) -> Iterator[Appearance]:
    """Oldest first. A comparison tries versions out, so it counts as no edit."""
    versions: list[str] = []
    for summary in site.summaries.values():
        lines = [] if name in summary.carried else summary.lines_of(name)
        compared = summary.run.kind == "compare"
        for line in lines[:1] if compared else lines:  # the other version's score is its mirror
            change = ""
            if line.entrant and len(lines) == 1 and not compared:
                version = line.entrant.version
                if versions and version != versions[-1]:
                    change = "edit undone" if version in versions else "edited"
                versions.append(version)
            yield Appearance(summary, line, change)


def run_before(site: SiteState, summary: RunSummary) -> RunSummary | None:
    """The finished tournament whose ranks this one's are set against."""
    if summary.run.kind != "tournament" or summary.challenger:
        return None
    earlier = [s for s in _comparable(site, summary) if s.run.id < summary.run.id]
    return next((s for s in reversed(earlier) if s.run.finished), None)


def rank_changes(before: RunSummary, after: RunSummary) -> dict[str, RankChange]:
    """By name, among the bots ranked in both: nobody rises because a rival is away."""
    then, now = ({ln.name: ln.row for ln in reversed(s.lines) if ln.row} for s in (before, after))
    both = then.keys() & now.keys()

    def among_both(rows: dict[str, Row], name: str) -> tuple[int, int, int]:
        row = rows[name]
        rivals = (rows[other] for other in rows.keys() - both)
        away = sum(rival.group == row.group and rival.rank < row.rank for rival in rivals)
        return row.rank - away, row.rank_best - away, row.rank_worst - away

    changes = {}
    for name in both:
        old, old_best, old_worst = among_both(then, name)
        new, new_best, new_worst = among_both(now, name)
        changes[name] = RankChange(old - new, new_worst < old_best or new_best > old_worst)
    return changes


def _comparable(site: SiteState, like: RunSummary) -> list[RunSummary]:
    """Not gauntlets, in which most bots meet one opponent only."""
    return [
        summary
        for summary in site.summaries.values()
        if summary.run.kind == "tournament"
        and summary.run.fits(like.run.rules, like.run.players)
        and not summary.run.options.get("gauntlet")
    ]
