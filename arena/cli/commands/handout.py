"""`arena handout`."""

from pathlib import Path
from typing import Any

import click

from arena.classroom.handout import HandoutOptions, write_handout
from arena.classroom.rubric import points_text
from arena.cli import options
from arena.cli.commands.grade import ManyValues
from arena.cli.console import Console, say
from arena.cli.output import print_paragraph
from arena.runs.conditions import Conditions


@click.command("handout", cls=ManyValues)
@options.option(
    "--out", type=options.PATH, required=True, metavar="FILE.zip", help="Write the handout here."
)
@options.declared(HandoutOptions)
@options.conditions
def command(conditions: Conditions, out: Path, **chosen: Any) -> None:
    """Write the zip that students need for an assignment.

    It holds a page on installing the arena and writing a bot, the starter, the rules and the
    rubric. The assignment keeps these settings, so `arena grade` later needs none of them.
    """
    with Console() as console:
        done = write_handout(out, conditions, HandoutOptions(**chosen), console)
    for line in done.rubric:
        print_paragraph(line)
    if done.starter_mark is not None:
        total = points_text(done.total)
        print_paragraph(
            f"An unchanged starter earns about {done.starter_mark:.0f} of {total} points."
        )
    elif not done.total:
        say("Warning: the handout says nothing about points. To add them, give --points.")
    if done.private:
        say(
            f"Warning: the handout leaves out your private baselines ({', '.join(done.private)}). "
            "The mark that a student sees in `arena estimate` does not include their points."
        )
    if not chosen["install"]:
        say(
            "Tell the students where to get the arena, or put that into the handout with --install."
        )
    say(f"Wrote {out}.")
