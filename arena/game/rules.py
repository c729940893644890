"""The two published rule sets, and house rules made from them."""

from collections.abc import Mapping
from typing import Any, Final

import msgspec
from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.text import suggestion

MIN_PLAYERS: Final = 2
MAX_PLAYERS: Final = 6

_BASES: Final = ("classic", "family")
_NUMBERS: Final = {
    "hand_size": range(1, 28),
    "jokers": range(3),
    "penalty": range(55),
    "trick_limit": range(1, 10_001),
}
_SWITCHES: Final = ("upcard", "keep_drawing")


class RulesError(ArenaError):
    """The options chosen for the card game's rules are invalid, or make the game unplayable."""


class Rules(Struct, frozen=True, omit_defaults=True):
    """The rules that a game is played under. A bot finds them in `view.rules`.

    `base` is "classic" or "family". Each player is dealt `hand_size` cards, from a deck of 52 cards
    and `jokers` jokers. With `upcard`, a card is turned up to set the first trick's suit. With
    `keep_drawing`, a player who has drawn a card that follows suit may choose to draw again.
    `penalty` is the number of cards drawn for a missed call of "Page One". A game that reaches
    `trick_limit` tricks is a tie.
    """

    base: str
    hand_size: int
    jokers: int
    upcard: bool
    keep_drawing: bool
    penalty: int
    trick_limit: int
    # A new option goes last, with the default under which every earlier game was played.

    def __post_init__(self) -> None:
        for option, value in self.options().items():
            _check_option(option, value)

    @property
    def key(self) -> str:
        """The text that identifies these rules in the database and in seeds: JSON, without
        defaults.
        """
        fields = structs.fields(self)
        options = self.options()
        chosen = {f.name: options[f.name] for f in fields if options[f.name] != f.default}
        return msgspec.json.encode(chosen).decode()

    @staticmethod
    def from_key(key: str | bytes) -> "Rules":
        """Return the rules that a `key` stands for.

        They are not checked, because a database may hold rules that `Rules(...)` now refuses.
        """
        rules = structs.replace(CLASSIC)
        for option, value in msgspec.json.decode(key).items():
            if option not in Rules.__struct_fields__:
                raise RulesError(
                    f"These games use the rule {option!r}, which this version of the arena does "
                    "not know. Upgrade the arena."
                )
            structs.force_setattr(rules, option, value)
        return rules

    @property
    def max_players(self) -> int:
        return MAX_PLAYERS if self.base == "classic" else 5

    @property
    def deck_size(self) -> int:
        return 52 + self.jokers

    @property
    def name(self) -> str:
        """The name of the base rule set, such as "classic", and any options that differ from it."""
        base = RULE_SETS.get(self.base, CLASSIC).options()
        base["base"] = self.base
        changes = [f"{k}={str(v).lower()}" for k, v in self.options().items() if v != base[k]]
        return f"{self.base} ({', '.join(changes)})" if changes else self.base

    def options(self) -> dict[str, Any]:
        return structs.asdict(self)

    def check_table(self, players: int) -> None:
        """Raise `RulesError` if these rules cannot seat this many players, or deal to them."""
        if not MIN_PLAYERS <= players <= self.max_players:
            raise RulesError(
                f"The {self.base} rules seat {MIN_PLAYERS} to {self.max_players} players, "
                f"not {players}. Choose a number in that range."
            )
        needed = players * self.hand_size + self.upcard
        if needed > self.deck_size:
            largest = (self.deck_size - self.upcard) // players
            raise RulesError(
                f"Dealing to {players} players takes {needed} cards, and the deck has "
                f"{self.deck_size}. Use a hand_size of 1 to {largest}, or fewer players."
            )


def _check_option(key: str, value: object) -> None:
    if key == "base":
        if value not in _BASES:
            found = "it is missing" if value is None else f"not {value!r}"
            raise RulesError(f'base must be "classic" or "family": {found}.')
    elif key in _SWITCHES:
        if not isinstance(value, bool):
            raise RulesError(f"{key} must be true or false, without quotes, not {value!r}.")
    elif key in _NUMBERS:
        allowed = _NUMBERS[key]
        if type(value) is not int or value not in allowed:
            bare = ", without quotes" if isinstance(value, str) else ""
            span = f"from {allowed[0]} to {allowed[-1]}{bare}"
            raise RulesError(f"{key} must be a whole number {span}, not {value!r}.")
    else:
        known = Rules.__struct_fields__
        raise RulesError(
            f"{key!r} is not an option.{suggestion(key, known)} The options are: "
            f"{', '.join(known)}."
        )


CLASSIC: Final = Rules(
    "classic", hand_size=4, jokers=1, upcard=False, keep_drawing=False, penalty=5, trick_limit=200
)
FAMILY: Final = Rules(
    "family", hand_size=5, jokers=2, upcard=True, keep_drawing=True, penalty=0, trick_limit=200
)
RULE_SETS: Final = {"classic": CLASSIC, "family": FAMILY}


def house_rules(options: Mapping[str, Any]) -> Rules:
    """Return the card game's rules named by `options["base"]`, changed by the other `options`."""
    changes = dict(options)
    base = changes.pop("base", None)
    for key, value in changes.items():
        _check_option(key, value)
    if isinstance(base, str) and base.strip().lower() in _BASES:
        base = base.strip().lower()
    _check_option("base", base)
    return structs.replace(RULE_SETS[base], **changes)
