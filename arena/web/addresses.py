"""The path of each page. Paths are the same in a report's folder and on the live server."""

import re
import unicodedata
from hashlib import blake2b
from typing import Final

_LONGEST: Final = 40
_PLAIN: Final = re.compile(r"[a-z0-9]+([-_][a-z0-9]+)*")
_RESERVED: Final = re.compile(r"index|con|prn|aux|nul|(com|lpt)\d")  # by web hosts or Windows


def bot_path(name: str) -> str:
    """Return the path of a bot's page, which depends only on the bot's name.

    The path is safe in any URL and on any file system, even one that ignores case. A name that has
    to be changed for this gets `--` and a hash, so two names never share a path.
    """
    if len(name) <= _LONGEST and _PLAIN.fullmatch(name) and not _RESERVED.fullmatch(name):
        return f"bot/{name}.html"
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    readable = "-".join(re.findall("[a-z0-9]+", letters))[:_LONGEST].rstrip("-") or "bot"
    digest = blake2b(name.encode(errors="surrogatepass"), digest_size=6).hexdigest()
    return f"bot/{readable}--{digest}.html"


def game_path(game_id: int) -> str:
    return f"game/{game_id}.html"


def run_path(run_id: int) -> str:
    return f"run/{run_id}.html"
