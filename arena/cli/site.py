"""The options that `arena report` and `arena serve` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from arena.classroom.pseudonyms import use_pseudonyms
from arena.cli import options
from arena.cli.console import say
from arena.cli.selection import board_options
from arena.records.options import check_text
from arena.web.settings import PRIVATE, SiteSettings

_include = options.option(
    "--include",
    type=click.Choice([*PRIVATE, "all"], case_sensitive=False),
    multiple=True,
    help="Also show this private information to everyone who sees the pages. You can give this "
    "option several times.  [default: none]",
)
_pseudonyms = click.option(
    "--pseudonyms/--no-pseudonyms",
    default=None,
    help="Show pseudonyms in place of the bots' names, in addresses too. Once a class has had "
    "pseudonyms, they stay on until you give --no-pseudonyms.",
)
_new_pseudonyms = options.option(
    "--new-pseudonyms",
    is_flag=True,
    help="Create a new secret key for the pseudonyms, if the old key is lost.",
)
_title = options.option("--title", metavar="TEXT", help="A name for the top of every page.")


def site_options(function: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command's `function` with the options of the results website, such as --title.

    The function receives the database's path as `db`, and the other values together as `settings`.
    """

    @wraps(function)
    def gathered(include: tuple[Any, ...], new_pseudonyms: bool, **values: Any) -> None:
        check_text("--title", values["title"])
        fields = SiteSettings.__struct_fields__
        own = {name: values.pop(name) for name in fields if name in values}
        included = frozenset(PRIVATE if "all" in include else include)
        wanted = own.pop("pseudonyms")
        settings = SiteSettings(include=included, pseudonyms=bool(wanted), **own)
        on = use_pseudonyms(settings.bots, values["db"], wanted, new_key=new_pseudonyms)
        if wanted is False:
            say("Pseudonyms are off, and stay off until you give --pseudonyms.")
        function(settings=SiteSettings(include=included, pseudonyms=on, **own), **values)

    return _include(_pseudonyms(_new_pseudonyms(_title(board_options(gathered)))))


def say_what_is_private(settings: SiteSettings) -> None:
    if shown := [name for name in PRIVATE if name in settings.include]:
        say(f"Warning: everyone who sees these pages also sees: {', '.join(shown)}.")
    elif settings.pseudonyms:
        say(
            "The bots are shown under pseudonyms. Run labels and the title are shown as you "
            "typed them, so check that they name nobody."
        )
    else:
        say(
            "The pages do not show tracebacks, printed output, source code or seeds. To debug a "
            "bot, add --include tracebacks or --include all."
        )
