"""Adds the files that the manual links to outside docs/, such as examples, to the built site.

The links then work both in the repository and on the site, and MkDocs checks them all.
"""

import os
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
OUTSIDE = "repository"  # the site's folder for those files
IN_THE_MENU = ("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "protocol/README.md")
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+(?=[#)])")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = [*DOCS.rglob("*.md"), *(ROOT / name for name in IN_THE_MENU)]
    seen = set()
    while waiting:
        path = waiting.pop()
        if path in seen or not path.exists():
            continue
        seen.add(path)
        if path.is_relative_to(DOCS) and path.suffix != ".md":
            continue
        text = markdown_of(path)
        waiting += [target_of(path, link) for link in LINK.findall(text) if is_prose(path)]
        if not path.is_relative_to(DOCS):
            files.append(File.generated(config, address_of(path), content=text))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    address = page.file.src_uri
    top, _, rest = address.partition("/")
    path = ROOT / rest if top == OUTSIDE else DOCS / address
    if not path.exists():  # a page that shows code
        return markdown

    def on_the_site(link: re.Match[str]) -> str:
        target = address_of(target_of(path, link[0]))
        return posixpath.relpath(target, posixpath.dirname(address) or ".")

    return LINK.sub(on_the_site, markdown)


def is_prose(path: Path) -> bool:
    return path.suffix == ".md"


def target_of(page: Path, link: str) -> Path:
    return Path(os.path.normpath(page.parent / link))


def address_of(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"{OUTSIDE}/{path.relative_to(ROOT).as_posix()}{'' if is_prose(path) else '.md'}"


def markdown_of(path: Path) -> str:
    """Return a Markdown file as it is, and any other file or folder as a page of code."""
    if is_prose(path):
        return path.read_text(encoding="utf-8")
    parts = [f"# `{path.relative_to(ROOT).as_posix()}`"]
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file() and b"\0" not in (content := file.read_bytes()):
            parts += [f"## `{file.name}`"] if path.is_dir() else []
            parts.append(f"````{file.suffix[1:]}\n{content.decode()}\n````")
    return "\n\n".join(parts)
