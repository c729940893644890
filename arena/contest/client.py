"""An entrant's side of the API: sends a bot, and follows its check."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Final
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec
import urllib3

from arena.contest.accounts import token_in
from arena.errors import ArenaError
from arena.results.store.database import open_if_any
from arena.roster.bundle import Bundle
from arena.runs.field import Field
from arena.text import clipped

_SENT_AS_THEY_ARE: Final = (".zip", ".ipynb", ".tar", ".gz", ".tgz")
_POLL: Final = 0.3  # seconds
_OUTAGE: Final = 60.0  # seconds for which a server may be away while it has our upload
_TIMEOUT: Final = urllib3.Timeout(connect=15, read=120)


class _Away(ArenaError):
    """The server did not answer, or not for itself."""


def upload_for(name: str, bots: Path, db_path: Path) -> tuple[str, bytes]:
    """A file's name and content, for an archive, a notebook or a bot by any of its names."""
    path = Path(name)
    if path.suffix.lower() in _SENT_AS_THEY_ARE and path.is_file():
        return path.name, path.read_bytes()
    with open_if_any(db_path) as db:
        field = Field(bots, db)
        return packed(field.bundles[field.add(name)])


def packed(bundle: Bundle) -> tuple[str, bytes]:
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
    def __init__(self, url: str, token: str) -> None:
        """`url` may be that of any page of the site."""
        try:
            parts = urlsplit(url.strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ArenaError("--to must be the contest's address, as in https://example.org.")
        token = token_in(token).strip("\"'")
        if not re.fullmatch(r"[!-~]+", token):
            raise ArenaError(
                "Put your token in the environment variable ARENA_TOKEN. It is the part of your "
                "private link after the #."
            )
        self.url = f"{parts.scheme}://{parts.netloc}/"
        self._http = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {token}"}, retries=False, timeout=_TIMEOUT
        )

    def send(self, filename: str, content: bytes) -> dict[str, Any]:
        return self._ask("POST", "api/submissions", fields={"file": (filename, content)})

    def submission(self, id: int) -> dict[str, Any]:
        return self._ask("GET", f"api/submissions/{id}")

    def follow(self, id: int) -> Iterator[dict[str, Any]]:
        """The submission again and again, until its check has ended."""
        heard = monotonic()
        while True:
            try:
                submission = self.submission(id)
            except _Away as error:
                if monotonic() > heard + _OUTAGE:
                    raise ArenaError(f"{error} It has your upload: see {self.url}me.") from None
            else:
                heard = monotonic()
                yield submission
                if submission["status"] not in ("queued", "checking"):
                    return
            sleep(_POLL)

    def _ask(self, method: str, path: str, **body: Any) -> dict[str, Any]:
        """A redirection is not followed, since the token would go along."""
        try:
            response = self._http.request(method, self.url + path, **body)
        except urllib3.exceptions.HTTPError as error:
            why = error.__cause__ or error
            raise _Away(f"Cannot reach {self.url}: {why}. Check --to and your network.") from None
        try:
            answer = msgspec.json.decode(response.data, type=dict[str, Any])
        except msgspec.DecodeError:
            answer = {}
        if response.status in (200, 202) and {"id", "status"} <= answer.keys():
            return answer
        if "error" in answer and response.status < 500:
            raise ArenaError(clipped(str(answer["error"]), 1000))
        if moved := response.get_redirect_location():
            raise ArenaError(f"{self.url} has moved to {clipped(moved, 200)}. Give that to --to.")
        if response.status == 413:
            raise ArenaError("The upload is larger than the contest's proxy allows.")
        if response.status >= 500:
            raise _Away(f"The contest at {self.url} is down (HTTP {response.status}).")
        raise ArenaError(f"{self.url} is no contest's site (HTTP {response.status}). Check --to.")
