"""The options that an organiser sets. They are stored, so a restart needs none of them."""

import re
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Final
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Struct

from arena.errors import ArenaError
from arena.game.rules import CLASSIC, Rules
from arena.records.limits import Limits
from arena.records.options import DURATION, Option, check_options, check_text
from arena.runs.conditions import (
    BOTS_FOLDER,
    CLUSTER,
    DEFAULT_BOTS,
    MAX_BOTS,
    PLAYERS,
    RULES,
    WORKERS,
    Conditions,
)
from arena.text import clipped

MAX_UPLOAD: Final = 64  # megabytes
NEED_A_RESTART: Final = ("host", "port", "allow_host", "public_url", "proxy")
"""The options that take effect only when the server is restarted."""

_TIME: Final = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?"
    r"(?:(Z|[+-]\d\d(?::?\d\d)?)|(UTC|GMT|\w+/[\w/+-]+))?",
    re.IGNORECASE,
)


def read_time(text: str) -> datetime:
    """Read a time such as `2030-05-17 18:00`, followed by an offset, a zone's name or nothing.

    A span such as `2w` is refused, because each restart with the same command would move it.
    """
    found = _TIME.fullmatch(" ".join(text.split()))
    try:
        if found is None:
            raise ValueError
        day, hour, rest, offset, zone = found.groups("")
        moment = datetime.fromisoformat(f"{day} {hour:0>2}{rest}{offset.upper()}")
        if zone:
            moment = moment.replace(tzinfo=ZoneInfo(zone) if "/" in zone else UTC)
        first, second = (moment.replace(fold=fold).timestamp() for fold in (0, 1))
        in_utc = datetime.fromtimestamp(first, UTC)
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        raise ArenaError(
            f'{clipped(text, 60)!r} is not a day and a time. Write "2030-05-17 18:00" for this '
            "computer's time zone, or add a zone such as UTC, +02:00 or Europe/Berlin."
        ) from None
    if first != second:
        problem = "happens twice" if first < second else "does not exist"
        raise ArenaError(
            f"{clipped(text, 60)} {problem}, because the clocks change for daylight saving that "
            "night. Choose another time, or give an offset such as +02:00."
        )
    return in_utc


def _check_host(flag: str, host: str) -> None:
    if not host.strip():  # to a socket, an empty address means every network
        raise ArenaError(f"{flag} needs an address, such as 127.0.0.1.")


def _check_proxy(flag: str, address: str) -> None:
    if not _is_ip_address(address):
        raise ArenaError(f"{flag} must be the proxy's IP address, such as 127.0.0.1.")


def _check_public_url(flag: str, url: str) -> None:
    if not _is_site_address(url):
        raise ArenaError(
            f"{flag} must be an address without a path, as in https://contest.example.org."
        )


class Settings(Struct, frozen=True, kw_only=True):
    """The options of `arena contest serve` and `arena contest set`."""

    title: Annotated[str, Option("The contest's name.", "TEXT", check=check_text)] = (
        "Page One contest"
    )
    closes: Annotated[
        datetime | None,
        Option(
            'When entries close and the final starts, as in "2030-05-17 18:00". You '
            "may add a zone.",
            "TIME",
            parse=lambda text: read_time(text) if text else None,
        ),
    ] = None
    join_code: Annotated[
        str | None,
        Option(
            "Anyone who knows this text can sign up.",
            "TEXT",
            default_text="by invitation only",
            check=check_text,
        ),
    ] = None
    house: Annotated[
        tuple[str, ...], Option("A bot of your own to put on the ladder. Repeatable.", "BOT")
    ] = ()

    host: Annotated[
        str,
        Option(
            "The address to listen on. 0.0.0.0 lets other computers connect.",
            "ADDRESS",
            check=_check_host,
        ),
    ] = "127.0.0.1"
    port: Annotated[int, Option("The port to listen on. 0 picks a free port.", "N", (0, 65535))] = (
        8000
    )
    allow_host: Annotated[
        tuple[str, ...], Option("Another host name of the site. Repeatable.", "NAME")
    ] = ()
    public_url: Annotated[
        str | None,
        Option(
            "The address that visitors use, if there is a proxy.", "URL", check=_check_public_url
        ),
    ] = None
    proxy: Annotated[
        str | None,
        Option(
            "The IP address of that proxy. Its header X-Forwarded-For is trusted.",
            "ADDRESS",
            check=_check_proxy,
        ),
    ] = None

    max_upload: Annotated[
        int, Option("The largest upload, in megabytes.", "MB", (1, MAX_UPLOAD))
    ] = 10
    max_storage: Annotated[
        int,
        Option(
            "Megabytes of unpacked bots that are kept for each entrant. One bot may use half.",
            "MB",
            (2, 1024),
        ),
    ] = 50
    uploads_per_hour: Annotated[
        int, Option("How often one entrant may upload in an hour.", "N", (1, 10_000))
    ] = 60
    practices_per_hour: Annotated[
        int, Option("How often one entrant may practise in an hour.", "N", (1, 10_000))
    ] = 120
    max_entrants: Annotated[
        int, Option("The most entrants who can sign up with the join code.", "N", (1, MAX_BOTS))
    ] = 200

    players: Annotated[int, PLAYERS] = 2
    rules: Annotated[Rules, RULES] = CLASSIC
    limits: Limits = Limits(game_time=1.0, increment=0.01)
    max_time: Annotated[float, Option("The longest time that the final plays.", DURATION)] = (
        8 * 3600.0
    )
    workers: Annotated[int | None, WORKERS] = None
    cluster: Annotated[str | None, CLUSTER] = None
    bots: Annotated[str, BOTS_FOLDER] = str(DEFAULT_BOTS)

    @property
    def closed(self) -> bool:
        return self.closes is not None and self.closes <= datetime.now(UTC)

    @property
    def upload_bytes(self) -> int:
        return self.max_upload << 20

    @property
    def storage_bytes(self) -> int:
        return self.max_storage << 20

    def conditions(self, db: Path) -> Conditions:
        """Return the game rules, table size and bot limits for the contest's games.

        `db` is the database in which the games are stored.
        """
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
        """Raise `ArenaError` if an option has a value that is not allowed."""
        self.rules.check_table(self.players)
        check_options(self)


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
