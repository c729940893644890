"""Who may submit. A token is the only credential, and only its hash is stored."""

import secrets
from collections.abc import Iterable
from hashlib import sha256
from hmac import compare_digest
from typing import Protocol
from unicodedata import normalize

from msgspec import Struct
from sqlite_utils import Database

from arena.contest import names, store
from arena.contest.refusals import Closed, Refused
from arena.contest.settings import Settings
from arena.errors import ArenaError
from arena.results.store.database import writing
from arena.roster.discover import sample_paths
from arena.runs.conditions import MAX_BOTS
from arena.text import suggestion


class Account(Struct, frozen=True):
    """An entrant. Its bot has the same name."""

    id: int
    name: str
    house: bool
    revoked: bool
    token_hash: str | None
    listed_as: str | None


class Invitation(Struct, frozen=True):
    """The fields are the JSON keys and CSV columns of `arena contest invite`."""

    name: str
    token: str
    link: str


def all_accounts(db: Database) -> list[Account]:
    return _select(db, "1")


def _hash_of(token: str) -> str:
    """A token is random and long, so it needs no salt and no slow hash."""
    return sha256(token.strip().encode(errors="replace")).hexdigest()


def with_token(db: Database, token: str) -> Account | None:
    return next(iter(_select(db, "token_hash = ?", _hash_of(token))), None)


def token_in(typed: str) -> str:
    """People paste the whole link as often as the token."""
    return typed.rpartition("#")[2].strip()


def is_join_code(settings: Settings, typed: str) -> bool:
    """Case does not matter, since phones capitalise what is typed."""
    code, typed = (
        _hash_of(normalize("NFKC", text).casefold()) for text in (settings.join_code or "", typed)
    )
    return settings.join_code is not None and compare_digest(code, typed)


def join(db: Database, typed: str) -> Invitation:
    """For someone who has given the join code."""
    name = names.checked(typed)
    with writing(db):
        settings = store.load(db).settings
        if settings.closed:
            raise Closed("The contest has closed.")
        if db.table("accounts").count_where("NOT revoked") >= settings.max_entrants:
            raise Closed("The contest is full. Ask its organiser for an invitation.")
        if names.lookalike(name, sample_paths()):
            raise Refused(f"The name {name} is kept for a sample bot. Choose another.")
        return new_token(db, _add(db, name))


def invite(db: Database, typed: Iterable[str]) -> list[Invitation]:
    """All or none. Someone who has an account gets a new token, which voids the old one."""
    invited = []
    with writing(db):
        for name in dict.fromkeys(map(_checked_for_organiser, typed)):
            known = _select(db, "name = ? AND NOT house", name)
            invited.append(new_token(db, known[0] if known else _add(db, name)))
    return invited


class ListedPerson(Protocol):
    """A person on a class list, as far as a contest needs to know them."""

    @property
    def id(self) -> str: ...

    @property
    def title(self) -> str: ...


def invite_class(db: Database, people: Iterable[ListedPerson]) -> list[Invitation]:
    """Only those who are new, so that a longer list voids nobody's token."""
    invited = []
    with writing(db):
        known, seen = all_accounts(db), list[str]()
        for person in people:
            key = person.id or person.title
            seen.append(key)
            listed_as = f"{key} {seen.count(key)}"
            if any(account.listed_as == listed_as for account in known):
                continue
            name = names.fitted(person.title, ())
            if by_name := _select(db, "name = ? AND listed_as IS NULL AND NOT house", name):
                db.table("accounts").update(by_name[0].id, {"listed_as": listed_as})
                continue
            name = names.fitted(person.title, (account.name for account in known))
            known.append(_add(db, name, listed_as=listed_as))
            invited.append(new_token(db, known[-1]))
    return invited


def new_token(db: Database, account: Account) -> Invitation:
    token = secrets.token_hex(20)
    with writing(db):
        db.table("accounts").update(account.id, {"token_hash": _hash_of(token), "revoked": False})
    return Invitation(account.name, token, link(store.load(db).url, token))


def link(site: str, token: str) -> str:
    """Browsers never send what follows the #, so no server's or proxy's log can hold it."""
    return f"{site}enter#{token}"


def revoke(db: Database, name: str) -> Account:
    """Its token is void and its bot leaves the ladder. Its versions wait for a new invitation."""
    known = {account.name: account for account in all_accounts(db)}
    account = known.get(name) or known.get(names.lookalike(name, known) or "")
    if account is None:
        raise ArenaError(
            f"No entrant is called {name!r}.{suggestion(name, known)} "
            "`arena contest entrants` lists them."
        )
    with writing(db):
        db.table("accounts").update(account.id, {"token_hash": None, "revoked": True})
    return account


def dismiss_house(db: Database) -> None:
    with writing(db):
        db.execute("UPDATE accounts SET revoked = 1 WHERE house")


def house_account(db: Database, typed: str) -> Account:
    name = _checked_for_organiser(typed)
    with writing(db):
        known = _select(db, "name = ? AND house", name)
        account = known[0] if known else _add(db, name, house=True)
        db.table("accounts").update(account.id, {"revoked": False})
    return account


def _checked_for_organiser(typed: str) -> str:
    try:
        return names.checked(typed)
    except Refused as error:
        raise Refused(f"{typed[:80]!r} cannot be a name. {error}") from None


def _add(db: Database, name: str, *, house: bool = False, listed_as: str | None = None) -> Account:
    taken = [account.name for account in all_accounts(db)]
    if len(taken) >= MAX_BOTS:
        raise Closed(f"A contest has at most {MAX_BOTS:,} entrants.")
    if other := names.lookalike(name, taken):
        why = "is taken" if other == name else f"looks too much like {other}"
        raise Refused(f"The name {name} {why}. Choose another.")
    row = {"name": name, "house": house, "revoked": False, "listed_as": listed_as}
    return _select(db, "id = ?", db.table("accounts").insert(row).last_rowid)[0]


def _select(db: Database, condition: str, *values: object) -> list[Account]:
    rows = db.execute(
        "SELECT id, name, house, revoked, token_hash, listed_as FROM accounts "
        f"WHERE {condition} ORDER BY id",
        values,
    )
    return [
        Account(id, name, bool(house), bool(out), *rest) for id, name, house, out, *rest in rows
    ]
