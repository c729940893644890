"""Flags the bots that are the same as a classmate's, a baseline, a sample or the starter."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from hashlib import sha256
from typing import Final

import msgspec
from sqlite_utils import Database

from arena.classroom import store
from arena.classroom.code_reading import CodeFacts, facts_about
from arena.classroom.gradebook import BaselineResult, Gradebook
from arena.records.bots import Entrant
from arena.results.store.deals import logs_of
from arena.results.store.versions import load_bundle
from arena.roster.bundle import UnusableBot
from arena.roster.limited import limited

_FEWEST_DEALS_TO_HOLD: Final = 20  # in fewer, a bot can play like a sample by chance


def flag_copies(db: Database, book: Gradebook) -> None:
    """Record in `book` which other bots each graded bot copies, in its code or in its moves.

    `db` must be writable. This is separate from `gradebook_of`, because it reads every game and the
    results web site does not need it.
    """
    bots = {g.label: g.entry.entrant for g in book.grades if g.entry.entrant} | book.baselines
    facts = _code_facts(db, bots.values())
    code = {label: facts[bot.version] for label, bot in bots.items()}
    choices: dict[str, Hashable] = {}
    mirrors = {name: [name] for name in book.baselines}
    for grade in book.grades:
        if grade.plays:  # bots that crash at once all play alike
            played = {n: _choices(db, r, bots[grade.label]) for n, r in grade.results.items()}
            choices[grade.label] = tuple(played.values())
            for name, (_, mirrors_baseline) in played.items():
                if mirrors_baseline:
                    mirrors[name].append(grade.label)
    same_code = _group_of({label: found.fingerprint for label, found in code.items()})
    same_choices = _group_of(choices)
    mirrored = {label: name for name, labels in mirrors.items() for label in labels[1:]}
    for grade in book.grades:
        if grade.entry.entrant is None:
            continue
        label, twin = grade.label, mirrored.get(grade.label)
        alike = {*same_choices.get(label, ())}
        alike.update(*(labels for labels in mirrors.values() if twin and label in labels))
        grade.same_code = [other for other in same_code[label] if other != label]
        grade.same_choices = sorted(alike - {label})
        grade.copy_of, grade.near_copy_of = code[label].copy_of, code[label].near_copy_of
        grade.is_unread = code[label].unread
        if twin and book.run.deals >= _FEWEST_DEALS_TO_HOLD and code[twin].copy_of:
            grade.near_copy_of = grade.near_copy_of or code[twin].near_copy_of


def _code_facts(db: Database, bots: Iterable[Entrant]) -> dict[str, CodeFacts]:
    """Return the code fingerprint and any copied sample bot for each of `bots`, by version.

    Results are cached in `db`, so each version's code is read only once. The reading runs under
    resource limits.
    """
    by_version = {bot.version: bot for bot in bots}
    known, found = store.load_code_facts(db, by_version), {}
    for version in by_version.keys() - known.keys():
        bundle = load_bundle(db, by_version[version])
        try:
            found[version] = limited(bundle.name, facts_about, bundle)
        except UnusableBot:
            found[version] = CodeFacts(bundle.digest.encode(), unread=True)
    if found:
        store.save_code_facts(db, found)
    return known | found


def _choices(db: Database, result: BaselineResult, bot: Entrant) -> tuple[bytes, bool]:
    """Return a hash of the games of `bot` in `result`, and whether it moved like its opponent.

    The opponent is the baseline bot that `result` is about.
    """
    lineup = result.table.lineup
    logs = logs_of(db, result.table, result.deals, lineup.index(bot))
    digest, mirrors = sha256(), True
    # If it plays as the baseline does, where it sits makes no difference to a deal.
    for rotations in zip(*[logs] * len(lineup), strict=True):
        digest.update(msgspec.msgpack.encode(rotations))
        mirrors = mirrors and len(set(rotations)) == 1
    return digest.digest(), mirrors


def _group_of(keys: Mapping[str, Hashable]) -> dict[str, list[str]]:
    """Group bots by equal values in `keys`, and return each bot's group as sorted labels.

    Both `keys` and the result are indexed by the bots' labels.
    """
    alike = defaultdict(list)
    for label in sorted(keys):
        alike[keys[label]].append(label)
    return {label: alike[key] for label, key in keys.items()}
