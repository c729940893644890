"""Reads default values for options from arena.toml. The command line overrides the file."""

from typing import Any, Final

import click
from click.core import ParameterSource

from arena.cli import COMMANDS
from arena.cli.console import say
from arena.errors import ArenaError
from arena.records.tomlfile import read_toml
from arena.runs.settings import FILE as FILE
from arena.runs.settings import TRUST
from arena.text import suggestion

_AT_THE_TOP: Final = ("bots", "db", TRUST, TRUST.replace("-", "_"))


class Command(click.Command):
    """A CLI command that reads option defaults from arena.toml, and prints the ones it used."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        asks_for_help = not set(args).isdisjoint(ctx.help_option_names)
        if FILE.exists() and not asks_for_help:
            ctx.default_map = self._defaults(ctx, read_toml(FILE))
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter as error:
            name = error.param and error.param.name
            flags = error.param.opts if error.param else []
            typed = any(arg.partition("=")[0] in flags for arg in ctx.meta["arena.arguments"])
            if name in (ctx.default_map or {}) and not typed:
                error.param_hint = f"{_key(error.param)} in {FILE}"
            raise

    def make_context(
        self, info_name: Any, args: list[str], parent: Any = None, **extra: Any
    ) -> Any:
        if parent is not None:
            parent.meta["arena.arguments"] = list(args)
        return super().make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> Any:
        taken = [
            f"{_key(option)} = {_shown((ctx.default_map or {})[option.name])}"
            for option in self.params
            if option.name and ctx.get_parameter_source(option.name) is ParameterSource.DEFAULT_MAP
        ]
        if taken:
            say(f"From {FILE}: {', '.join(taken)}")
        return super().invoke(ctx)

    def _defaults(self, ctx: click.Context, settings: dict[str, Any]) -> dict[str, Any]:
        commands = [name for names in COMMANDS.values() for name in names]
        for key, value in settings.items():
            if key not in (commands if isinstance(value, dict) else _AT_THE_TOP):
                raise ArenaError(
                    f"{FILE}: {key!r} is not known here.{suggestion(key, commands)} Only bots, db "
                    f"and {TRUST} can be set at the top of the file. Put other options in the "
                    "section for their command, such as [tournament]."
                )
        options = {
            _key(p): p for p in self.params if isinstance(p, click.Option) and p.expose_value
        }
        top = {k: v for k, v in settings.items() if k in options and not isinstance(v, dict)}
        table: Any = settings
        for name in (section := _section(ctx)):
            table = table.get(name) if isinstance(table, dict) else None
            if name != section[-1] and isinstance(table, dict):
                _check_group(name, table)
        defaults = {}
        for written, value in (top | (table if isinstance(table, dict) else {})).items():
            key = written.replace("_", "-")
            if key == TRUST:
                raise ArenaError(
                    f"{FILE}: move {TRUST} to the top of the file, above the first [section]."
                )
            if key not in options:
                raise ArenaError(
                    f"{FILE}: [{'.'.join(section)}] has no option {written!r}."
                    f"{suggestion(key, options)} Its options: {', '.join(options)}."
                )
            defaults[str(options[key].name)] = _as_typed(options[key], key, value)
        return defaults


def given_options() -> frozenset[str]:
    """Return the names of the running command's options that the user gave.

    An option is given if it is on the command line or in arena.toml, whatever its value. With
    --resume or --update, only the command line counts, because the file describes new runs.
    """
    ctx = click.get_current_context()
    sources = {ParameterSource.COMMANDLINE}
    if not (ctx.params.get("resume") or ctx.params.get("update")):
        sources.add(ParameterSource.DEFAULT_MAP)
    return frozenset(name for name in ctx.params if ctx.get_parameter_source(name) in sources)


def given(name: str) -> bool:
    """Return whether the user gave the option `name` of the running command."""
    return name in given_options()


def shared_setting(name: str) -> str | None:
    """Return the setting `name` from the top of arena.toml, or None if it is not set there.

    Settings at the top of the file, above any [section], apply to every command.
    """
    value = read_toml(FILE).get(name) if FILE.exists() else None
    return None if value is None else str(value)


def _section(ctx: click.Context) -> list[str]:
    """Return the command's section name in arena.toml as a list, such as ["contest", "serve"]."""
    return [*_section(ctx.parent), ctx.info_name or ""] if ctx.parent else []


def _check_group(name: str, table: dict[str, Any]) -> None:
    for key, value in table.items():
        if not isinstance(value, dict):
            raise ArenaError(
                f"{FILE}: move {key!r} to the section for its command, such as [{name}.serve]."
            )


def _key(option: click.Parameter | None) -> str:
    return max(option.opts, key=len).removeprefix("--") if option else ""


def _as_typed(option: click.Option, key: str, value: Any) -> Any:
    """Convert `value` from arena.toml to text, so that it is checked as if the user typed it.

    `key` is the name of `option` in the file, for the error message.
    """
    values = value if option.multiple and isinstance(value, list) else [value]
    for one in values:
        if isinstance(one, list | dict) or (isinstance(one, bool) and not option.is_flag):
            raise ArenaError(f"{FILE}: {key} takes a single number or text, not {_shown(one)}.")
    return [*map(str, values)] if option.multiple else str(value)


def _shown(value: Any) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.lower() if text in ("True", "False") else text
