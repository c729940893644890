"""Works out how each bot's rank and score changed from run to run."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Final

from msgspec import Struct

from arena.records.bots import Entrant
from arena.results.ratings import Row
from arena.web.state import SiteState
from arena.web.summaries import LineScore, RunLine, RunSummary, comparable, run_before

CHARTED_RUNS: Final = 20


class Track(Struct, frozen=True):
    """One bot's result in each charted run, or None for a run that it did not enter."""

    label: str
    lines: list[RunLine | None]

    @property
    def rows(self) -> list[Row | None]:
        return [line.row if line else None for line in self.lines]

    @property
    def latest(self) -> RunLine:
        return next(line for line in reversed(self.lines) if line)


class Appearance(Struct, frozen=True):
    """One bot's result in one run, for the history on the bot's page."""

    summary: RunSummary
    line: RunLine
    change: str  # "edited", "edit undone" or ""

    @property
    def scores(self) -> list[LineScore]:
        """The bot's scores in this run, for the table of runs on its page.

        There are none if the run was a gauntlet, in which one bot meets all others, and this bot
        was one of the others.
        """
        return self.line.scores if self.summary.challenger in (None, self.line) else []


class RankChange(Struct, frozen=True):
    places: int  # gained
    sure: bool  # whether the change is more than luck can explain


def charted_runs(site: SiteState) -> list[RunSummary]:
    """Return the recent tournaments that the progress chart shows, the oldest first.

    They all have the same game rules and table size as the leaderboard.
    """
    return comparable(site.summaries.values(), site.front)[-CHARTED_RUNS:]


def track(runs: list[RunSummary], name: str, label: str, version: Entrant | None = None) -> Track:
    """Return the results in `runs` of the bot whose real name is `name`.

    `label` is the name that visitors see. If a run has several versions of the bot, `version` is
    taken, or else the best ranked version."""
    found = (run.lines_of(name) for run in runs)
    return Track(label, [min(f, key=lambda ln: ln.entrant != version, default=None) for f in found])


def field_tracks(site: SiteState, runs: list[RunSummary]) -> list[Track]:
    """Return each bot's series of results over `runs`, in the order of the latest ranking."""
    names = dict.fromkeys(line.name for run in reversed(runs) for line in run.lines)
    return [track(runs, name, site.names.of(name)) for name in names]


def appearances(site: SiteState, name: str) -> Iterator[Appearance]:
    """Yield the result of the bot `name` in each run that it entered, the oldest first.

    A result is marked as edited if the bot's version has changed. Results of `arena compare` and
    `arena tune` are never marked, because those commands only try versions out."""
    versions: list[str] = []
    for summary in site.summaries.values():
        lines = [] if name in summary.carried else summary.lines_of(name)
        compared = summary.run.kind.is_comparison
        for line in lines[:1] if compared else lines:  # the second score follows from it
            change = ""
            if line.entrant and len(lines) == 1 and not compared:
                version = line.entrant.version
                if versions and version != versions[-1]:
                    change = "edit undone" if version in versions else "edited"
                versions.append(version)
            yield Appearance(summary, line, change)


def earlier_table(site: SiteState, summary: RunSummary) -> RunSummary | None:
    """Return the earlier ranking to compare `summary` with, to show which bots rose or fell.

    The leaderboard combines the games of several runs, so it is compared with a combined ranking.
    """
    if summary is site.front:
        return site.front_before
    return run_before(site.summaries.values(), summary)


def newcomers(site: SiteState, summary: RunSummary) -> set[str]:
    """Return the names of the bots in the run `summary` that no earlier run has ranked."""
    earlier = (s for s in site.summaries.values() if s.run.id < summary.run.id)
    known = {line.name for other in earlier for line in other.lines if line.row}
    return {line.name for line in summary.lines} - known


def rank_changes(before: RunSummary, after: RunSummary) -> dict[str, RankChange]:
    """Return each bot's change of rank, by label. Only bots that both runs rank are counted."""
    pairs = _in_both(before, after)
    then = _ranks_among(before, {old for old, _ in pairs})
    now = _ranks_among(after, {new for _, new in pairs})
    changes = {}
    for old_label, label in pairs:
        (old, old_best, old_worst), (new, new_best, new_worst) = then[old_label], now[label]
        changes[label] = RankChange(old - new, new_worst < old_best or new_best > old_worst)
    return changes


def _in_both(before: RunSummary, after: RunSummary) -> list[tuple[str, str]]:
    """Return the old and the new label of each bot that is ranked in both runs.

    A version is paired with itself if possible, and otherwise with another version of its bot.
    """
    then, now = ({ln.label: ln for ln in s.lines if ln.row} for s in (before, after))
    pairs = []
    for key in (attrgetter("entrant"), attrgetter("name")):
        earlier = {key(line): label for label, line in reversed(then.items())}
        for label, line in list(now.items()):
            if (old := earlier.pop(key(line), None)) is not None:
                pairs.append((old, label))
                del then[old], now[label]
    return pairs


def _ranks_among(summary: RunSummary, labels: set[str]) -> dict[str, tuple[int, int, int]]:
    """Return each bot's rank, and best and worst possible rank, counting only those in `labels`.

    The ranks come from the run that `summary` describes.
    """
    rows = {line.label: line.row for line in summary.lines if line.row}
    others = [row for label, row in rows.items() if label not in labels]
    ranks = {}
    for label in labels:
        row = rows[label]
        above = sum(other.group == row.group and other.rank < row.rank for other in others)
        ranks[label] = row.rank - above, row.rank_best - above, row.rank_worst - above
    return ranks
