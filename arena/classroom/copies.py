"""Flags the bots that are the same as a classmate's, a baseline, a sample or the starter."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from hashlib import sha256

import msgspec
from sqlite_utils import Database

from arena.classroom.gradebook import BaselineResult, Gradebook
from arena.records.bots import Entrant
from arena.results.store.deals import logs_of
from arena.results.store.versions import load_bundle
from arena.roster.handouts import handouts
from arena.roster.likeness import fingerprint


def flag_copies(db: Database, book: Gradebook) -> None:
    """Apart from `gradebook_of`, as it reads every game's events and the site has no use for it."""
    bots = {g.label: g.entry.entrant for g in book.grades if g.entry.entrant} | book.baselines
    code = {label: fingerprint(load_bundle(db, bot)) for label, bot in bots.items()}
    choices: dict[str, Hashable] = {}
    mirrors = {name: {name} for name in book.baselines}
    for grade in book.grades:
        if grade.plays:  # bots that crash at once all play alike
            played = {n: _choices(db, r, bots[grade.label]) for n, r in grade.results.items()}
            choices[grade.label] = tuple(played.values())
            for name, (_, mirrors_baseline) in played.items():
                if mirrors_baseline:
                    mirrors[name].add(grade.label)
    same_code, same_choices = _groups(code), [*_groups(choices), *mirrors.values()]
    for grade in book.grades:
        if grade.entry.entrant is None:
            continue
        grade.same_code = _company(grade.label, same_code)
        grade.same_choices = _company(grade.label, same_choices)
        grade.copy_of = handouts().get(code[grade.label])


def _choices(db: Database, result: BaselineResult, bot: Entrant) -> tuple[bytes, bool]:
    """A hash of all that happened, and whether the bot played just as the baseline does."""
    lineup = result.table.lineup
    logs = logs_of(db, result.table, result.deals, lineup.index(bot))
    digest, mirrors = sha256(), True
    # If it plays as the baseline does, where it sits makes no difference to a deal.
    for rotations in zip(*[logs] * len(lineup), strict=True):
        digest.update(msgspec.msgpack.encode(rotations))
        mirrors = mirrors and len(set(rotations)) == 1
    return digest.digest(), mirrors


def _groups(keys: Mapping[str, Hashable]) -> list[set[str]]:
    alike = defaultdict(set)
    for label, key in keys.items():
        alike[key].add(label)
    return list(alike.values())


def _company(label: str, groups: list[set[str]]) -> list[str]:
    return sorted({other for group in groups if label in group for other in group} - {label})
