"""Where each page lies. The paths are the same in a folder and on the live server."""

import re
import unicodedata
from hashlib import blake2b
from typing import Final

_LONGEST: Final = 40
_PLAIN: Final = re.compile(r"[a-z0-9]+([-_][a-z0-9]+)*")
_RESERVED: Final = re.compile(r"index|con|prn|aux|nul|(com|lpt)\d")  # by web hosts and by Windows


def bot_path(name: str) -> str:
    """Safe in any URL and file system, those that ignore case included, and the same every week.

    Only a name that had to be changed gets `--` and a hash, so two names never share a path.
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
