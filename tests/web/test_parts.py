"""Addresses, scales and the names of causes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up_games import bot
from support.web_site import shown

from arena.records.causes import Cause
from arena.results.ratings import Matchup
from arena.results.store.highlights import StoredFault
from arena.web import charts
from arena.web.addresses import bot_path
from arena.web.causes import by_cause

AWKWARD = ["jo", "Jo", "JO", "jö", "jo ", "jo.", "j o", "j-o", "j--o", "j/o", "j%20o", "jo#", "jo?"]
AWKWARD += ["..", "con", "NUL", "com1", "index", "李", "王", "x" * 300, "x" * 301, "jo\n", "\udcff"]


# A given alphabet saves the seconds that Hypothesis needs to index all of Unicode.
@given(st.lists(st.text("".join(AWKWARD) + "\\:\0éİß-_") | st.sampled_from(AWKWARD), max_size=5))
def test_every_name_has_a_safe_path_of_its_own(names):
    names = {*AWKWARD, *names}
    names |= {bot_path(name).removeprefix("bot/").removesuffix(".html") for name in names}
    paths = {bot_path(name) for name in names}
    assert len(paths) == len(names)
    assert all(re.fullmatch(r"bot/[a-z0-9][a-z0-9_-]{0,60}\.html", path) for path in paths)
    assert paths.isdisjoint(f"bot/{name}.html" for name in ("con", "nul", "com1", "index"))


def test_published_addresses_stay_as_they_are():
    assert bot_path("smith_jo-2") == "bot/smith_jo-2.html"
    assert bot_path("Zoë Smith") == "bot/zoe-smith--daf97ec81f65.html"


def around(*scores):
    return [Matchup(bot("a"), bot("b"), s, max(s - 0.01, 0), min(s + 0.01, 1), 1) for s in scores]


@given(st.lists(st.floats(0, 1), max_size=6), st.integers(2, 6))
def test_an_axis_holds_most_scores_and_has_a_few_ticks(scores, players):
    axis = charts.ScoreAxis(around(*scores), 1 / players)
    assert 1 <= len(axis.ticks) <= 7
    assert sum(axis.start <= score <= axis.end for score in scores) >= len(scores) / 2


@pytest.mark.parametrize(
    ("scores", "held"),
    [((0.66, 0.62, 0.0), 2), ((0.52, 0.48, 1.0), 2), ((0.56, 0.54, 0.4), 3), ((0.9, 0.1), 2)],
)
def test_only_a_far_outlier_is_off_the_scale(scores, held):
    axis = charts.ScoreAxis(around(*scores), 0.5)
    assert sum(axis.start <= score <= axis.end for score in scores) == held


def test_a_percentage_has_the_digits_of_the_terminal():
    assert charts.percent(0.4625) == "46.3%"
    assert all(charts.percent(n / 2000) == shown(n / 2000) for n in range(2001))


def test_a_gap_that_luck_could_explain_is_pale_and_has_no_arrow():
    def looks(*figures):
        matchup = Matchup(bot("a"), bot("b"), *figures, games=10)
        return charts.shade(matchup), charts.sign(matchup)

    assert looks(0.8, 0.45, 0.95) == ("up1", "≈")
    assert looks(0.8, 0.75, 0.85) == ("up4", "▲")
    assert looks(0.4, 0.35, 0.45) == ("down2", "▼")


@pytest.mark.parametrize(
    ("seconds", "text"), [(4e-5, "40 µs"), (0.0009999, "1 ms"), (0.25, "250 ms"), (3600, "3,600 s")]
)
def test_durations(seconds, text):
    assert charts.duration(seconds) == text


def test_one_cause_is_one_line_of_code_whatever_the_cards_were():
    def crash(line, message):
        return Cause("exception", f"KeyError: {message}", "KeyError", f"a.py:{line}")

    def illegal(card):
        return Cause("illegal_move", f"It answered '{card}'")

    causes = [crash(3, "2C"), crash(3, "AS"), crash(9, "2C"), illegal("2C"), illegal("AS")]
    faults = [StoredFault(id, 50 - id, 0, cause) for id, cause in enumerate(causes)]

    def found(tracebacks):
        return sorted((c.title, c.count, c.game) for c in by_cause(faults, tracebacks=tracebacks))

    crashed, cheated = "Crashed with KeyError", "Made an illegal move"
    assert found(True) == [(crashed, 1, 2), (crashed, 2, 1), (cheated, 2, 4)]
    assert found(False) == [(crashed, 3, 2), (cheated, 2, 4)]
