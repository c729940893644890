"""The ladder on a fake clock, through the real driver, scheduler and statistics."""

from itertools import pairwise

from msgspec import structs
from simulated_contest import INSTANT, Bot, FakeWorkers, contest_of, enter
from support.contests import play_for

from arena.contest import store
from arena.contest.ladder import FIRST_DEALS
from arena.contest.store import accounts, news
from arena.records.games import Output
from arena.records.limits import TimeUsed
from arena.records.matches import MatchResult
from arena.records.options import with_values
from arena.results.leaderboard import run_board
from arena.results.ratings import Row
from arena.results.store import runs, writer
from arena.results.store.games import games_with_output
from arena.results.store.writer import Writer


def play(db, bots, seconds, events=()):
    """Play for so long, and return the rows by name."""
    play_for(db, bots, seconds, events)
    return rows_of(db)


def rows_of(db):
    return {row.bot: row for row in run_board(db, store.ladder_run(db)).standings().rows}


def test_play_rests_once_the_order_is_clear():
    bots = {name: Bot(-0.2 * place, INSTANT) for place, name in enumerate(("ann", "bob", "cy"))}
    with contest_of(bots) as db:
        first, later = play(db, bots, 3), play(db, bots, 3)
    assert [(row.rank_best, row.rank_worst) for row in first.values()] == [(1, 1), (2, 2), (3, 3)]
    assert first == later


def test_a_very_slow_bot_is_provisional_and_leaves_the_others_their_ranks():
    quick = {name: Bot(-0.1 * n, INSTANT) for n, name in enumerate(("ann", "bob", "cy", "di"))}
    with contest_of([*quick, "slow"]) as db:
        rows = play(db, quick | {"slow": Bot(0, 5.0)}, 40)
    assert rows.pop("slow").provisional
    assert [(row.rank_best, row.rank_worst) for row in rows.values()] == [
        (n, n) for n in (1, 2, 3, 4)
    ]


def test_a_quick_newcomer_gets_its_first_deals_before_the_others_go_on():
    bots = {name: Bot(0, 0.002) for name in ("ann", "bob", "cy", "di", "new")}
    with contest_of(list(bots)[:4]) as db:
        rows = play(db, bots, 16, [(10, lambda: enter(db, "new"))])
    assert rows["new"].games >= 4 * 2 * FIRST_DEALS and not rows["new"].provisional


def test_a_field_that_uses_its_whole_clock_is_ranked_after_one_deal_at_each_table():
    bots = {f"bot {letter}": Bot(0) for letter in "abcdefgh"}
    with contest_of(bots) as db:
        rows = play(db, bots, 28 * 2.7 + 20)
    assert len(rows) == 8 and not any(row.provisional for row in rows.values())


def test_a_new_version_starts_again_and_a_revoked_one_leaves():
    bots = {name: Bot(0, 0.01) for name in ("ann", "bob", "cy")}
    with contest_of(bots) as db:
        before = play(db, bots, 20)
        accounts.revoke(db, "cy")  # while the ladder is not running
        after = play(db, bots, 6, [(1, lambda: enter(db, "ann", version=1))])
        assert after.keys() == {"ann", "bob"} and after["ann"].version != before["ann"].version
        assert after["ann"].games < before["ann"].games and news.snapshots(db)


def test_the_game_can_be_changed_while_nobody_has_played_it():
    def three_seats():
        store.change(db, settings=with_values(store.load(db).settings, {"players": 3}))

    bots = {name: Bot(0, 0.01) for name in ("ann", "bob", "cy")}
    with contest_of(["ann"]) as db:
        joins = [(2, lambda name=name: enter(db, name)) for name in ("bob", "cy")]
        assert len(play(db, bots, 5, [(1, three_seats), *joins])) == 3
        assert store.ladder_run(db).players == 3


def test_the_history_keeps_its_first_and_last_moments_and_stays_small():
    with contest_of([]) as db:
        for minute in range(3 * news.MOST_SNAPSHOTS):
            news.add_snapshot(db, 60 * minute, [Row(1, 1, 1, "ann", "1", *[0] * 10)])
        times = [snapshot.time // 60 for snapshot in news.snapshots(db)]
    assert (len(times), times[0], times[-1]) == (news.MOST_SNAPSHOTS, 0, minute)
    assert max(later - earlier for earlier, later in pairwise(times)) < 8


def test_the_ladder_keeps_a_bots_newest_output_within_its_limit(monkeypatch):
    class Talking(FakeWorkers):
        def _deal(self, lineup, number):
            for game in super()._deal(lineup, number):
                seat = game.seating.index(str([bot.name for bot in lineup].index("ann")))
                yield structs.replace(game, output=(Output(seat, 0, "x" * 100),))

    monkeypatch.setattr(writer, "OUTPUT_PER_RUN", 2000)
    bots = {name: Bot(0, 0.01) for name in ("ann", "bob")}
    with contest_of(bots) as db:
        play_for(db, bots, 5, workers=Talking(bots, "ladder"))
        games, kept = db.table("games").count, games_with_output(db, rows_of(db)["ann"].entrant, 99)
    assert games > 100 and 10 <= len(kept) <= 20
    assert kept == list(range(games, games - len(kept), -1))


def test_a_result_is_stored_although_another_process_has_just_dismissed_its_bot():
    bots = {name: Bot(0, 0.01) for name in ("ann", "bob")}
    with contest_of(bots) as db:
        bot, run = play(db, bots, 1)["ann"].entrant, store.ladder_run(db)
        runs.set_dismissed(db, run, bot, dismissed=True)
        Writer(db, run).add(MatchResult(played=[], time_used=[(bot, TimeUsed(1, 9.0, 9.0))]), {})
        assert max(entry.time.slowest for entry in runs.entries_of(db, run)) == 9
