"""The options that `arena report` and `arena serve` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from arena.cli import options
from arena.cli.console import say
from arena.cli.selection import board_options
from arena.records.options import check_text
from arena.web.settings import PRIVATE, SiteSettings

_include = options.option(
    "--include",
    type=click.Choice([*PRIVATE, "all"], case_sensitive=False),
    multiple=True,
    help="Also show this, to everyone who sees the pages. Repeatable.  [default: none of them]",
)
_pseudonyms = options.option(
    "--pseudonyms", is_flag=True, help="Call bots by stable pseudonyms, in addresses too."
)
_title = options.option("--title", metavar="TEXT", help="A name for the top of every page.")


def site_options(function: Callable[..., None]) -> Callable[..., None]:
    """Hands the command `db`, and the others as one `settings` argument."""

    @wraps(function)
    def gathered(include: tuple[Any, ...], **values: Any) -> None:
        check_text("--title", values["title"])
        fields = SiteSettings.__struct_fields__
        own = {name: values.pop(name) for name in fields if name in values}
        included = frozenset(PRIVATE if "all" in include else include)
        function(settings=SiteSettings(include=included, **own), **values)

    return _include(_pseudonyms(_title(board_options(gathered))))


def say_what_is_private(settings: SiteSettings) -> None:
    if shown := [name for name in PRIVATE if name in settings.include]:
        say(f"Warning: everyone who sees these pages also sees: {', '.join(shown)}.")
    elif settings.pseudonyms:
        say("Bots have pseudonyms. Run labels and the title are shown as you typed them.")
    else:
        say(
            "The pages hold no tracebacks, printed output, source or seeds. "
            "To debug a bot, add --include tracebacks, or --include all."
        )
