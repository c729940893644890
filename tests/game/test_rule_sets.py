import copy
import pickle

import msgspec
import pytest
from msgspec import structs

from arena.game.rules import CLASSIC, FAMILY, Rules, RulesError
from arena.records.seeds import table_key

CLASSIC_KEY = (
    '{"base":"classic","hand_size":4,"jokers":1,"upcard":false,"keep_drawing":false,'
    '"penalty":5,"trick_limit":200}'
)


@pytest.mark.parametrize(
    "make",
    [
        lambda change: Rules(**CLASSIC.options() | change),
        lambda change: structs.replace(CLASSIC, **change),
        lambda change: msgspec.convert(CLASSIC.options() | change, Rules),
    ],
)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"base": "mine"}, """base must be "classic" or "family": not 'mine'"""),
        ({"jokers": 3}, "jokers must be a whole number from 0 to 2, not 3"),
        ({"trick_limit": 0}, "trick_limit must be a whole number from 1 to 10000, not 0"),
    ],
)
def test_unplayable_rules_are_refused_however_they_are_made(make, change, message):
    with pytest.raises(RulesError, match=message):
        make(change)


def test_the_key_is_what_released_databases_hold():
    assert CLASSIC.key == CLASSIC_KEY
    assert table_key(b"stream", FAMILY, ()) == "bd282345c97890bf"
    assert Rules.from_key(FAMILY.key) == FAMILY == pickle.loads(pickle.dumps(copy.copy(FAMILY)))


def test_a_new_option_changes_the_key_only_where_it_is_used(monkeypatch):
    monkeypatch.setattr("arena.game.rules._check_option", lambda key, value: None)

    class Later(Rules, frozen=True):
        most_draws: int = 1000

    assert Later(**CLASSIC.options() | {"most_draws": int("1000")}).key == CLASSIC_KEY
    assert Later(**CLASSIC.options() | {"most_draws": 3}).key.endswith(',"most_draws":3}')


def test_rules_stored_before_they_were_checked_can_still_be_named():
    key = CLASSIC_KEY.replace("classic", "mine").replace('"jokers":1', '"jokers":2')
    assert (Rules.from_key(key).name, Rules.from_key(key).key) == ("mine (jokers=2)", key)


def test_rules_of_a_later_release_are_not_taken_for_others():
    with pytest.raises(RulesError, match="use the rule 'most_draws'"):
        Rules.from_key(CLASSIC_KEY.replace("}", ',"most_draws":3}'))
