"""Plays two bot versions until it is clear which is better, for comparing and for tuning."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.ratings import Comparison
from arena.results.store.deals import faults_of
from arena.results.store.evidence import samples_of
from arena.runs.conditions import BROKEN_SHARE, FEWEST_TO_CALL_BROKEN
from arena.runs.driver import Driver, Goal
from arena.runs.field import Field
from arena.text import counted


def refuse_unplayable(field: Field) -> None:
    """Raise `ArenaError` if any bot in `field` failed to load, or was removed for failing often."""
    if field.causes:
        causes = (f"{bot} cannot play: {cause}" for bot, cause in field.causes.items())
        raise ArenaError("No verdict: " + "\n\n".join(causes))


def play_to_verdict(
    driver: Driver,
    tables: Sequence[Table],
    looks: Iterable[int],
    judge: Callable[[], Comparison],
    min_deals: int = 1,
) -> None:
    """Play more and more deals at `tables` until `judge` gives a verdict, or `looks` runs out.

    The verdict can also be that the bots are equal. `judge` is called after each number of deals in
    `looks`, but its verdict ends play only from `min_deals` deals on. The numbers are fixed in
    advance, so the verdict does not depend on the workers or on games that were already stored. The
    run is marked as finished unless --max-time ran out. Raise `ArenaError` if a bot keeps failing,
    because a verdict on such a bot would mislead.
    """

    def goals() -> Iterator[Goal]:
        status = ""
        for deals in looks:
            yield Goal(depths={table.id: deals for table in tables}, status=status)
            _refuse_broken(driver, tables)
            result = judge()
            if result.verdict != "undecided" and deals >= min_deals:
                break
            status = f"{result.difference:+.3f} ({result.low:+.3f} to {result.high:+.3f})"
        driver.run.deals = deals

    if driver.play(goals()):
        driver.finish()
    else:
        _refuse_broken(driver, tables)


def _refuse_broken(driver: Driver, tables: Sequence[Table]) -> None:
    db, run = driver.db, driver.run
    if causes := driver.field.causes:
        raise ArenaError(
            f"No verdict: {' and '.join(causes)} kept hanging or crashing. Fix the bot, or raise "
            f"--move-time or --memory. To see the games: arena games --run {run.id} --faults"
        )
    samples = samples_of(db, [run])
    games, faults = Counter[Entrant](), Counter[Entrant]()
    for table in tables:
        tally = samples[table.id].tally
        for bot, count in zip(table.lineup, tally.faults, strict=True):
            games[bot] += tally.games
            faults[bot] += count
    worst = max(games, key=lambda bot: faults[bot] / max(games[bot], 1))
    if faults[worst] >= max(BROKEN_SHARE * games[worst], FEWEST_TO_CALL_BROKEN):
        example = next(
            fault
            for table in tables
            for fault in faults_of(db, table, range(samples[table.id].tally.deals))
            if table.lineup[fault.place] == worst
        )
        raise ArenaError(
            f"No verdict: {driver.coordinator.label(worst)} is broken. It made an error in "
            f"{faults[worst]:,} of its {counted(games[worst], 'game')}. Fix it first. "
            f"`arena replay {example.game}` shows this {example.kind} fault:\n{example.detail}"
        )
