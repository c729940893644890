"""What an organiser decides. It is stored, so a restart needs no options."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.rules import CLASSIC, Rules
from arena.records.limits import Limits
from arena.records.tomlfile import chosen_rules
from arena.runs.conditions import DEFAULT_BOTS, Conditions, check_text
from arena.text import clipped

DEFAULT_GAME_TIME: Final = 10.0  # seconds
_TIME: Final = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?"
    r"(?:(Z|[+-]\d\d(?::?\d\d)?)|(UTC|GMT|\w+/[\w/+-]+))?",
    re.IGNORECASE,
)


class Settings(Struct, frozen=True, kw_only=True):
    title: str = "Page One contest"
    closes: datetime | None = None
    join_code: str | None = None  # None: by invitation only
    house: tuple[str, ...] = ()

    host: str = "127.0.0.1"
    port: int = 8000
    allow_host: tuple[str, ...] = ()
    public_url: str | None = None
    proxy: str | None = None

    max_upload: int = 10  # megabytes
    uploads_per_hour: int = 60  # of one entrant
    max_entrants: int = 200  # from which the join code admits no more

    rules: Rules = CLASSIC
    players: int = 2
    limits: Limits = Limits(game_time=DEFAULT_GAME_TIME)
    workers: int | None = None
    cluster: str | None = None
    max_time: float = 3600.0  # seconds of the final
    bots: str = str(DEFAULT_BOTS)

    @property
    def closed(self) -> bool:
        return self.closes is not None and self.closes <= datetime.now(UTC)

    @property
    def upload_bytes(self) -> int:
        return self.max_upload << 20

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """By the names of its own fields, of those of its limits, or `trick_limit`."""
        limits = {name: values[name] for name in Limits.__struct_fields__ if name in values}
        own = {name: value for name, value in values.items() if name not in limits}
        own["rules"] = chosen_rules(own.get("rules", self.rules), own.pop("trick_limit", None))
        return structs.replace(self, limits=structs.replace(self.limits, **limits), **own)

    def conditions(self, db: Path) -> Conditions:
        return Conditions(
            bots=Path(self.bots) if Path(self.bots).is_dir() else DEFAULT_BOTS,
            db=db,
            rules=self.rules,
            players=self.players,
            limits=self.limits,
            sandbox="strict",
            workers=self.workers,
            cluster=self.cluster,
        )

    def check(self) -> None:
        self.conditions(Path()).check()
        check_text("--title", self.title)
        check_text("--join-code", self.join_code)
        if not self.host.strip():  # to a socket, an empty address means every network
            raise ArenaError("--host needs an address, such as 127.0.0.1.")
        if self.proxy is not None and not _is_ip_address(self.proxy):
            raise ArenaError("--proxy must be the proxy's IP address, such as 127.0.0.1.")
        if self.public_url is not None and not _is_site_address(self.public_url):
            raise ArenaError(
                "--public-url must be the top of a site, as in https://contest.example.org."
            )


def read_time(text: str) -> datetime:
    """As in `2030-05-17 18:00`, then an offset, a zone's name, or nothing for this host's zone.

    A span such as `2w` is no time: each restart with the same command would move it.
    """
    found = _TIME.fullmatch(" ".join(text.split()))
    try:
        if found is None:
            raise ValueError
        day, hour, rest, offset, zone = found.groups("")
        moment = datetime.fromisoformat(f"{day} {hour:0>2}{rest}{offset.upper()}")
        if zone:
            moment = moment.replace(tzinfo=ZoneInfo(zone) if "/" in zone else UTC)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        raise ArenaError(
            f'{clipped(text, 60)!r} is not a day and a time. Write "2030-05-17 18:00" for this '
            "computer's zone, or add one: UTC, +02:00 or Europe/Berlin."
        ) from None


def time_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _is_ip_address(text: str) -> bool:
    try:
        return str(ip_address(text)) == text  # waitress compares it as text
    except ValueError:
        return False


def _is_site_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    bare = not (parts.path.strip("/") or parts.query or parts.fragment or parts.username)
    return parts.scheme in ("http", "https") and bool(parts.hostname) and bare
