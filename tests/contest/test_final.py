"""Finals on a fake clock, through the real driver, scheduler and statistics."""

import pytest
from simulated_contest import INSTANT, PATH, Bot, FakeWorkers, contest_of

from arena.contest import places, rounds, store
from arena.contest.final import play_final
from arena.contest.forecast import forecast
from arena.contest.settings import Settings
from arena.contest.store import accounts
from arena.records.bots import Entrant
from arena.results.leaderboard import run_board
from arena.results.ratings import Row, Standings
from arena.results.store import runs
from arena.runs.listener import Listener

NAMES = ["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal"]


def graded(step, seconds=0.1, names=NAMES):
    return {name: Bot(-step * place, seconds) for place, name in enumerate(names)}


def played(db, bots, listener=None, seed=0):
    workers = FakeWorkers(bots, seed)
    play_final(db, PATH, listener or Listener(), workers.host)
    return workers.now, {one.row.bot: one for one in places.finalists(db)}


class After(Listener):
    """Does something once, when the final has reported its progress so often."""

    def __init__(self, reports, action):
        self.reports, self.action = reports, action

    def progress(self, progress):
        self.reports -= 1
        if self.reports == 0:
            self.action()


@pytest.mark.parametrize(
    ("bots", "entrants", "players", "sizes"),
    [
        (30, 30, 2, [30, 15, 8, 4]),
        (5, 5, 2, [5, 4]),
        (4, 4, 2, [4]),
        (4, 2, 2, [4, 2]),
        (3, 2, 3, [3]),
        (3, 1, 2, [3]),
        (20, 20, 6, [20, 10, 6]),
    ],
)
def test_each_round_keeps_about_half(bots, entrants, players, sizes):
    assert rounds.round_sizes(bots, entrants, players) == sizes


def test_a_clear_order_ends_early_and_later_rounds_have_fresh_deals():
    with contest_of(NAMES) as db:
        seconds, result = played(db, graded(0.08))
        first, last = store.final_rounds(db)
        streams = [{table.stream for table in runs.tables_of(db, run)} for run in (first, last)]
    assert [result[name].place for name in NAMES[:3]] == [1, 2, 3]
    assert all(one.place for one in result.values()) and len(result) == len(NAMES)
    assert result["hal"].outcome == "ruled out by the games" and result["ann"].round == 2
    assert seconds < 3600 and streams[0].isdisjoint(streams[1])
    assert not first.kind.publishes_seed and last.kind.publishes_seed


def test_equal_bots_use_the_time_share_first_place_and_are_dropped_for_time():
    with contest_of(NAMES, max_time=1800) as db:
        seconds, result = played(db, graded(0, seconds=0.5))
    assert 1700 < seconds < 1810
    assert sorted(one.place for one in result.values()) == [1] * 4 + [5] * 4
    assert {one.outcome for one in result.values() if one.round == 1} == {
        "dropped for lack of time"
    }


def test_with_too_few_games_nobody_is_dropped_and_nobody_wins_alone():
    with contest_of(NAMES, max_time=600) as db:
        _, result = played(db, graded(0.005, seconds=1.35))
    assert {(one.round, one.place) for one in result.values()} == {(1, 1)}


def test_a_slow_finalist_is_placed_although_that_takes_longer_than_max_time():
    with contest_of(NAMES[:5], max_time=5) as db:
        seconds, result = played(db, graded(0.05, INSTANT, NAMES[:4]) | {"ed": Bot(0, 3.0)})
    assert seconds > 60 and result["ed"].place and result["ed"].row.games >= 48
    assert len({one.row.games for one in result.values()}) == 1


def test_a_bot_that_slows_down_cannot_stretch_the_final():
    bots = graded(0, 0.01, NAMES[:4])
    with contest_of(bots, max_time=60) as db:
        seconds, _ = played(db, bots, After(40, lambda: bots.update(ann=Bot(0, 2.0))))
    assert seconds < 80


def test_house_bots_play_the_first_round_and_take_no_place():
    bots = graded(0.1, names=["boss", "ann", "bob"])
    with contest_of(["ann", "bob"], house=["boss"]) as db:
        _, result = played(db, bots)
    assert {name: (one.place, one.round) for name, one in result.items()} == {
        "ann": (1, 2),
        "bob": (2, 2),
        "boss": (None, 1),
    }
    assert result["boss"].row.house


@pytest.mark.parametrize("during", [True, False])
def test_a_revoked_winner_loses_the_place_in_every_round(during):
    with contest_of(NAMES) as db:
        played(db, graded(0.08), After(30 * during, lambda: accounts.revoke(db, "ann")))
        accounts.revoke(db, "ann")
        assert [one.row.bot for one in places.finalists(db)][:2] == ["bob", "cy"]
        for run in store.final_rounds(db):
            assert "ann" not in {row.bot for row in run_board(db, run).standings().rows}
        assert "ann" not in {row["bot"] for row in db.table("ratings").rows}
        if not during:
            accounts.invite(db, ["ann"])
            assert places.finalists(db)[0].row.bot == "ann"


@pytest.mark.parametrize("reports", [3, 60, 200])
def test_a_final_that_is_killed_goes_on_with_the_time_that_it_had_left(reports):
    def kill():
        raise SystemExit

    with contest_of(NAMES, max_time=900) as db:
        with pytest.raises(SystemExit):
            played(db, graded(0, 0.5), After(reports, kill))
        before = store.load(db).final_seconds
        seconds, result = played(db, graded(0, 0.5))
    assert len(result) == len(NAMES) and 850 < before + seconds < 910


def test_a_place_is_shared_by_all_that_nobody_left_is_surely_ahead_of():
    def groups(**beaten_by):
        rows = [Row(1, 1, 9, name, "1", *[0] * 10) for name in beaten_by]
        ahead = {
            Entrant(k, "1"): frozenset(Entrant(c, "1") for c in v) for k, v in beaten_by.items()
        }
        shared = places.shared_places(rows, Standings(rows, [], [], [], ahead, False))
        return ["".join(row.bot for row in group) for group in shared]

    assert groups(a="", b="a", c="ab") == ["a", "b", "c"]
    assert groups(a="", b="", c="a", d="ab") == ["ab", "cd"]
    assert groups(a="", b="a", c="") == ["ac", "b"]  # c has a wide range, and could be first


def test_the_forecast_tells_a_hopeless_final_from_the_default_one():
    usual = forecast(Settings(workers=2), 30)
    assert 0.035 < usual.lead < 0.045 and "up to 8 hours" in usual.text()
    old = Settings(workers=2, max_time=3600, limits=type(Settings().limits)(game_time=10))
    assert "although --max-time is shorter" in forecast(old, 30).text()
    assert "too few games" in forecast(old, 30).text()
    assert "raise --max-time" in forecast(old, 30).text()
    assert "raise --max-time" not in forecast(Settings(workers=2), 6).text()
