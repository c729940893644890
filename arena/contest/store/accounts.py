"""The people and house bots of a contest. A token is the only credential, and is stored hashed."""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from hmac import compare_digest
from typing import NamedTuple
from unicodedata import normalize

from msgspec import Struct
from sqlite_utils import Database

from arena.contest import names, store
from arena.contest.refusals import Closed, Refused
from arena.contest.settings import Settings
from arena.errors import ArenaError
from arena.results.leaderboard import refresh_ratings
from arena.results.store import runs
from arena.results.store.database import writing
from arena.roster.discover import sample_paths
from arena.runs.conditions import MAX_BOTS
from arena.text import suggestion


class Account(Struct, frozen=True):
    """A contest's account for an entrant, or for one of the organiser's own (house) bots.

    An entrant's bot has the entrant's name.
    """

    id: int
    name: str
    house: bool
    revoked: bool
    token_hash: str | None
    listed_as: str | None  # the ID (or else the name) on the class list, numbered by `_numbered`
    listed_name: str | None  # the name that the organiser invited, numbered in the same way


class Invitation(Struct, frozen=True):
    """An entrant's private sign-in link.

    The fields are the JSON keys and CSV columns of `arena contest invite`.
    """

    name: str
    token: str
    link: str
    listed_name: str = ""  # these three come from a class list
    id: str = ""
    email: str = ""


class ListedPerson(NamedTuple):
    """One row of a class list. The ID and the email address may be empty."""

    name: str
    id: str
    email: str


def all_accounts(db: Database) -> list[Account]:
    return _select(db, "1")


def house_names(db: Database) -> list[str]:
    return [account.name for account in _select(db, "house")]


def with_token(db: Database, token: str) -> Account | None:
    return next(iter(_select(db, "token_hash = ?", _hash_of(token))), None)


def token_in(typed: str) -> str:
    """Return the sign-in token in `typed`, which is the token or a whole link that contains it."""
    return typed.rpartition("#")[2].strip()


def is_join_code(settings: Settings, typed: str) -> bool:
    """Return whether `typed` is the code that lets people join the contest.

    Case is ignored, since phones add capitals.
    """
    code, typed = (
        _hash_of(normalize("NFKC", text).casefold()) for text in (settings.join_code or "", typed)
    )
    return settings.join_code is not None and compare_digest(code, typed)


def join(db: Database, typed: str, browser_secret: str) -> str:
    """Create an account with the name `typed`, and return its token.

    The caller must have checked the join code. The token is derived from the name and
    `browser_secret`. So if a double click sends the form twice, the second request gets the same
    account."""
    name = names.checked(typed)
    token = _hash_of(f"{browser_secret} {name}")[:40]
    with writing(db):
        if with_token(db, token):
            return token
        settings = store.load(db).settings
        if settings.closed:
            raise Closed("The contest has closed.")
        if len(_select(db, "NOT revoked AND NOT house")) >= settings.max_entrants:
            raise Closed("The contest is full. Ask its organiser for an invitation.")
        if names.lookalike(name, sample_paths()):
            raise Refused(f"The name {name} is reserved for a sample bot. Choose another.")
        db.table("accounts").update(_add(db, name).id, {"token_hash": _hash_of(token)})
    return token


def invite(db: Database, typed: Iterable[str]) -> list[Invitation]:
    """Give each entrant named in `typed` a new sign-in token, in place of any old one.

    Entrants whom the organiser had revoked are admitted again.
    """
    invited = []
    with writing(db):
        for name in dict.fromkeys(map(_checked_for_organiser, typed)):
            known = _select(db, "name = ?", name)
            account = known[0] if known else _add(db, name, listed_name=f"{name} 1")
            if account.house and not account.revoked:
                raise Refused(f"{name} is a house bot. Give the entrant another name.")
            _set_revoked(db, account, revoked=False)
            invited.append(Invitation(name, "", "") if account.house else _new_token(db, account))
    return invited


def invite_class(db: Database, people: Sequence[ListedPerson]) -> list[Invitation]:
    """Invite the people on a class list who have no account yet. Nobody's token is replaced."""
    invited = []
    keys = _numbered(person.id or person.name for person in people)
    with writing(db):
        accounts = _select(db, "NOT house")
        by_key = {account.listed_as: account for account in accounts if account.listed_as in keys}
        unclaimed = [account for account in accounts if account.listed_as not in keys]
        for person, key, name in zip(people, keys, _numbered(p.name for p in people), strict=True):
            account = by_key.get(key) or _claim(unclaimed, person, name)
            if account is None:
                taken = (other.name for other in all_accounts(db))
                account = _add(db, names.fitted(person.name, taken))
                invited.append(_new_token(db, account, person))
            listed_as = key if person.id else account.listed_as or key
            db.table("accounts").update(account.id, {"listed_as": listed_as, "listed_name": name})
    return invited


