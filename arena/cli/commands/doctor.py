"""`arena doctor`."""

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
    """Show what the sandbox can enforce on this host, by trying it."""
    findings = examine()
    if output_format == "table":
        _describe(findings)
    else:
        print_rows(output_format, Finding.__struct_fields__, [*map(structs.asdict, findings)])
    if leaky := [found.layer for found in findings if found.available and found.trial_bot_could]:
        raise HarnessError(
            f"This host has {' and '.join(leaky)}, but does not enforce it. "
            "Do not run strangers' bots here."
        )


def _describe(findings: list[Finding]) -> None:
    print_text(f"arena {__version__}, Python {platform.python_version()}, {platform.platform()}\n")
    print_table(
        ("layer", "here", "what it does"), ((f.layer, _state(f), f.protects) for f in findings)
    )
    print()
    for found in findings:
        if found.missing_because:
            print_text(f"No {found.layer}: {found.missing_because}.")
    could = [attempt for found in findings for attempt in found.trial_bot_could]
    print_text(f"A trial bot could {', '.join(could)}." if could else "A trial bot was denied all.")
    available = {found.layer for found in findings if found.available}
    if len(available) == len(findings):
        print_text("--sandbox strict works here.")
    elif confines(available):
        print_text("--sandbox auto runs here with a warning, and strict refuses.")
    else:
        print_text(
            "There is no sandbox here. The samples run, and so do your own bots once "
            f"{FILE} says {TRUST} = true. For other people's, use WSL 2, a Linux virtual machine, "
            "or a Linux worker through --cluster."
        )
    print_text(_speed())


def _speed() -> str:
    if compiled.in_use():
        return "The hottest modules are compiled."
    if compiled.switched_off():
        return f"Everything runs as plain Python, which is slower, since {compiled.SWITCH} is set."
    return (
        "Everything runs as plain Python, which is slower. Installing the arena again compiles its "
        "hottest modules, given a C compiler and Python's headers, though not on Windows. In a "
        "checkout that is `pip install -v -e .`, where -v shows why compiling fails."
    )


def _state(found: Finding) -> str:
    if not found.available:
        return "MISSING"
    return "LEAKS" if found.trial_bot_could else "works"
