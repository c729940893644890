"""`arena train`."""

from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_json, print_paragraph
from arena.results.comparison import Duel
from arena.runs.conditions import Conditions
from arena.runs.interrupt import Interrupted
from arena.workbench.train.plan import TrainPlan


@click.command("train", cls=Command)
@click.argument("names", nargs=-1, required=True, metavar="NAME")
@options.declared(TrainPlan)
@options.output_format
@options.conditions
def command(
    conditions: Conditions,
    names: tuple[str, ...],
    against: tuple[str, ...],
    output_format: str,
    **settings: Any,
) -> None:
    """Train a neural network bot against other bots.

    The bot is saved in the folder bots/NAME, and is then tested on fresh deals. --max-time covers
    both steps, and is 5 minutes unless you give --moves. To train the bot further, run the command
    again. Training uses one core: --workers and --cluster apply to the test.
    """
    from arena.workbench.train.trainer import TrainingInterrupted, train  # NumPy loads slowly

    if len(names) > 1 and "against" not in conditions.given:
        raise click.UsageError("Name one bot to train, and put --against before its opponents.")
    plan = TrainPlan(name=names[0], against=against + names[1:], **settings)
    train_further = f"To train it further: {command_line('train', plan.name, '--resume')}"
    try:
        with Console() as console:
            outcome = train(conditions, plan, console)
    except (TrainingInterrupted, Interrupted):
        say(f"Stopped. {plan.name} is saved and can play. {train_further}")
        raise
    if output_format == "json":
        print_json(outcome.summary())
    elif output_format == "csv":
        rows = outcome.verdicts()
        print_csv(list(rows[0]), rows)
    else:
        for duel in outcome.duels:
            print_paragraph(f"{duel.verdict_text()} {duel.figures_text()}")
        if outcome.single_opponent and outcome.duels[0].result.games:
            print_paragraph(_exploitability(outcome.duels[0]))
    for duel in outcome.duels:
        is_cut_short = duel.result.games < plan.deals * duel.run.players
        if is_cut_short and duel.result.verdict == "undecided":
            say(
                "The time ran out before the test had played all its deals. For a longer test: "
                f"{command_line('compare', plan.name, duel.old.label)}"
            )
    say(train_further)


def _exploitability(duel: Duel) -> str:
    opponent = duel.old.label
    if duel.result.low <= 0:
        return (
            f"This training found no clear way to exploit {opponent}. The score is only a lower "
            f"bound on how exploitable {opponent} is, because longer training may find a weakness."
        )
    return (
        f"This score is a lower bound on how exploitable {opponent} is, because longer training "
        "may score more. To see the situations that the trained bot exploits: "
        f"{command_line('diff', '--run', duel.run.id)}"
    )
