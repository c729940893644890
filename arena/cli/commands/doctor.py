"""The `arena doctor` command, which tests the sandbox on this computer."""

import platform

import click
from msgspec import structs

from arena import __version__, compiled
from arena.cli import options
from arena.cli.config import Command
from arena.cli.output import print_rows, print_table, print_text
from arena.errors import HarnessError
from arena.runs.settings import FILE, TRUST
from arena.sandbox.layers import confines
from arena.workbench.doctor import Finding, examine


@click.command("doctor", cls=Command)
@options.output_format
def command(output_format: str) -> None:
    """Test which sandbox protections work on this computer."""
    findings = examine()
    if output_format == "table":
        _describe(findings)
    else:
        print_rows(output_format, Finding.__struct_fields__, [*map(structs.asdict, findings)])
    if leaky := [found.layer for found in findings if found.available and found.trial_bot_could]:
        raise HarnessError(
            f"This computer has the sandbox protection {' and '.join(leaky)}, but a test bot got "
            "past it. Do not run other people's bots here."
        )


def _describe(findings: list[Finding]) -> None:
    print_text(f"arena {__version__}, Python {platform.python_version()}, {platform.platform()}\n")
    print_table(
        ("protection", "status", "what it does"),
        ((f.layer, _state(f), f.protects) for f in findings),
    )
    print()
    for found in findings:
        if found.missing_because:
            print_text(f"The protection {found.layer} is missing: {found.missing_because}.")
    could = [attempt for found in findings for attempt in found.trial_bot_could]
    print_text(
        f"A test bot was able to {', '.join(could)}."
        if could
        else "The sandbox blocked every forbidden action that a test bot tried."
    )
    available = {found.layer for found in findings if found.available}
    if len(available) == len(findings):
        print_text("--sandbox strict works here.")
    elif confines(available):
        print_text(
            "Some protections are missing, so --sandbox auto plays with a warning, and --sandbox "
            "strict refuses to play."
        )
    else:
        print_text(
            "There is no sandbox on this computer. The sample bots can still run. To run your "
            f"own bots, put {TRUST} = true in {FILE}. To run other people's bots, use WSL 2, a "
            "Linux virtual machine, or a Linux worker through --cluster."
        )
    print_text(_speed())


def _speed() -> str:
    if compiled.in_use():
        return "The speed-critical modules are compiled, so games run at full speed."
    if compiled.switched_off():
        return f"Everything runs as plain Python, which is slower, since {compiled.SWITCH} is set."
    return (
        "Everything runs as plain Python, which is slower. To compile the speed-critical "
        "modules, install a C compiler and Python's header files, then install the arena again. "
        "(This does not work on Windows.) In a source checkout, run `pip install -v -e .`, which "
        "also shows any compiler errors."
    )


def _state(found: Finding) -> str:
    if not found.available:
        return "MISSING"
    return "LEAKS" if found.trial_bot_could else "works"
