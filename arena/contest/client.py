"""The client for a contest's HTTP API. It submits bots, practises, and fetches games."""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Final, TypeVar
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import httpx
import msgspec
import truststore

from arena.contest.store.accounts import token_in
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.results.kinds import FetchedKind
from arena.results.ratings import Row
from arena.results.store import fetched
from arena.results.store.database import open_database, open_if_any
from arena.results.store.fetched import GamesPage
from arena.results.store.runs import Run
from arena.roster.bundle import Bundle
from arena.runs.field import Field
from arena.runs.listener import Listener, Progress
from arena.text import clipped

_SENT_AS_THEY_ARE: Final = (".zip", ".ipynb", ".tar", ".gz", ".tgz")
_POLL: Final = 0.3  # seconds
_OUTAGE: Final = 60.0  # seconds for which a server may be away while it has our upload
_TIMEOUT: Final = httpx.Timeout(120, connect=15)  # seconds of silence, not for a whole upload

_T = TypeVar("_T")
_Job = dict[str, Any]


class _Refusal(msgspec.Struct):
    error: str


class _Away(ArenaError):
    """The contest's server could not be reached, or is temporarily unable to answer."""


def upload_for(name: str, bots: Path, db_path: Path) -> tuple[str, bytes]:
    """Return the file name and content to upload to a contest.

    `name` is the path of an archive or a notebook, or the name of a bot. A bot is looked up in the
    folder `bots` and in the database at `db_path`.
    """
    path = Path(name)
    if path.suffix.lower() in _SENT_AS_THEY_ARE and path.is_file():
        return path.name, path.read_bytes()
    with open_if_any(db_path) as db:
        field = Field(bots, db)
        return packed(field.bundles[field.add(name)])


def packed(bundle: Bundle) -> tuple[str, bytes]:
    """Return a file name and content for uploading a bot: its only file, or else a zip."""
    if bundle.single_file and len(bundle.files) == 1:
        return bundle.main_file, next(iter(bundle.files.values()))
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        for path, data in bundle.files.items():
            entry = ZipInfo(f"{bundle.name}/{path}")
            entry.create_system = 3  # Unix, without which the mode is not read
            entry.external_attr = (0o100755 if path in bundle.executable else 0o100644) << 16
            archive.writestr(entry, data, ZIP_DEFLATED)
    return f"{bundle.name}.zip", content.getvalue()


class Client:
    """Talks to a contest's site. It uses the system's certificates and any HTTPS_PROXY."""

    def __init__(self, url: str, token: str, flag: str = "--to") -> None:
        """Check the address and the token. `url` may be any page of the contest's site.

        `flag` is the command-line option that gave the address, for use in error messages.
        """
        try:
            parts = urlsplit(url.strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ArenaError(
                f"{flag} must be the contest's address, starting with http:// or https://."
            )
        token = token_in(token).strip("\"'")
        if not re.fullmatch(r"[!-~]+", token):
            raise ArenaError(
                "Put your token in the environment variable ARENA_TOKEN. It is the part of your "
                "private link after the #."
            )
        self.url, self._flag = f"{parts.scheme}://{parts.netloc}/", flag
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def close(self) -> None:
        self._http.close()

    def submit(self, filename: str, content: bytes) -> dict[str, Any]:
        return self._ask(
            "POST", "api/submissions", _Job, files={"file": (filename, BytesIO(content))}
        )

    def practise(self, filename: str, content: bytes, opponent: str) -> dict[str, Any]:
        """Upload a bot for unrated games against `opponent`, and wait for their result."""
        files = {"file": (filename, BytesIO(content))}
        sent = self._ask("POST", "api/practice", _Job, files=files, data={"opponent": opponent})
        *_, last = self.follow(f"api/practice/{sent['id']}")
        return last

    def follow(self, path: str) -> Iterator[dict[str, Any]]:
        """Poll the API `path` of an upload or a practice run, and yield each JSON answer.

        Stop when the upload has been checked, or the practice games have been played.
        """
        heard = monotonic()
        while True:
            try:
                job = self._ask("GET", path, _Job)
            except _Away as error:
                if monotonic() > heard + _OUTAGE:
                    raise ArenaError(
                        f"{error} Your bot has arrived, so see {self.url}me later."
                    ) from None
            else:
                heard = monotonic()
                yield job
                if job["status"] not in ("queued", "checking"):
                    return
            sleep(_POLL)

    def rating(self, submission: Mapping[str, Any], seconds: float) -> Row | None:
        """Wait until the contest's live ranking has ranked `submission`, and return its row.

        After `seconds`, return its provisional row, or None if it has no row yet.
        """
        deadline, bot = monotonic() + seconds, Entrant(submission["name"], submission["version"])
        while True:
            rows = self._ask("GET", "api/ladder", list[Row])
            row = next((row for row in rows if row.entrant == bot), None)
            if (row and not row.provisional) or monotonic() >= deadline:
                return row
            sleep(1)

    def games_after(self, game_id: int | None) -> GamesPage:
        """Return the next page of the entrant's games after the game `game_id`.

        If `game_id` is None, the page describes the contest, and holds no games."""
        query = {} if game_id is None else {"after": game_id}
        return self._ask("GET", "api/games", GamesPage, params=query)

    def _ask(self, method: str, path: str, expected: type[_T], **request: Any) -> _T:
        """Send a request, and return its JSON answer as the type `expected`.

        `request` holds further arguments for httpx. Redirects are refused, to keep the token
        safe."""
        try:
            response = self._http.request(method, self.url + path, **request)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _Away(
                f"Cannot reach {self.url}: {error}. Check {self._flag} and your network. If both "
                "are right, the contest's server may be down, so try again later."
            ) from None
        status = response.status_code
        with suppress(msgspec.DecodeError):
            if response.is_success:
                answer = msgspec.json.decode(response.content, type=expected)
                if not isinstance(answer, dict) or {"id", "status"} <= answer.keys():
                    return answer
            else:
                error_text = msgspec.json.decode(response.content, type=_Refusal).error
                raise (_Away if status >= 500 else ArenaError)(clipped(error_text, 1000))
        if response.has_redirect_location:
            moved = clipped(response.headers["Location"], 200)
            raise ArenaError(
                f"{self.url} has moved to {moved}. Use that address with {self._flag}."
            )
        if status == 413:
            raise ArenaError("The upload is larger than the contest's proxy allows.")
        if status >= 500:
            raise _Away(f"The contest at {self.url} is down (HTTP {status}).")
        raise ArenaError(f"{self.url} is not a contest's site (HTTP {status}). Check {self._flag}.")


def fetch_games(client: Client, db_path: Path, listener: Listener) -> tuple[Run, int]:
    """Download the entrant's new contest games into the local database at `db_path`.

    Return the run that holds them, and how many games were copied.
    """
    contest, copied = client.games_after(None), 0
    with open_database(db_path, "play") as db:
        run = fetched.run_for(db, contest)
        while games := client.games_after(run.kind_as(FetchedKind).last_game).games:
            fetched.add_games(db, run, games)
            copied += len(games)
            listener.progress(Progress(copied, None))
    return run, copied
