"""Gives submitted files the names that their author meant, and finds files that no bot needs."""

import re
from collections import defaultdict
from typing import Final

from msgspec import structs

from arena.roster.contents import MAIN_FILE, MANIFEST, problem_with_path
from arena.uploads.archive import Item
from arena.uploads.encodings import as_text

# What Canvas and browsers add to a name that they have seen before: bot-1.py, bot (2).py.
_UUID: Final = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COPY_MARK: Final = re.compile(
    rf"(?<=.)(?:-{_UUID}|-[0-9]{{1,3}}| ?\([0-9]{{1,3}}\))(?=(?:\.[^.]*)*$)"
)
_SUFFIXES: Final = re.compile(r"(?i)(?<=.)(?:\.py\.txt|\.py\.py|\.tar\.\w+|\.\w{1,10})$")
_NOT_FOR_A_BOT: Final = {
    suffix: reason
    for reason, suffixes in {
        "it is a document, not code": ".pdf .doc .docx .odt .rtf .pages .pptx",
        "it is a web page or online text, not a file of code": ".html .htm",
        "it is a picture or a video": ".png .jpg .jpeg .heic .gif .mp4 .mov",
        "only zip, tar and tar.gz archives are opened": ".rar .7z .tar.xz .tar.bz2",
    }.items()
    for suffix in suffixes.split()
}


def split_suffixes(name: str) -> tuple[str, str]:
    """Split a file name into stem and suffixes: ann.example.tar.gz into ann.example and .tar.gz."""
    found = _SUFFIXES.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


def why_not_for_a_bot(item: Item) -> str | None:
    """Return why a file cannot be part of a bot, such as being a PDF, or None if it can."""
    if problem_with_path("/".join(item.path)):
        return "its name is too long"
    name = item.name.lower()
    return next((why for end, why in _NOT_FOR_A_BOT.items() if name.endswith(end)), None)


def with_fixed_name(item: Item) -> Item:
    """Return the submitted file `item` with its name decoded and fixed, as Bot.py.txt to bot.py."""
    *folders, name = map(as_text, item.path)
    if name.lower().endswith((".py.txt", ".py.py", ".toml.txt")):
        name = name.rpartition(".")[0]
    if name.lower() in (MAIN_FILE, MANIFEST):
        name = name.lower()
    elif name.lower().endswith(".py"):
        name = f"{name[:-3]}.py"
    return structs.replace(item, path=(*folders, name))


def without_copy_marks(items: list[Item], code: bytes) -> list[Item]:
    """Return `items`, oldest first, without the copy marks that Canvas adds to file names.

    A copy mark is a suffix such as the -1 of bot-1.py. Python and TOML files always lose their
    marks, so two of them can get the same name. For other files, the submission's source `code`
    shows whether weights-2.json is a real name or a second upload of weights.json. Two such files
    get the same name only if the code needs that name.
    """
    families = defaultdict(set)
    for item in items:
        families[_forms(item.path[0])[-1]].add(item.path[0])
    names = {top: _meant(top, family, code) for family in families.values() for top in family}
    return [
        structs.replace(item, path=(names[item.path[0]], *item.path[1:]))
        for item in sorted(items, key=lambda item: item.upload)
    ]


def _meant(name: str, family: set[str], code: bytes) -> str:
    """Return the name that the author gave the file `name`, before any copy mark such as -1.

    `family` has the submitted names that differ from `name` only in such marks. Python and TOML
    files lose all their marks. For other files, a name that appears in `code`, the submission's
    source code, is preferred.
    """
    forms = _forms(name)
    if split_suffixes(name)[1].lower().startswith((".py", ".toml")):
        return forms[-1]
    if quoted := next((form for form in forms if _is_quoted(form, code)), None):
        return quoted
    numbered = _is_quoted(f"{forms[-1].partition('.')[0]}-", code)  # as in f"weights-{n}.json"
    if len(family) == 1 and not numbered:
        return forms[-1]
    return forms[max(len(forms) - 2, 0)] if _first_marks_differ(family) else name


def _first_marks_differ(family: set[str]) -> bool:
    return len({_forms(name)[-2:][0] for name in family}) == len(family)


def _is_quoted(name: str, code: bytes) -> bool:
    return name.encode(errors="surrogateescape") in code


def _forms(name: str) -> list[str]:
    """Return `name`, then its shorter forms as each copy mark (the -1 of bot-1.py) is removed."""
    forms = [name]
    while len(forms) <= 5 and (shorter := _COPY_MARK.sub("", forms[-1], count=1)) != forms[-1]:
        forms.append(shorter)
    return forms