def link(site: str, token: str) -> str:
    """Return the link that signs an entrant in to the contest at the URL `site`.

    `token` comes after a "#". Browsers never send that part, so no server's log can hold it.
    """
    return f"{site}enter#{token}"


def revoke(db: Database, name: str) -> Account:
    """Cancel the sign-in token of the entrant `name`, and take their bot out of the contest."""
    known = {account.name: account for account in all_accounts(db)}
    account = known.get(name) or known.get(names.lookalike(name, known) or "")
    if account is None:
        raise ArenaError(
            f"No entrant is called {name!r}.{suggestion(name, known)} "
            "`arena contest entrants` lists them."
        )
    with writing(db):
        db.table("accounts").update(account.id, {"token_hash": None})
        _set_revoked(db, account, revoked=True)
    return account


def house_account(db: Database, typed: str) -> Account:
    """Return the account of the organiser's own bot that is named `typed`. Create it if needed."""
    name = _checked_for_organiser(typed)
    with writing(db):
        known = _select(db, "name = ? AND house", name)
        return known[0] if known else _add(db, name, house=True)


def _claim(unclaimed: list[Account], person: ListedPerson, counted_name: str) -> Account | None:
    """Remove the account of `person` from `unclaimed` and return it, or None if there is none.

    The match is by name, for a class list that has gained or lost its IDs. `counted_name` is the
    person's name with a number that tells namesakes apart, as in "Ann 2"."""
    for account in unclaimed:
        listed_by_name = account.listed_as in (None, counted_name)
        if person.id and not listed_by_name:
            continue  # the account has another ID, so it belongs to a namesake
        if counted_name in (account.listed_name, account.listed_as) or (
            account.listed_as and not account.listed_name and account.name == person.name
        ):
            unclaimed.remove(account)
            return account
    return None


def _numbered(texts: Iterable[str]) -> list[str]:
    """Return each text with a number after it, so that two "Ann" become "Ann 1" and "Ann 2"."""
    seen, result = Counter[str](), []
    for text in texts:
        seen[text] += 1
        result.append(f"{text} {seen[text]}")
    return result


def _set_revoked(db: Database, account: Account, *, revoked: bool) -> None:
    """Revoke or restore an account, and update the results of the contest's runs.

    A revoked bot leaves every run. A restored bot gets its place back in the finished runs.
    """
    if account.revoked == revoked:
        return
    db.table("accounts").update(account.id, {"revoked": revoked})
    changed = [r for r in runs.list_runs(db) if r.kind.is_contest and (revoked or r.finished)]
    for run in changed:
        for entry in runs.entries_of(db, run):
            if entry.entrant and entry.name == account.name:
                runs.set_dismissed(db, run, entry.entrant, dismissed=revoked)
    for run in changed[-1:]:
        refresh_ratings(db, run.rules, run.players)


def _new_token(db: Database, account: Account, person: ListedPerson | None = None) -> Invitation:
    token = secrets.token_hex(20)
    db.table("accounts").update(account.id, {"token_hash": _hash_of(token)})
    return Invitation(account.name, token, link(store.load(db).url, token), *person or ())


def _hash_of(token: str) -> str:
    """Return a token's hash. A token is random and long, so it needs no salt and no slow hash."""
    return sha256(token.strip().encode(errors="replace")).hexdigest()


def _checked_for_organiser(typed: str) -> str:
    try:
        return names.checked(typed)
    except Refused as error:
        raise Refused(f"{typed[:80]!r} cannot be a name. {error}") from None


def _add(
    db: Database, name: str, *, house: bool = False, listed_name: str | None = None
) -> Account:
    taken = [account.name for account in all_accounts(db)]
    if len(taken) >= MAX_BOTS:
        raise Closed(f"A contest can have at most {MAX_BOTS:,} entrants.")
    if other := names.lookalike(name, taken):
        why = "is taken" if other == name else f"looks too much like {other}"
        raise Refused(f"The name {name} {why}. Choose another.")
    row = {"name": name, "house": house, "revoked": False, "listed_name": listed_name}
    return _select(db, "id = ?", db.table("accounts").insert(row).last_rowid)[0]


def _select(db: Database, condition: str, *values: object) -> list[Account]:
    rows = db.execute(
        "SELECT id, name, house, revoked, token_hash, listed_as, listed_name FROM accounts "
        f"WHERE {condition} ORDER BY id",
        values,
    )
    return [
        Account(id, name, bool(house), bool(out), *rest) for id, name, house, out, *rest in rows
    ]
