"""The `arena` command. This package reads options and prints results, and has no other logic."""

import atexit
import gc
import os
import sqlite3
import sys
from importlib import import_module
from typing import Any, Final

import click

from arena import __version__
from arena.cli.console import say
from arena.cli.streams import replace_streams
from arena.errors import ArenaError, OptionError
from arena.runs.interrupt import termination_as_interrupt

# A command is the function `command` of its module, which is imported only when it is needed.
COMMANDS: Final = {
    "Play": ("tournament", "compare", "play"),
    "Read results": ("ratings", "versus", "games", "replay", "export", "report", "serve"),
    "Write a bot": ("init", "new", "check", "estimate", "debug", "diff", "tune", "train"),
    "Teach": ("handout", "import", "grade", "marks", "adjust", "feedback", "similar"),
    "Hold or enter a contest": ("contest", "submit", "fetch"),
    "Manage bots and results": ("bots", "tag", "restore", "runs", "forget", "doctor"),
}


class _Arena(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = import_module(f"arena.cli.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:10}", c.get_short_help_str(70)) for name, c in commands if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with termination_as_interrupt():
                done = super().invoke(ctx)
                print(end="", flush=True)  # here, so that a full disk is reported
                return done
        except (KeyboardInterrupt, click.Abort) as error:
            if isinstance(error, click.Abort) and not isinstance(
                error.__context__, KeyboardInterrupt
            ):
                raise
            ctx.exit(130)
        except ArenaError as error:
            say(f"Error: {error}")
            ctx.exit(2 if isinstance(error, OptionError) else 1)
        except UnicodeEncodeError as error:
            if sys.getfilesystemencoding() == "utf-8":
                raise
            say(
                f"Error: The system's text encoding cannot represent {error.object!r}. Set the "
                "environment variable LC_ALL=C.UTF-8, and try again."
            )
            ctx.exit(1)
        except (OSError, sqlite3.Error) as error:
            say(f"Error: {error}. Check the path, its permissions and the free space on its disk.")
            ctx.exit(1)


@click.group(cls=_Arena, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="arena")
def cli() -> None:
    """Run tournaments between bots that play the card game Page One, and rate the bots."""


def main() -> None:
    # Our matrices are tiny, and BLAS threads take longer to start than the work does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly every object that a command creates stays in use, so collect garbage rarely.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    replace_streams()
    cli(prog_name="arena")
