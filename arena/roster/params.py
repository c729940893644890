"""Reads the parameters that a bot declares, and makes versions of it with other values.

Such a version is the same files with the values written in as the defaults. So it is hashed, stored
and restored like any other version, and none of the bot's code is run to make it.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final, TypeVar

from msgspec import structs

from arena.records.params import BadParam, Param, Value, Values
from arena.records.tomlfile import edited_toml
from arena.roster.bundle import MANIFEST, Bundle
from arena.roster.limited import ReadingFailed, limited
from arena.roster.manifest import manifest_of
from arena.roster.param_calls import PythonFile
from arena.text import suggestion

_LISTED: Final = 20
_Result = TypeVar("_Result")


def declared(bundle: Bundle) -> dict[str, Param]:
    """Return the tunable parameters that the bot's files declare, by name.

    Raise `BadParam` or `UnusableBot` if a declaration or the bot's bot.toml is invalid.
    """
    return _read(bundle, _declared)


def _declared(bundle: Bundle) -> dict[str, Param]:
    manifest = manifest_of(bundle)
    if manifest and manifest.command:
        return {param.name: param for param in manifest.params}
    found: dict[str, Param] = {}
    for _, file in _python_files(bundle):
        for param in file.params:
            if found.setdefault(param.name, param) != param:
                raise BadParam(
                    f"{bundle.name} declares {param.name} in two ways. "
                    "Make the declarations the same, or rename one of the parameters."
                )
    return found


def checked_values(bundle: Bundle, given: Mapping[str, Value]) -> Values:
    """Convert the parameter values in `given`, which may be text, to the types the bot declares.

    Raise `BadParam` for an unknown parameter, or a value that is not allowed.
    """
    params = declared(bundle)
    for name in given:
        if name not in params:
            hint = suggestion(name, params)
            raise BadParam(f"{bundle.name} has no parameter {name!r}.{hint} {on_offer(params)}")
    return {name: param.value_of(given[name]) for name, param in params.items() if name in given}


def with_values(bundle: Bundle, values: Values) -> Bundle:
    """Return a copy of the bot whose files have the parameter `values` as their defaults.

    `values` must come from `checked_values`. If they equal the current defaults, the result is the
    same version of the bot.
    """
    changed = _read(bundle, _changed_files, values)
    if changed.items() <= bundle.files.items():
        return bundle
    return structs.replace(bundle, files=bundle.files | changed, values=bundle.values | values)


def _changed_files(bundle: Bundle, values: Values) -> dict[str, bytes]:
    manifest = manifest_of(bundle)
    if not (manifest and manifest.command):
        changed = {path: file.with_values(values) for path, file in _python_files(bundle)}
    elif new := [p.name for p in manifest.params if values.get(p.name, p.default) != p.default]:

        def set_defaults(options: Any) -> None:
            for name in new:
                if isinstance(options["params"][name], dict):
                    options["params"][name]["default"] = values[name]
                else:
                    options["params"][name] = values[name]

        changed = {MANIFEST: edited_toml(bundle.files[MANIFEST], set_defaults)}
    else:
        changed = {}
    return changed


def _read(bundle: Bundle, function: Callable[..., _Result], *arguments: object) -> _Result:
    """Return `function(bundle, *arguments)`, computed with limited time and memory.

    Files that cannot declare parameters are emptied in the copy of `bundle` that is passed. Raise
    `BadParam` if a limit is exceeded.
    """
    files = {
        path: content if path == MANIFEST or _may_declare(path, content) else b""
        for path, content in bundle.files.items()
    }
    try:
        what = f"The parameters of {bundle.name}"
        return limited(what, function, structs.replace(bundle, files=files), *arguments)
    except ReadingFailed as error:
        raise BadParam(str(error)) from None


def _may_declare(path: str, source: bytes) -> bool:
    return path.endswith(".py") and b"param" in source and b"arena" in source


def on_offer(params: Mapping[str, Param]) -> str:
    """Return a sentence that lists a bot's parameters, or says how to declare one."""
    if not params:
        return (
            "The bot declares no parameters. To declare one in Python, write "
            'VOID = param("void", 10.0, low=0, high=30) after `from arena import param`. '
            f"In another language, add a [params] table to {MANIFEST}."
        )
    listed = [f"{name} ({param.allowed})" for name, param in params.items()]
    return f"Its parameters are {', '.join(listed[:_LISTED])}{', ...' * (len(listed) > _LISTED)}."


def _python_files(bundle: Bundle) -> Iterator[tuple[str, PythonFile]]:
    for path, source in sorted(bundle.files.items()):
        if _may_declare(path, source):
            yield path, PythonFile(bundle.main_file if bundle.single_file else path, source)
